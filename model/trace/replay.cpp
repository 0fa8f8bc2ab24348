#include "model/trace/replay.h"

#include <algorithm>
#include <limits>
#include <queue>
#include <vector>

#include "model/trace/span_records.h"

namespace kt {
namespace {

struct Cursor {
    std::int64_t nextStartNs = 0;
    TrackId track{};  ///< The sink's.
    const Lane* lane = nullptr;
    std::size_t position = 0;
    std::size_t end = 0;
    std::size_t firstOrdinal = 0;

    bool operator<(const Cursor& other) const { return nextStartNs > other.nextStartNs; }
};

Status replayEvents(const Trace& trace, EventSink& sink, TimeSpan span, Progress& progress,
                    std::span<const std::uint32_t> unfinished) {
    constexpr std::size_t batchSize = 1024;
    constexpr DescriptorId unseen{std::numeric_limits<std::uint32_t>::max()};
    std::priority_queue<Cursor> cursors;
    std::size_t total = 0;
    for (std::uint32_t index = 0; index < trace.trackCount(); ++index) {
        const std::span<const Lane> lanes = trace.lanes(TrackId{index});
        for (const Lane& lane : lanes) {
            const auto [first, last] = lane.find(span);
            if (first == last) continue;
            cursors.push({lane.at(first).startNs, sink.track(trace.track(TrackId{index})), &lane, first, last,
                          trace.firstOrdinal(TrackId{index}, &lane - lanes.data())});
            total += last - first;
        }
    }
    std::vector<DescriptorId> descriptors(trace.descriptorCount(), unseen);
    std::vector<Event> batch;
    for (std::size_t done = 0; !cursors.empty(); done += batch.size()) {
        if (!progress.report(static_cast<double>(done) / static_cast<double>(total))) return cancelled();
        Cursor cursor = cursors.top();
        cursors.pop();
        // A batch ends a little after the other lanes go on, so that a sparse lane does not run far ahead of them.
        std::size_t last = std::min(cursor.position + batchSize, cursor.end);
        if (!cursors.empty()) {
            const Cursor& next = cursors.top();
            const std::int64_t limitNs = next.lane->at(std::min(next.position + batchSize, next.end) - 1).startNs;
            last = std::clamp(cursor.lane->find({limitNs, limitNs + 1}).second, cursor.position + 1, last);
        }
        batch.clear();
        cursor.lane->forEach(cursor.position, last, [&](Event event) {
            DescriptorId& id = descriptors[indexOf(event.descriptor)];
            if (id == unseen) id = sink.describe(trace.descriptor(event));
            event.descriptor = id;
            batch.push_back(event);
        });
        const std::size_t ordinal = cursor.firstOrdinal + cursor.position;
        for (auto open = std::ranges::lower_bound(unfinished, ordinal);
             open != unfinished.end() && *open < ordinal + batch.size(); ++open) {
            Descriptor descriptor = trace.descriptor(trace.eventAt(*open).event);
            descriptor.unfinished = true;
            batch[*open - ordinal].descriptor = sink.describe(descriptor);
        }
        sink.addEvents(cursor.track, batch);
        if (last == cursor.end) continue;
        cursor.position = last;
        cursor.nextStartNs = cursor.lane->at(last).startNs;
        cursors.push(cursor);
    }
    return {};
}

Status replayContents(const Trace& trace, EventSink& sink, TimeSpan span, Progress& progress,
                      std::span<const std::uint32_t> unfinished) {
    const auto addAll = [&](const auto& records) {
        for (const auto& record : records) sink.add(record);
    };
    addAll(trace.processes());
    addAll(trace.threads());
    addAll(trace.devices());
    addAll(trace.streams());
    addAll(trace.notices());
    addAll(summariesIn(trace, span));
    addAll(metricsIn(trace, span));
    addAll(trace.sourceSamples());
    addAll(trace.faults());
    for (std::uint32_t index = 0; index < trace.counterCount(); ++index)
        sink.addSamples(sink.counter(trace.counter(CounterId{index})), samplesIn(trace, CounterId{index}, span));
    return replayEvents(trace, sink, span, progress, unfinished);
}

}  // namespace

Status replay(const Trace& trace, EventSink& sink, TimeSpan span, Progress& progress,
              std::span<const std::uint32_t> unfinished) {
    // A trace does not say which run an event came from. All go with one that has their time base.
    bool written = false;
    for (const RunRecord& record : trace.runs()) {
        sink.add(record.run);
        if (!written && (record.run.timeBase == trace.timeBase() || &record == &trace.runs().back())) {
            if (Status status = replayContents(trace, sink, span, progress, unfinished); !status) return status;
            written = true;
        }
        if (record.ending) sink.add(*record.ending);
    }
    return written ? Status() : replayContents(trace, sink, span, progress, unfinished);
}

}  // namespace kt
