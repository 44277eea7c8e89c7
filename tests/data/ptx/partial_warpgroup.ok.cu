// No fault: all four do.
__global__ void __launch_bounds__(256) partial_warpgroup(int* out) {
  if (threadIdx.x < 128) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  }
  out[threadIdx.x] = 1;
}
