// No fault: a barrier follows the init.
#include "gates.cuh"
__global__ void __launch_bounds__(64) init_order(int* out) {
  __shared__ Gate ready;
  if (threadIdx.x == 0) init(&ready, 64);
  __syncthreads();
  arrive(&ready);
  await(&ready, 0);
  out[threadIdx.x] = 1;
}
