#include "model/analysis/memory_check.h"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "model/base/os/memory.h"
#include "model/base/units.h"

namespace kt {

Status checkMemory(std::string_view verb, std::size_t events, std::size_t bytesEach) {
    constexpr std::uint64_t mostEvents = 1'000'000'000;  // A graph numbers its edges with 32 bits.
    const std::uint64_t limitBytes = os::usableMemoryBytes();
    const std::uint64_t fitting = std::min(limitBytes / bytesEach, mostEvents);
    if (events <= fitting) return {};
    return fail(fmt::format(
        "there are too many events to {}: {} would need about {} of memory, and at most {} fit here; choose a shorter "
        "span, such as with --from and --to",
        verb, formatCount(events), formatBytes(events * bytesEach), formatCount(fitting)));
}

}  // namespace kt
