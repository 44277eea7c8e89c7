// Fault: nothing orders mbarrier.init before the other threads' arrivals.
#include "gates.cuh"
__global__ void __launch_bounds__(64) init_order(int* out) {
  __shared__ Gate ready;
  if (threadIdx.x == 0) init(&ready, 64);
  arrive(&ready);  // finding: gpu-mbarrier-uninitialised
  await(&ready, 0);
  out[threadIdx.x] = 1;
}
