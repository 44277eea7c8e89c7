// No fault: it ends with a barrier.
__device__ __noinline__ float mirror(float* scratch, float value) {
  scratch[threadIdx.x] = value;
  __syncthreads();
  const float other = scratch[63 - threadIdx.x];
  __syncthreads();
  return other;
}
__global__ void __launch_bounds__(64) device_call(float* data) {
  __shared__ float scratch[64];
  data[threadIdx.x] = mirror(scratch, mirror(scratch, data[threadIdx.x]) + 1);
}
