#include "model/base/os/memory.h"

#include <bit>

#include "model/base/os/windows/calls.h"

namespace kt::os {

std::uint64_t usableMemoryBytes() {
    MEMORYSTATUSEX status{.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

std::byte* mapAligned(std::size_t bytes) {
    // A reservation cannot be cut, so twice the size is reserved and only the aligned part is given memory.
    auto* start = static_cast<std::byte*>(VirtualAlloc(nullptr, 2 * bytes, MEM_RESERVE, PAGE_NOACCESS));
    if (start == nullptr) return nullptr;
    std::byte* aligned = start + bytes - (std::bit_cast<std::uintptr_t>(start) % bytes);
    if (VirtualAlloc(aligned, bytes, MEM_COMMIT, PAGE_READWRITE) != nullptr) return aligned;
    VirtualFree(start, 0, MEM_RELEASE);
    return nullptr;
}

void unmap(std::byte* start, std::size_t /*bytes*/) {
    MEMORY_BASIC_INFORMATION region{};
    if (VirtualQuery(start, &region, sizeof region) != 0) VirtualFree(region.AllocationBase, 0, MEM_RELEASE);
}

void adviseHugePages(void* /*start*/, std::size_t /*bytes*/) {}
void populate(void* /*start*/, std::size_t /*bytes*/) {}
void returnFreedBlocks(std::size_t /*bytes*/) {}
void trimHeap() {}

}  // namespace kt::os
