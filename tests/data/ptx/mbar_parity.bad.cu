// block 64; fault: each round uses a fresh mbarrier but takes its parity from the round number, so round 1 does not wait; verdict: shared-memory race (or a hang, if that phase completes before the wait starts)
__device__ __forceinline__ unsigned smem(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
__device__ __forceinline__ void gate_init(unsigned long long* g, int n) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(smem(g)), "r"(n) : "memory");
}
__device__ __forceinline__ void gate_arrive(unsigned long long* g) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(smem(g)) : "memory");
}
__device__ __forceinline__ void gate_wait(unsigned long long* g, int parity) {
  unsigned done;
  do {
    asm volatile("{ .reg .pred q; mbarrier.try_wait.parity.shared::cta.b64 q, [%1], %2; selp.u32 %0, 1, 0, q; }"
                 : "=r"(done) : "r"(smem(g)), "r"(parity) : "memory");
  } while (!done);
}

__global__ void __launch_bounds__(64) mbar_parity(const float* in, float* out) {
  __shared__ float data[2][32];
  __shared__ unsigned long long ready[2];
  const unsigned lane = threadIdx.x % 32;
  if (threadIdx.x < 2) gate_init(&ready[threadIdx.x], 32);
  __syncthreads();
#pragma unroll 1
  for (unsigned round = 0; round < 2; ++round) {
    if (threadIdx.x < 32) {
      data[round][lane] = in[round * 32 + lane];
      gate_arrive(&ready[round]);
    } else {
      gate_wait(&ready[round], round & 1);  // finding: gpu-mbarrier-lapped
      out[round * 32 + lane] = data[round][31 - lane];
    }
  }
}
