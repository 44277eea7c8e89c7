// Correct kernels in everyday styles. Each must be proved with no options.
#include <cuda/barrier>
#include <mma.h>

#include <cassert>
#include <cstdio>
#define KERNEL extern "C" __global__ void __launch_bounds__(256)

__device__ float warp_sum(float v) {
  for (int o = 16; o; o /= 2) v += __shfl_down_sync(~0u, v, o);
  return v;
}

__device__ float block_sum(float v) {
  __shared__ float s[32];
  v = warp_sum(v);
  __syncthreads();
  if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = v;
  __syncthreads();
  v = threadIdx.x < blockDim.x / 32 ? s[threadIdx.x] : 0;
  if (threadIdx.x < 32) v = warp_sum(v);
  return v;
}

KERNEL grid_stride_sum(const float* in, float* out, unsigned n) {
  __shared__ float s[256];
  float v = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    v += in[i];
  s[threadIdx.x] = v;
  __syncthreads();
  for (int k = blockDim.x / 2; k; k >>= 1) {
    if (threadIdx.x < k) s[threadIdx.x] += s[threadIdx.x + k];
    __syncthreads();
  }
  if (!threadIdx.x) atomicAdd(out, s[0]);
}

KERNEL early_return(float* d, int n) {
  __shared__ float s[256];
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  s[threadIdx.x] = d[i];
  __syncthreads();
  d[i] = s[threadIdx.x ^ 1];
}

KERNEL block_per_row(const float* a, float* o, int r, int c) {
  for (int row = blockIdx.x; row < r; row += gridDim.x) {
    float v = 0;
    for (int j = threadIdx.x; j < c; j += 256) v += a[row * c + j];
    v = block_sum(v);
    if (!threadIdx.x) o[row] = v;
  }
}

KERNEL warp_per_row(const float* a, float* o, int r, int c) {
  for (int row = blockIdx.x * 8 + threadIdx.x / 32; row < r; row += gridDim.x * 8) {
    float v = 0;
    for (int j = threadIdx.x % 32; j < c; j += 32) v += a[row * c + j];
    v = warp_sum(v);
    if (threadIdx.x % 32 == 0) o[row] = v;
  }
}

KERNEL masked_matmul(const float* a, const float* b, float* c, int M, int N, int K) {
  __shared__ float A[16][16], B[16][16];
  int x = threadIdx.x % 16, y = threadIdx.x / 16;
  int r = blockIdx.y * 16 + y, q = blockIdx.x * 16 + x;
  float s = 0;
  for (int t = 0; t < (K + 15) / 16; t++) {
    if (r < M && t * 16 + x < K)
      A[y][x] = a[r * K + t * 16 + x];
    else
      A[y][x] = 0;
    B[y][x] = (q < N && t * 16 + y < K) ? b[(t * 16 + y) * N + q] : 0;
    __syncthreads();
    for (int i = 0; i < 16; i++) s += A[y][i] * B[i][x];
    __syncthreads();
  }
  if (r < M && q < N) c[r * N + q] = s;
}

KERNEL wide_size(const float* a, float* o, size_t n) {
  __shared__ float s[256];
  float v = 0;
  for (size_t t = 0; t < n; t += 256) {
    s[threadIdx.x] = a[t + threadIdx.x];
    __syncthreads();
    v += s[255 - threadIdx.x];
    __syncthreads();
  }
  o[threadIdx.x] = v;
}

KERNEL skipped_tiles(const float* a, const int* __restrict__ m, float* o, int n) {
  __shared__ float s[256];
  float v = 0;
  for (int i = 0; i < n; i++) {
    if (!m[i]) continue;
    s[threadIdx.x] = a[i + threadIdx.x];
    __syncthreads();
    v += s[255 - threadIdx.x];
    __syncthreads();
  }
  o[threadIdx.x] = v;
}

