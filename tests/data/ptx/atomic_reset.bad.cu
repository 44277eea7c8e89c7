// Fault: a counter is cleared with no barrier before the atomic additions.
__global__ void __launch_bounds__(128) atomic_reset(const int* in, int* out) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  atomicAdd(&total, in[threadIdx.x]);  // finding: gpu-race
  __syncthreads();
  if (threadIdx.x == 0) *out = total;
}
