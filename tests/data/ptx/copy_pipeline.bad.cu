// Fault: a two-stage cp.async pipeline leaves one group too many pending.
#include <cuda_pipeline_primitives.h>
__global__ void __launch_bounds__(64) copy_pipeline(const float* in, float* out, int tiles) {
  __shared__ float stage[2][64];
  float sum = 0;
  __pipeline_memcpy_async(&stage[0][threadIdx.x], in + threadIdx.x, 4);
  __pipeline_commit();
  for (int i = 0; i < tiles; ++i) {
    if (i + 1 < tiles) __pipeline_memcpy_async(&stage[(i + 1) % 2][threadIdx.x], in + 64 * (i + 1) + threadIdx.x, 4);
    __pipeline_commit();
    __pipeline_wait_prior(2);
    __syncthreads();
    sum += stage[i % 2][63 - threadIdx.x];  // finding: gpu-unfinished-copy
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}
