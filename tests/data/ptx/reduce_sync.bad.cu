// block 128; fault: no barrier between the levels of a tree reduction; verdict: shared-memory race (read after write, across warps)
__global__ void __launch_bounds__(128) reduce_sync(const float* in, float* out) {
  __shared__ float part[128];
  const unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * 128 + t];
  __syncthreads();
  for (unsigned half = 64; half > 0; half /= 2) {
    if (t < half) part[t] += part[t + half];  // finding: gpu-race
  }
  if (t == 0) out[blockIdx.x] = part[0];
}
