#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "model/analysis/rules/rules.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/trace/extract_notices.h"

namespace kt {

std::optional<Finding> findLeaks(const Trace& trace, TimeSpan span) {
    // The driver keeps a few small blocks of its own, such as those of a module's variables.
    constexpr std::uint64_t smallestLeakBytes = 1 << 20;
    if (!trace.complete() || isExtract(trace)) return std::nullopt;
    std::vector<EventRef> changes;
    trace.forEachEvent(TrackKind::Memory, TimeSpan::all(), [&](TrackId track, const Event& event) {
        const MemoryDetail* memory = trace.descriptor(event).memory();
        if (memory != nullptr && memory->address) changes.push_back({track, event});
    });
    std::ranges::stable_sort(changes, {}, [](const EventRef& change) { return change.event.startNs; });
    std::map<std::pair<ProcessId, std::uint64_t>, EventRef> held;
    std::size_t releases = 0;
    for (const EventRef& change : changes) {
        const Descriptor& descriptor = trace.descriptor(change.event);
        const std::pair key{trace.track(change.track).process, *descriptor.memory()->address};
        if (descriptor.kind == EventKind::Allocation) {
            held[key] = change;
        } else {
            releases += held.erase(key);
        }
    }

    Finding finding{.rule = {"never-freed", "allocation"}, .title = "Memory is never freed", .savingNs = 0};
    std::uint64_t bytes = 0;
    std::size_t late = 0;
    const TimeSpan run = trace.gpuSpan().value_or(trace.span());
    for (const auto& [key, allocation] : held) {
        late += std::size_t{allocation.event.startNs > run.startNs + run.durationNs() / 2};
        if (!allocation.event.overlaps(span)) continue;
        bytes += trace.descriptor(allocation.event).memory()->bytes.value_or(0);
        finding.events.push_back(allocation);
    }
    // A program that frees next to nothing, and has stopped growing, has a pool that it leaves to the system at exit.
    const bool freesItsMemory = releases >= held.size();
    const bool keepsGrowing = late >= 2 * fewestRepeats && 4 * late >= held.size() && 4 * late <= 3 * held.size();
    if (bytes < smallestLeakBytes || (!freesItsMemory && !keepsGrowing)) return std::nullopt;

    const auto sizeOf = [&](const EventRef& allocation) {
        return trace.descriptor(allocation.event).memory()->bytes.value_or(0);
    };
    const EventRef largest = *std::ranges::max_element(finding.events, {}, sizeOf);
    finding.count = finding.events.size();
    finding.span = largest.event.span();
    finding.evidence =
        fmt::format("The program still held {} in {}{} at its end.", formatBytes(bytes),
                    countOf(finding.count, "allocation"), finding.count < held.size() ? " from this span" : "");
    finding.advice =
        "Free it when it is no longer needed. That saves memory, not time; kerneltrail stats --report "
        "never-freed lists the allocations.";
    return finding;
}

}  // namespace kt
