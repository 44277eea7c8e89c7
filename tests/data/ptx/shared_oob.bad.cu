// block 256; fault: 32 lanes clear an array that has 8 entries, one per warp; verdict: shared-memory access out of bounds
__global__ void __launch_bounds__(256) shared_oob(const int* in, int* out) {
  __shared__ int tally[8];
  const unsigned t = threadIdx.x;
  if (t < 32) tally[t] = 0;  // finding: gpu-out-of-bounds
  __syncthreads();
  atomicAdd(&tally[t / 32], in[t]);
  __syncthreads();
  if (t < 8) out[t] = tally[t];
}
