// Pauses, resets and faults through the runtime API.
// usage: runtime [fault]
#include <cstring>

// Their header is a package of its own, which not every toolkit has.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

__global__ void tick() {}
__global__ void faulting_kernel(int* out) {
    *out = 1;
}

static void launch(int count) {
    for (int i = 0; i < count; ++i) tick<<<1, 32>>>();
}

int main(int argc, char** argv) {
    launch(1);
    cudaProfilerStart();
    launch(2);
    cudaDeviceReset();
    launch(4);
    cudaProfilerStop();
    launch(8);
    if (argc < 2 || std::strcmp(argv[1], "fault") != 0) return cudaDeviceSynchronize() == cudaSuccess ? 0 : 2;

    // As in a framework's loop, it is a later launch that meets the error, and no wait.
    faulting_kernel<<<1, 1>>>(nullptr);
    while (cudaGetLastError() == cudaSuccess) launch(1);
    return 1;
}
