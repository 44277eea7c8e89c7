// block 64; fault: the consumer waits for "filled" before it signals "free", the producer waits for "free" first; verdict: deadlock (named barriers 1 and 2)
#define MEET(id, n) asm volatile("bar.sync " #id ", " #n ";" ::: "memory")
#define SIGNAL(id, n) asm volatile("bar.arrive " #id ", " #n ";" ::: "memory")

__global__ void __launch_bounds__(64) handoff_order(const float* in, float* out) {
  __shared__ float box[32];
  const unsigned lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
#pragma unroll 1
    for (unsigned round = 0; round < 4; ++round) {
      MEET(1, 64);  // free
      box[lane] = in[round * 32 + lane];
      SIGNAL(2, 64);  // filled
    }
  } else {
    float sum = 0.f;
#pragma unroll 1
    for (unsigned round = 0; round < 4; ++round) {
      MEET(2, 64);  // finding: gpu-deadlock
      sum += box[31 - lane];
      SIGNAL(1, 64);
    }
    out[lane] = sum;
  }
}
