// Fault: a volatile flag hands data over with no fence.
__global__ void __launch_bounds__(64) flag_fence(const int* in, int* out) {
  __shared__ int message;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = *in;
    asm volatile("" ::: "memory");
    ready = 1;
  } else if (threadIdx.x == 0) {
    while (ready == 0) {}
    asm volatile("" ::: "memory");
    *out = message;  // finding: gpu-race
  }
}
