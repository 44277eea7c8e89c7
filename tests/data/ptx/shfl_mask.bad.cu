// block 32; fault: 16 lanes shuffle with the full mask while the other 16 wait at a block barrier; verdict: warp mask mismatch (deadlock)
__global__ void __launch_bounds__(32) shfl_mask(const int* in, int* out) {
  __shared__ int total;
  const unsigned lane = threadIdx.x;
  if (lane < 16) {
    int v = in[lane];
    for (int bit = 8; bit > 0; bit /= 2) v += __shfl_xor_sync(0xffffffffu, v, bit);  // finding: gpu-deadlock
    if (lane == 0) total = v;
  }
  __syncthreads();
  out[lane] = total;
}
