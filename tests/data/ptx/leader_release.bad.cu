// Fault: a leader frees the slot while its peers still wait, so the phase can move twice.
#include "gates.cuh"
__global__ void __launch_bounds__(96) leader_release(int rounds) {
  __shared__ Gate full, empty;
  if (threadIdx.x == 0) init(&full, 1), init(&empty, 1);
  __syncthreads();
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    if (threadIdx.x == 0) {
      await(&empty, ~round & 1);
      arrive(&full);
    } else if (threadIdx.x >= 32) {
      await(&full, round & 1);  // finding: gpu-mbarrier-lapped
      if (threadIdx.x == 32) arrive(&empty);
    }
  }
}
