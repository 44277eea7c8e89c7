// No fault: a warp sync comes between.
#include "gates.cuh"
__global__ void __launch_bounds__(32) matrix_rows(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned tile[32];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncwarp();
  unsigned part;
  // Only the first eight lanes give an address, so the others may point anywhere.
  const unsigned row = shared(tile) + 16 * threadIdx.x;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(part) : "r"(row) : "memory");
  out[threadIdx.x] = part;
}
