// Fault: three warps of a warpgroup run wgmma.fence.
__global__ void __launch_bounds__(256) partial_warpgroup(int* out) {
  if (threadIdx.x < 96) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");  // finding: gpu-partial-collective
  }
  out[threadIdx.x] = 1;
}
