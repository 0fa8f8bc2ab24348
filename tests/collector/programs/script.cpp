#include "tests/collector/programs/script.h"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/collector/programs/nvtx_extensions.h"

namespace {

constexpr const char* ptx = R"(
.version 6.0
.target sm_52
.address_size 64
.visible .entry step_kernel(.param .u64 ns) { ret; }
.visible .entry spin_kernel(.param .u64 ns) {
    .reg .u64 %end, %now, %ns;
    .reg .pred %early;
    ld.param.u64 %ns, [ns];
    mov.u64 %end, %globaltimer;
    add.u64 %end, %end, %ns;
again:
    mov.u64 %now, %globaltimer;
    setp.lt.u64 %early, %now, %end;
    @%early bra again;
    ret;
}
.visible .entry faulting_kernel(.param .u64 ns) {
    .reg .u64 %null;
    ld.param.u64 %null, [ns];
    st.global.u32 [%null], 1;
    ret;
}
.visible .entry wild_load_kernel(.param .u64 ns) {
    .reg .u64 %null;
    .reg .u32 %value;
    ld.param.u64 %null, [ns];
    ld.global.u32 %value, [%null];
    st.global.u32 [%null + 4], %value;
    ret;
}
)";

void check(CUresult result) {
    if (result == CUDA_SUCCESS) return;
    std::fprintf(stderr, "script: CUDA error %d\n", result);
    std::exit(3);
}

struct Gpu {
    std::mutex mutex;
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    CUdeviceptr memory = 0;
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    std::map<std::string, CUfunction> kernels;
};

Gpu& state() {
    static auto* instance = new Gpu;
    return *instance;
}

/// Starts CUDA at the first step that needs it.
Gpu& gpu() {
    Gpu& g = state();
    const std::scoped_lock lock(g.mutex);
    if (!g.context) {
        check(cuInit(0));
        check(cuDevicePrimaryCtxRetain(&g.context, 0));
        check(cuCtxSetCurrent(g.context));
        CUmodule module = nullptr;
        check(cuModuleLoadData(&module, ptx));
        for (const char* name : {"step_kernel", "spin_kernel", "faulting_kernel", "wild_load_kernel"})
            check(cuModuleGetFunction(&g.kernels[name], module, name));
        check(cuStreamCreate(&g.stream, CU_STREAM_NON_BLOCKING));
    }
    check(cuCtxSetCurrent(g.context));
    return g;
}

void launch(const char* kernel, std::int64_t durationNs = 0) {
    void* argument = &durationNs;
    const Gpu& g = gpu();
    check(cuLaunchKernel(g.kernels.at(kernel), 3, 1, 1, 32, 1, 1, 0, g.stream, &argument, nullptr));
}

