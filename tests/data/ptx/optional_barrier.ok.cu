// No fault: it follows the branch.
__global__ void __launch_bounds__(128) optional_barrier(float* data, int n, bool scale) {
  __shared__ float slot[128];
  const int i = blockIdx.x * 128 + threadIdx.x;
  if (i < n) slot[threadIdx.x] = data[i];
  if (scale) {
    slot[threadIdx.x] *= 2;
  }
  __syncthreads();
  if (i < n) data[i] = slot[127 - threadIdx.x];
}
