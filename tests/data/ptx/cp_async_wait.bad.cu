// block 64; fault: a barrier follows cp.async with no wait for the copy; verdict: shared-memory race (read of an unfinished asynchronous copy)
__global__ void __launch_bounds__(64) cp_async_wait(const float4* in, float* out) {
  __shared__ float4 landing[64];
  const unsigned t = threadIdx.x;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               ::"r"((unsigned)__cvta_generic_to_shared(&landing[t])), "l"(__cvta_generic_to_global(in + t)) : "memory");
  asm volatile("cp.async.commit_group;" ::: "memory");
  __syncthreads();
  out[t] = landing[63 - t].z;  // finding: gpu-unfinished-copy
}
