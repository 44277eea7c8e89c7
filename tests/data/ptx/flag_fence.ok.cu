// No fault: fences on both sides order the data.
__global__ void __launch_bounds__(64) flag_fence(const int* in, int* out) {
  __shared__ int message;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = *in;
    __threadfence_block();
    asm volatile("" ::: "memory");
    ready = 1;
  } else if (threadIdx.x == 0) {
    while (ready == 0) {}
    __threadfence_block();
    asm volatile("" ::: "memory");
    *out = message;
  }
}
