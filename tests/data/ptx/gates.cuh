// Named barriers and mbarriers, as the fault kernels use them.
#pragma once
using Gate = unsigned long long;

__device__ inline unsigned shared(const void* p) { return __cvta_generic_to_shared(p); }
__device__ inline void meet(int id, int n) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(n) : "memory"); }
__device__ inline void signal(int id, int n) { asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(n) : "memory"); }
__device__ inline void init(Gate* g, int n) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared(g)), "r"(n) : "memory");
}
__device__ inline void arrive(Gate* g) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared(g)) : "memory");
}
__device__ inline void expect(Gate* g, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared(g)), "r"(bytes) : "memory");
}
__device__ inline void await(Gate* g, int parity) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again; }"
               ::"r"(shared(g)), "r"(parity) : "memory");
}
__device__ inline void fetch(void* to, const void* from, int bytes, Gate* g) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::"r"(shared(to)), "l"(from), "r"(bytes), "r"(shared(g)) : "memory");
}
