// What a program may tell its recorder. Ranges are NVTX's, so other profilers show them too.

#include <cstdint>
#include <string>

#include "collector/wire/socket.h"

// A build without CUDA's headers has no collector either.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

extern "C" [[gnu::visibility("default")]] void kerneltrailPush(const char* name) {
    nvtxRangePushA(name);
}

extern "C" [[gnu::visibility("default")]] void kerneltrailPop() {
    nvtxRangePop();
}

extern "C" [[gnu::visibility("default")]] std::uint64_t kerneltrailBegin(const char* name) {
    return nvtxRangeStartA(name);
}

extern "C" [[gnu::visibility("default")]] void kerneltrailEnd(std::uint64_t range) {
    nvtxRangeEnd(range);
}
#endif

/// Sends a command of `kerneltrail control`. Gives the reply, which lasts until the thread's next call, or null.
extern "C" [[gnu::visibility("default")]] const char* kerneltrailControl(const char* socket, const char* command) {
    constexpr int timeoutSeconds = 60;
    thread_local std::string text;
    const auto reply = kt::wire::ask(socket, command, timeoutSeconds);
    return reply ? text.assign(reply->text).c_str() : nullptr;
}
