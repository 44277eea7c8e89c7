// No fault: it expects the 32 that come.
#include "gates.cuh"
__global__ void __launch_bounds__(64) mbar_count(const float* in, float* out) {
  __shared__ float slot[32];
  __shared__ Gate full;
  if (threadIdx.x == 0) init(&full, 32);
  __syncthreads();
  if (threadIdx.x < 32) {
    slot[threadIdx.x] = in[threadIdx.x];
    arrive(&full);
  } else {
    await(&full, 0);
    out[threadIdx.x] = slot[63 - threadIdx.x];
  }
}
