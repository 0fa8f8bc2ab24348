#include "model/base/os/memory.h"

#include <algorithm>
#include <bit>
#include <fstream>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace kt::os {

std::uint64_t usableMemoryBytes() {
    std::uint64_t bytes = std::uint64_t(sysconf(_SC_PHYS_PAGES)) * std::uint64_t(sysconf(_SC_PAGESIZE));
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
    if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) bytes = std::min(bytes, limit);
    return bytes;
}

std::byte* mapAligned(std::size_t bytes) {
    // Twice the size is mapped, and the ends are cut off.
    void* mapped = mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    auto* start = static_cast<std::byte*>(mapped);
    const std::size_t offset = std::bit_cast<std::uintptr_t>(start) % bytes;
    std::byte* aligned = start + bytes - offset;
    munmap(start, bytes - offset);
    if (offset > 0) munmap(aligned + bytes, offset);
    return aligned;
}

void unmap(std::byte* start, std::size_t bytes) {
    munmap(start, bytes);
}

void adviseHugePages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

void populate([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
    constexpr int populateWrite = 23;  // Older headers lack MADV_POPULATE_WRITE, and older kernels refuse it.
    madvise(start, bytes, populateWrite);
#endif
}

void returnFreedBlocks([[maybe_unused]] std::size_t bytes) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, static_cast<int>(bytes));
    // Every thread's heap may keep this much at its end, where `malloc_trim` does not reach.
    mallopt(M_TRIM_THRESHOLD, static_cast<int>(bytes / 4));
#endif
}

void trimHeap() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

}  // namespace kt::os
