// Correct kernels for Clang, which needs no CUDA headers for them.
#define KERNEL extern "C" __attribute__((global, launch_bounds(64))) void
#define SHARED __attribute__((shared))
#define THREAD __nvvm_read_ptx_sreg_tid_x()

__attribute__((device, noinline)) float mirror(float* scratch, float value) {
  scratch[THREAD] = value;
  __syncthreads();
  value = scratch[63 - THREAD];
  __syncthreads();
  return value;
}

KERNEL calls(float* data, int n) {
  SHARED float scratch[64];
  for (int i = 0; i < n; ++i) data[THREAD] = mirror(scratch, data[THREAD]);
}

KERNEL tree_sum(float* data) {
  SHARED float part[64];
  part[THREAD] = data[THREAD];
  for (int half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (THREAD < half) part[THREAD] += part[THREAD + half];
  }
  if (THREAD == 0) *data = part[0];
}

KERNEL ring(float* data, int n) {
  SHARED float stage[3][64];
  for (int i = 0; i < n; ++i) {
    stage[i % 3][THREAD] = data[i * 64 + THREAD];
    __syncthreads();
    data[i * 64 + THREAD] = stage[i % 3][63 - THREAD];
  }
}

KERNEL broadcast(float* data) {
  SHARED float slot[2];
  const int warp = __nvvm_shfl_sync_idx_i32(~0u, THREAD / 32, 0, 31);
  if (THREAD % 32 == 0) slot[warp] = data[warp];
  __syncthreads();
  data[THREAD] = slot[1 - warp];
}
