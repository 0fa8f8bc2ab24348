#include "model/base/slab_memory.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <future>
#include <iterator>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <utility>

#include "model/base/os/memory.h"
#include "model/base/os/system.h"

namespace kt {
namespace {

constexpr std::size_t slabBytes = std::size_t{2} << 20U;

std::size_t offsetInSlab(const std::byte* address) {
    return std::bit_cast<std::uintptr_t>(address) % slabBytes;
}

/// Null where there is no memory.
std::byte* mapSlab() {
    // Only an aligned stretch can be a huge page.
    std::byte* slab = os::mapAligned(slabBytes);
    if (slab == nullptr) return nullptr;
    preferHugePages(slab, slabBytes);
    *slab = {};  // Makes the system clear the page now.
    return slab;
}

std::vector<std::byte*> mapSlabs(std::size_t count) {
    std::vector<std::byte*> slabs(count);
    std::ranges::generate(slabs, mapSlab);
    std::erase(slabs, nullptr);
    return slabs;
}

class Slabs {
public:
    std::byte* take(std::size_t bytes) {
        const std::scoped_lock lock(m_mutex);
        const auto fitting = m_bySize.lower_bound({bytes, nullptr});
        const auto [size, piece] = fitting != m_bySize.end() ? *fitting : std::pair(slabBytes, freshSlab());
        removeGap(piece, size);
        if (size > bytes) addGap(piece + bytes, size - bytes);
        return piece;
    }

    void give(std::byte* piece, std::size_t bytes) {
        const std::scoped_lock lock(m_mutex);
        const auto after = m_gaps.find(piece + bytes);
        if (after != m_gaps.end() && offsetInSlab(after->first) != 0) bytes += removeGap(after->first, after->second);
        if (const auto next = m_gaps.lower_bound(piece); next != m_gaps.begin() && offsetInSlab(piece) != 0) {
            if (const auto [before, size] = *std::prev(next); before + size == piece) {
                bytes += removeGap(before, size);
                piece = before;
            }
        }
        if (bytes < slabBytes) return addGap(piece, bytes);
        os::unmap(piece, slabBytes);
    }

    void dropSpares() {
        const std::scoped_lock lock(m_mutex);
        collectSpares();
        for (std::byte* slab : std::exchange(m_spares, {})) os::unmap(slab, slabBytes);
        m_streak = 0;
    }

private:
    void addGap(std::byte* start, std::size_t bytes) {
        m_gaps.emplace(start, bytes);
        m_bySize.emplace(bytes, start);
    }
    std::size_t removeGap(std::byte* start, std::size_t bytes) {
        m_gaps.erase(start);
        m_bySize.erase({bytes, start});
        return bytes;
    }

    void collectSpares() {
        if (m_coming.valid()) std::ranges::copy(m_coming.get(), std::back_inserter(m_spares));
    }

    /// In a virtual machine, clearing a page can take longer than filling it, so another thread stays some slabs ahead.
    std::byte* freshSlab() {
        constexpr std::size_t mostAhead = 16;
        if (m_spares.empty()) {
            collectSpares();
            if (m_spares.empty()) m_spares = mapSlabs(1);
            if (m_spares.empty()) throw std::bad_alloc();
            m_coming = std::async(mapSlabs, std::clamp<std::size_t>(m_streak / 16, 1, mostAhead));
        }
        ++m_streak;
        std::byte* slab = m_spares.back();
        m_spares.pop_back();
        return slab;
    }

    std::mutex m_mutex;
    std::vector<std::byte*> m_spares;
    std::future<std::vector<std::byte*>> m_coming;
    std::size_t m_streak = 0;                  ///< Slabs taken since the spares were last dropped.
    std::map<std::byte*, std::size_t> m_gaps;  ///< None reaches from one slab into the next.
    std::set<std::pair<std::size_t, std::byte*>> m_bySize;
};

/// Never destroyed, since a static object may hold a trace until the program ends.
Slabs& slabs() {
    static auto* const instance = new Slabs;
    return *instance;
}

/// Gives advice on the huge pages that lie wholly within some memory. Nothing depends on the system taking it.
void advise(void* memory, std::size_t bytes, void (*advice)(void*, std::size_t)) {
    auto* start = static_cast<std::byte*>(memory);
    const std::size_t skipped = (slabBytes - offsetInSlab(start)) % slabBytes;
    if (bytes >= skipped + slabBytes) advice(start + skipped, (bytes - skipped) / slabBytes * slabBytes);
}

}  // namespace

void ReleasePiece::operator()(std::byte* piece) const {
    if (bytesInSlab > 0)
        slabs().give(piece, bytesInSlab);
    else
        delete[] piece;
}

MemoryPiece allocatePiece(std::size_t bytes) {
    constexpr std::size_t cacheLineBytes = 64;
    if (bytes < slabBytes / 64 || bytes > slabBytes / 16) return MemoryPiece(new std::byte[bytes]);
    const std::size_t rounded = (bytes + cacheLineBytes - 1) / cacheLineBytes * cacheLineBytes;
    return {slabs().take(rounded), {rounded}};
}

void preferHugePages(void* memory, std::size_t bytes) {
    advise(memory, bytes, os::adviseHugePages);
}

std::future<void> faultInAhead(void* memory, std::size_t bytes) {
    if (os::system != os::System::Linux || bytes <= 4 * slabBytes) return {};
    // From the end, or both threads would clear the same page. In steps, since no thread can map memory during one.
    return std::async([start = static_cast<std::byte*>(memory), bytes] {
        for (std::size_t end = bytes - offsetInSlab(start + bytes); end >= slabBytes; end -= slabBytes)
            advise(start + end - slabBytes, slabBytes, os::populate);
    });
}

void returnFreedMemoryPromptly() {
    os::returnFreedBlocks(slabBytes / 2);
}

void releaseSpareMemory() {
    slabs().dropSpares();
    os::trimHeap();
}

}  // namespace kt
