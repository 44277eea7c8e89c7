// Fault: a device function is called twice, and reuses its scratch array with no barrier between.
__device__ __noinline__ float mirror(float* scratch, float value) {
  scratch[threadIdx.x] = value;  // finding: gpu-race
  __syncthreads();
  const float other = scratch[63 - threadIdx.x];
  return other;
}
__global__ void __launch_bounds__(64) device_call(float* data) {
  __shared__ float scratch[64];
  data[threadIdx.x] = mirror(scratch, mirror(scratch, data[threadIdx.x]) + 1);
}
