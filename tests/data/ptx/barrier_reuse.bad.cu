// block 64; fault: one warp can arrive twice on barrier 1 before the other warp gets there; verdict: unsafe named-barrier reuse (hangs under some schedules)
#define MEET(id, n) asm volatile("bar.sync " #id ", " #n ";" ::: "memory")
#define SIGNAL(id, n) asm volatile("bar.arrive " #id ", " #n ";" ::: "memory")

__global__ void __launch_bounds__(64) barrier_reuse(const float* in, float* out) {
  __shared__ float ring[2][32];
  const unsigned lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
#pragma unroll 1
    for (unsigned round = 0; round < 2; ++round) {
      ring[round][lane] = in[round * 32 + lane];
      SIGNAL(1, 64);  // finding: gpu-barrier-reuse
    }
  } else {
#pragma unroll 1
    for (unsigned round = 0; round < 2; ++round) {
      MEET(1, 64);
      out[round * 32 + lane] = ring[round][31 - lane];
    }
  }
}
