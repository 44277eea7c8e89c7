// Fault: the mbarrier expects 64 arrivals and gets 32.
#include "gates.cuh"
__global__ void __launch_bounds__(64) mbar_count(const float* in, float* out) {
  __shared__ float slot[32];
  __shared__ Gate full;
  if (threadIdx.x == 0) init(&full, 64);
  __syncthreads();
  if (threadIdx.x < 32) {
    slot[threadIdx.x] = in[threadIdx.x];
    arrive(&full);
  } else {
    await(&full, 0);  // finding: gpu-deadlock
    out[threadIdx.x] = slot[63 - threadIdx.x];
  }
}
