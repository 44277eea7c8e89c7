// block 32; fault: volatile accesses stand in for __syncwarp in a one-warp reduction; verdict: shared-memory race (between lanes of one warp, both accesses volatile)
__global__ void __launch_bounds__(32) warp_reduce(const int* in, int* out) {
  __shared__ volatile int cell[32];
  const unsigned lane = threadIdx.x;
  cell[lane] = in[lane];
  __syncwarp();
  for (unsigned gap = 16; gap > 0; gap /= 2) {
    if (lane < gap) cell[lane] = cell[lane] + cell[lane + gap];  // finding: gpu-volatile-race
  }
  if (lane == 0) *out = cell[0];
}
