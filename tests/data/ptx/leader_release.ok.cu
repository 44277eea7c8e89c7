// No fault: the consumers meet before the leader frees the slot.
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
      await(&full, round & 1);
      meet(1, 64);
      if (threadIdx.x == 32) arrive(&empty);
    }
  }
}
