#include "model/attribution/work_by_context.h"

#include <algorithm>
#include <unordered_map>

#include "model/attribution/attribution.h"
#include "model/base/names.h"
#include "model/trace/event_totals.h"
#include "model/trace/labels.h"

namespace kt {

Result<std::vector<ContextWork>> workByContext(const Trace& trace, TimeSpan span, Progress& progress) {
    std::vector<ContextWork> found;
    std::unordered_map<std::uint64_t, std::size_t> places;
    const Status status = LaunchSweep::ofWorkIn(trace, span).forEach(progress, [&](const Launch& launch) {
        const Event& event = launch.work.event;
        // The map takes a key modulo a prime, where two small ids would crowd into few buckets. This loses no bit.
        constexpr std::uint64_t scatter = 0x9e37'79b9'7f4a'7c15;
        const std::uint64_t key = ((indexOf(launch.context()) << 32U) | indexOf(event.descriptor)) * scatter;
        const auto [place, isNew] = places.try_emplace(key, found.size());
        if (isNew) found.push_back({.context = launch.context(), .longest = launch.work});
        ContextWork& work = found[place->second];
        ++work.count;
        work.gpuNs = saturatingAdd(work.gpuNs, event.durationNs());
        if (event.durationNs() > work.longest.event.durationNs()) work.longest = launch.work;
    });
    if (!status) return fail(status.error());
    std::ranges::stable_sort(found, std::greater(), &ContextWork::gpuNs);
    return found;
}

std::vector<std::string> stackLabels(const Trace& trace, const CodeIndex& index, const ContextWork& work, bool whole) {
    std::vector<std::string> labels{shortName(displayName(trace.descriptor(work.longest.event)))};
    const ContextId line = index[work.context].line;
    bool outsideOwnLine = false;  // There, a trainer's loop is as little help as the framework's frames.
    for (ContextId id = work.context; id != ContextId::None; id = trace.frame(id).parent) {
        const Frame& frame = trace.frame(id);
        const CodeOwner owner = index[id].owner;
        outsideOwnLine |= owner == CodeOwner::User;
        const bool hidden =
            !whole && id != line && (owner == CodeOwner::Framework || (owner == CodeOwner::Package && outsideOwnLine));
        if (frame.kind != FrameKind::Range && !hidden) labels.push_back(frameLabel(frame));
    }
    if (labels.size() == 1) labels.emplace_back(unattributedName);
    std::ranges::reverse(labels);
    return labels;
}

}  // namespace kt
