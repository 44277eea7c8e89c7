// Transposes `count` tiles of 16 x 16. The next tile is stored while this one is still being read.
__global__ void __launch_bounds__(256) transpose(const float* in, float* out, int count) {
  __shared__ float tile[16][17];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
#pragma unroll 1
  for (int i = 0; i < count; ++i) {
    tile[y][x] = in[256 * i + threadIdx.x];
    __syncthreads();
    out[256 * i + threadIdx.x] = tile[x][y];
  }
}
