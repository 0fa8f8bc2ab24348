#pragma once

#include <atomic>

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kt::inject {

/// Acts as a fence here and in every other thread of the process, for sharing memory with code that has none.
///
/// On x86-64, all see a thread's stores in the order that it made them, so this does nothing. Elsewhere it costs a
/// system call, and an interrupt for each running thread.
inline void fenceAllThreads() {
#if !defined(__x86_64__)
    const auto order = [](int command) { return syscall(SYS_membarrier, command, 0) == 0; };
    if (order(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
    if (order(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && order(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
    std::atomic_thread_fence(std::memory_order_seq_cst);  // A sandbox has refused.
#endif
}

}  // namespace kt::inject
