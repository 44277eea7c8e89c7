// Fault: the count takes each bulk copy for an arrival.
#include "gates.cuh"
__global__ void __launch_bounds__(64) copy_arrivals(const float* in, float* out) {
  __shared__ alignas(16) float tile[2][64];
  __shared__ Gate full;
  if (threadIdx.x == 0) init(&full, 2);
  __syncthreads();
  if (threadIdx.x == 0) {
    expect(&full, 512);
    fetch(tile[0], in, 256, &full);
    fetch(tile[1], in + 1024, 256, &full);
  }
  await(&full, 0);  // finding: gpu-deadlock
  out[threadIdx.x] = tile[0][threadIdx.x] + tile[1][threadIdx.x];
}
