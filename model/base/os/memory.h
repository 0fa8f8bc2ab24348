#pragma once

#include <cstddef>
#include <cstdint>

namespace kt::os {

/// The machine's memory, or less where a container or `ulimit -v` sets a limit.
std::uint64_t usableMemoryBytes();

/// Fresh pages that start at a multiple of their size, which is a power of two. Null where there is no memory.
std::byte* mapAligned(std::size_t bytes);
void unmap(std::byte* start, std::size_t bytes);

// Advice, which only Linux takes. Nothing depends on it.
void adviseHugePages(void* start, std::size_t bytes);
/// Provides the pages now. Their contents stay.
void populate(void* start, std::size_t bytes);
/// Has the C library return blocks of this size or more when they are freed, and keep little else.
void returnFreedBlocks(std::size_t bytes);
void trimHeap();

}  // namespace kt::os
