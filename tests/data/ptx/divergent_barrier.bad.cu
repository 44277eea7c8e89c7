// block 64; fault: even and odd lanes reach two different aligned barriers; verdict: barrier divergence
__global__ void __launch_bounds__(64) divergent_barrier(const float* in, float* even, int* odd) {
  __shared__ float slot[32];
  const unsigned t = threadIdx.x;
  if (t % 2 == 0) {
    slot[t / 2] = in[t];
    __syncthreads();  // finding: gpu-partial-barrier
    even[t] = slot[31 - t / 2];
  } else {
    odd[t] = 1;
    __syncthreads();
    odd[t + 64] = slot[t / 2] > 0.f;
  }
}
