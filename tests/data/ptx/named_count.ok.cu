// No fault: both sides count 128.
#include "gates.cuh"
__global__ void __launch_bounds__(128) named_count(const float* in, float* out) {
  __shared__ float slot[96];
  if (threadIdx.x < 96) {
    slot[threadIdx.x] = in[threadIdx.x];
    signal(1, 128);
  } else {
    meet(1, 128);
    out[threadIdx.x] = slot[threadIdx.x - 32];
  }
}