void runGraph(long nodes) {
    CUgraph graph = nullptr;
    CUgraphExec runnable = nullptr;
    check(cuStreamBeginCapture(gpu().stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (long node = 0; node < nodes; ++node) launch("step_kernel");
    check(cuStreamEndCapture(gpu().stream, &graph));
    check(cuGraphInstantiate(&runnable, graph, 0));
    for (int replay = 0; replay < 2; ++replay) check(cuGraphLaunch(runnable, gpu().stream));
}

void leaveCaptureUnjoined() {
    CUstream branch = nullptr;
    CUevent fork = nullptr;
    CUgraph graph = nullptr;
    check(cuStreamCreate(&branch, CU_STREAM_NON_BLOCKING));
    check(cuEventCreate(&fork, 0));
    CUstream stream = gpu().stream;
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    check(cuEventRecord(fork, stream));
    check(cuStreamWaitEvent(branch, fork, 0));
    check(cuMemsetD32Async(gpu().memory, 0, 1, branch));
    if (cuStreamEndCapture(stream, &graph) != CUDA_ERROR_STREAM_CAPTURE_UNJOINED) check(CUDA_ERROR_UNKNOWN);
}

/// Every other 64 bytes of the allocation's first half go to its second half, since adjacent copies would be merged.
void copyInOneBatch(std::size_t count) {
    std::vector<CUdeviceptr> from;
    std::vector<CUdeviceptr> to;
    for (std::size_t index = 0; index < count; ++index) {
        from.push_back(gpu().memory + (128 * index));
        to.push_back(from.back() + (128 * count));
    }
    std::vector<std::size_t> sizes(count, 64);
    CUmemcpyAttributes order{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    std::size_t first = 0;
    check(cuMemcpyBatchAsync(to.data(), from.data(), sizes.data(), count, &order, &first, 1, gpu().stream));
}

void runOnAnotherStream(long launches) {
    CUstream usual = gpu().stream;
    check(cuStreamCreate(&gpu().stream, CU_STREAM_NON_BLOCKING));
    for (long index = 0; index < launches; ++index) launch("step_kernel");
    check(cuStreamSynchronize(std::exchange(gpu().stream, usual)));
}

void orderStreams() {
    CUevent event = nullptr;
    CUstream stream = gpu().stream;
    check(cuEventCreate(&event, 0));
    check(cuEventRecord(event, stream));
    check(cuStreamWaitEvent(nullptr, event, 0));
}

void useAllOfNvtx() {
    nvtxNameOsThreadA(static_cast<std::uint32_t>(syscall(SYS_gettid)), "main loop");
    nvtxNameCuStreamW(gpu().stream, L"上传");
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t attributes{.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.colorType = NVTX_COLOR_ARGB;
    attributes.color = 0xFF123456;
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxRangePushW(L"wide é🙂");
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangePop();  // Domains nest apart.
    nvtxDomainRangePop(domain);
    nvtxRangePop();  // One too many.
    const nvtxRangeId_t id = nvtxRangeStartA("handed over");
    std::thread([id] { nvtxRangeEnd(id); }).join();
    nvtxMarkA("mark");
}

void sleepMs(long milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

/// A server's loop: each step is a range with 200 short kernels and one of a millisecond.
void serve(long seconds) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
    while (std::chrono::steady_clock::now() < end) {
        nvtxRangePushA("batch");
        for (int index = 0; index < 200; ++index) launch("step_kernel");
        launch("spin_kernel", 1'000'000);
        check(cuStreamSynchronize(gpu().stream));
        nvtxRangePop();
        sleepMs(8);
    }
}

void countSignals(int signal) {
    static volatile std::sig_atomic_t count = 0;
    std::signal(signal, [](int) { count = count + 1; });
    std::puts("ready");
    std::fflush(stdout);
    while (count == 0) sleepMs(5);
    sleepMs(500);
    std::printf("signals %d\n", count);
}

sigset_t setOf(long signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, static_cast<int>(signal));
    return only;
}

using Text = const std::string&;

// clang-format off
const std::map<std::string, std::function<void(Text, long)>>& steps() {
    static const auto* const all = new std::map<std::string, std::function<void(Text, long)>>{
        {"init", [](Text, long) { gpu(); }},
        {"launch", [](Text, long count) { for (long i = 0; i < count; ++i) launch("step_kernel"); }},
        {"spin-ms", [](Text, long ms) { launch("spin_kernel", ms * 1'000'000); }},
        {"aside", [](Text, long count) { runOnAnotherStream(count); }},
        {"fault", [](Text, long) { launch("faulting_kernel"); check(cuCtxSynchronize()); }},
        {"queue-fault", [](Text, long) { launch("faulting_kernel"); }},
        {"wild-load", [](Text, long) { launch("wild_load_kernel"); check(cuCtxSynchronize()); }},
        {"graph", [](Text, long nodes) { runGraph(nodes); }},
        {"capture", [](Text, long) { check(cuStreamBeginCapture(gpu().stream, CU_STREAM_CAPTURE_MODE_GLOBAL)); }},
        {"end-capture", [](Text, long) { check(cuStreamEndCapture(gpu().stream, &gpu().graph)); }},
        {"clone", [](Text, long) { check(cuGraphClone(&gpu().graph, gpu().graph)); }},
        {"instantiate", [](Text, long) { check(cuGraphInstantiate(&gpu().executable, gpu().graph, 0)); }},
        {"update", [](Text, long) { CUgraphExecUpdateResultInfo result{}; check(cuGraphExecUpdate(gpu().executable, gpu().graph, &result)); }},
        {"replay", [](Text, long count) { for (long i = 0; i < count; ++i) check(cuGraphLaunch(gpu().executable, gpu().stream)); }},
        {"unjoined", [](Text, long) { gpu(); leaveCaptureUnjoined(); }},
        {"batch", [](Text, long count) { copyInOneBatch(count); }},
        {"sync", [](Text, long) { check(cuStreamSynchronize(gpu().stream)); }},
        {"runtime-sync", [](Text, long) {
            void* function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "standInRuntimeSynchronize");
            check(reinterpret_cast<CUresult (*)(CUstream)>(function)(gpu().stream));
        }},
        {"alloc", [](Text, long bytes) { cuMemAlloc(&gpu().memory, bytes); }},
        {"free", [](Text, long) { check(cuMemFree(gpu().memory)); }},
        {"copy", [](Text, long bytes) { check(cuMemcpyHtoDAsync(gpu().memory, std::vector<char>(bytes).data(), bytes, gpu().stream)); }},
        {"memset", [](Text, long bytes) { check(cuMemsetD32Async(gpu().memory, 0, bytes / 4, gpu().stream)); }},
        {"order", [](Text, long) { orderStreams(); }},
        {"reset", [](Text, long) { check(cuDevicePrimaryCtxReset(0)); state().context = nullptr; }},
        {"profiler", [](Text what, long) {
            gpu();
            check(reinterpret_cast<CUresult (*)()>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), ("cuProfiler" + what).c_str()))());
        }},

        {"push", [](Text name, long) { nvtxRangePushA(name.c_str()); }},
        {"pop", [](Text, long) { nvtxRangePop(); }},
        {"marks", [](Text, long count) { for (long i = 0; i < count; ++i) nvtxMarkA(std::string(4000, 'm').c_str()); }},
        {"numbered-ranges", [](Text, long count) {
            for (long i = 0; i < count; ++i) { nvtxRangePushA(("step " + std::to_string(i)).c_str()); nvtxRangePop(); }
        }},
        {"long-range", [](Text end, long) { nvtxRangePushA((std::string(100'000, 'x') + end).c_str()); nvtxRangePop(); }},
        {"nvtx-extensions", [](Text, long) { useNvtxExtensions(); }},
        {"nccl", [](Text, long ranks) { actAsNccl(ranks); }},
        {"all-of-nvtx", [](Text, long) { useAllOfNvtx(); }},

        {"serve", [](Text, long seconds) { serve(seconds); }},
        {"say", [](Text text, long) { std::puts(text.c_str()); std::fflush(stdout); }},
        {"sleep-ms", [](Text, long ms) { sleepMs(ms); }},
        {"await", [](Text path, long) { while (!std::filesystem::exists(path)) sleepMs(5); }},
        {"count-signals", [](Text, long signal) { countSignals(static_cast<int>(signal)); }},
        {"ignore-signal", [](Text, long signal) { std::signal(static_cast<int>(signal), SIG_IGN); }},
        {"block-signal", [](Text, long signal) { const sigset_t only = setOf(signal); pthread_sigmask(SIG_BLOCK, &only, nullptr); }},
        {"await-signal", [](Text, long signal) { const sigset_t only = setOf(signal); sigwaitinfo(&only, nullptr); }},
        {"close-all", [](Text, long limit) { for (int fd = 3; fd < limit; ++fd) close(fd); }},
        {"raise", [](Text, long signal) { std::raise(static_cast<int>(signal)); }},
        {"abort", [](Text, long) { std::abort(); }},
        {"exit", [](Text, long status) { std::exit(static_cast<int>(status)); }},
        {"_exit", [](Text, long status) { _exit(static_cast<int>(status)); }},
    };
    return *all;
}
// clang-format on

}  // namespace

void runStep(const char* step) {
    const std::string text = step;
    const std::size_t cut = text.find('=');
    const std::string value = cut == std::string::npos ? "" : text.substr(cut + 1);
    const auto found = steps().find(text.substr(0, cut));
    if (found == steps().end()) check(CUDA_ERROR_INVALID_VALUE);
    found->second(value, std::strtol(value.c_str(), nullptr, 10));
}