KERNEL loaded_bounds(const float* a, const int* p, float* o) {
  __shared__ float s[256];
  float v = 0;
  for (int i = p[blockIdx.x]; i < p[blockIdx.x + 1]; i += 256) {
    s[threadIdx.x] = a[i + threadIdx.x];
    __syncthreads();
    v += s[255 - threadIdx.x];
    __syncthreads();
  }
  o[threadIdx.x] = v;
}

KERNEL tile_scheduler(float* a, int* ctr, int n) {
  __shared__ int t;
  __shared__ float s[256];
  for (;;) {
    if (!threadIdx.x) t = atomicAdd(ctr, 1);
    __syncthreads();
    int u = t;
    if (u >= n) break;
    s[threadIdx.x] = a[u * 256 + threadIdx.x];
    __syncthreads();
    a[u * 256 + threadIdx.x] = s[255 - threadIdx.x];
  }
}

KERNEL until_settled(float* a) {
  __shared__ float s[256];
  float v = a[threadIdx.x];
  bool ch;
  do {
    s[threadIdx.x] = v;
    __syncthreads();
    float w = fminf(v, s[(threadIdx.x + 1) % 256]);
    ch = w != v;
    v = w;
  } while (__syncthreads_or(ch));
  a[threadIdx.x] = v;
}

KERNEL assertions(float* d, int n) {
  __shared__ float s[256];
  assert(n > 0);
  assert(d[threadIdx.x] > 0);
  s[threadIdx.x] = d[threadIdx.x];
  if (n == 7) printf("x %d", n);
  __syncthreads();
  d[threadIdx.x] = s[threadIdx.x ^ 1];
}

KERNEL library_barrier(float* d, int n) {
  __shared__ cuda::barrier<cuda::thread_scope_block> b;
  __shared__ float s[256];
  if (!threadIdx.x) init(&b, 256);
  __syncthreads();
  for (int i = 0; i < n; i++) {
    s[threadIdx.x] = d[i * 256 + threadIdx.x];
    b.arrive_and_wait();
    d[i * 256 + threadIdx.x] = s[255 - threadIdx.x];
    b.arrive_and_wait();
  }
}

KERNEL tensor_tiles(const half* a, float* o, int n) {
  using namespace nvcuda::wmma;
  __shared__ half A[256], B[256];
  __shared__ float C[8][256];
  fragment<matrix_a, 16, 16, 16, half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, half, col_major> fb;
  fragment<accumulator, 16, 16, 16, float> fc;
  fill_fragment(fc, 0);
  for (int i = 0; i < n; i++) {
    A[threadIdx.x] = a[i * 256 + threadIdx.x];
    B[threadIdx.x] = a[i * 512 + threadIdx.x];
    __syncthreads();
    load_matrix_sync(fa, A, 16);
    load_matrix_sync(fb, B, 16);
    mma_sync(fc, fa, fb, fc);
    __syncthreads();
  }
  store_matrix_sync(C[threadIdx.x / 32], fc, 16, mem_row_major);
  __syncthreads();
  o[threadIdx.x] = C[0][threadIdx.x];
}

KERNEL ballot_mask(const float* a, float* o, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  unsigned m = __ballot_sync(~0u, i < n);
  if (i < n) {
    float v = a[i];
    v += __shfl_down_sync(m, v, 1);
    o[i] = v;
  }
}

KERNEL halving_loop(float* d, int n) {
  __shared__ float s[256];
  for (int k = n; k > 0; k >>= 1) {
    s[threadIdx.x] = d[k + threadIdx.x];
    __syncthreads();
    d[threadIdx.x] = s[255 - threadIdx.x];
    __syncthreads();
  }
}

KERNEL bitonic_sort(float* d) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = d[t];
  __syncthreads();
  for (int k = 2; k <= 256; k *= 2)
    for (int j = k / 2; j; j /= 2) {
      int p = t ^ j;
      if (p > t) {
        if ((s[t] > s[p]) == ((t & k) == 0)) {
          float x = s[t];
          s[t] = s[p];
          s[p] = x;
        }
      }
      __syncthreads();
    }
  d[t] = s[t];
}
