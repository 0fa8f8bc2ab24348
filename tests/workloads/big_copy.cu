// Copies 1 GiB twice with a kernel. No cache holds that much, so the traffic to DRAM is known whatever ran before.
__global__ void big_copy(const float4* from, float4* to) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

int main() {
    constexpr size_t bytes = 1 << 30;
    float4* from = nullptr;
    float4* to = nullptr;
    if (cudaMalloc(&from, bytes) != cudaSuccess || cudaMalloc(&to, bytes) != cudaSuccess) return 2;
    if (cudaMemset(from, 1, bytes) != cudaSuccess) return 3;
    for (int i = 0; i < 2; ++i) big_copy<<<bytes / sizeof(float4) / 256, 256>>>(from, to);
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 4;
}
