// Fault: a bulk store reads ordinary stores with no proxy fence.
#include "gates.cuh"
__global__ void __launch_bounds__(64) proxy_fence(float* out) {
  __shared__ alignas(16) float tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(out), "r"(shared(tile)));  // finding: gpu-missing-proxy-fence
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}
