// Fault: two teams use the same named barrier.
#include "gates.cuh"
__global__ void __launch_bounds__(128) barrier_ids(const float* in, float* left, float* right) {
  __shared__ float slot[128];
  slot[threadIdx.x] = in[threadIdx.x];
  if (threadIdx.x < 64) {
    meet(1, 64);
    left[threadIdx.x] = slot[threadIdx.x ^ 32];
  } else {
    meet(1, 64);  // finding: gpu-barrier-reuse
    right[2 * threadIdx.x] = slot[threadIdx.x ^ 33] + 1;
  }
}
