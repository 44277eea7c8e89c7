// Fault: the reader's count allows for one loader warp, but there are three.
#include "gates.cuh"
__global__ void __launch_bounds__(128) named_count(const float* in, float* out) {
  __shared__ float slot[96];
  if (threadIdx.x < 96) {
    slot[threadIdx.x] = in[threadIdx.x];
    signal(1, 128);
  } else {
    meet(1, 64);  // finding: gpu-barrier-count
    out[threadIdx.x] = slot[threadIdx.x - 32];
  }
}
