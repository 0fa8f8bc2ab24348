#include "query/tables/event_relation.h"

#include <algorithm>

#include "model/attribution/attribution.h"
#include "model/attribution/collectives.h"
#include "model/trace/labels.h"

namespace kt::query {

Status EventRelation::prepare(Progress& /*progress*/) {
    if (m_hasCode) m_code.emplace(trace());
    return {};
}

void EventRelation::addIdAndStart() {
    integer("event_id", "Identifies the event, in every table of this trace.",
            [](const EventRow& row) { return static_cast<std::int64_t>(row.ordinal); });
    integer("start_ns", "Nanoseconds since the trace's start.",
            [&trace = trace()](const EventRow& row) { return sinceOrigin(trace, row.event.startNs); });
}

void EventRelation::addEndAndDuration() {
    const auto isTimed = [&trace = trace()](const EventRow& row) {
        return row.event.durationNs() > 0 || !trace.descriptor(row.event).durationUnknown;
    };
    integer("end_ns", "The same for its end.", [isTimed, &trace = trace()](const EventRow& row) {
        return isTimed(row) ? sinceOrigin(trace, row.event.endNs) : std::nullopt;
    });
    integer("duration_ns", "0 for an instant.", [isTimed](const EventRow& row) {
        return isTimed(row) ? std::optional(row.event.durationNs()) : std::nullopt;
    });
    boolean("unfinished", "It was still running when the trace ended.",
            [&trace = trace()](const EventRow& row) { return trace.descriptor(row.event).unfinished; });
}

void EventRelation::addKind() {
    labels(
        "kind", "Such as kernel, copy, memset, api_call, range, operator, allocation or release.",
        [&trace = trace()](const EventRow& row) { return trace.descriptor(row.event).kind; },
        [](EventKind kind) { return infoOf(kind).key; });
}

void EventRelation::addName() {
    labels(
        "name", "Demangled, and in full.", [](const EventRow& row) { return row.event.descriptor; },
        [&trace = trace()](DescriptorId id) { return displayName(trace.descriptor(id)); });
}

void EventRelation::addBytes() {
    steadyInteger(
        "bytes", "Copied, set, allocated or freed.", [](const EventRow& row) { return row.event.arguments; },
        [&trace = trace()](const EventRow& row) {
            return row.event.arguments == ArgumentsId::None ? std::nullopt : trace.arguments(row.event).bytes;
        });
}

void EventRelation::addTrackColumn(std::string name, std::string_view meaning, bool small,
                                   std::vector<std::optional<std::uint64_t>> values) {
    const auto trackOf = [](const EventRow& row) { return row.track; };
    const auto of = [values = std::move(values)](const EventRow& row) { return values[indexOf(row.track)]; };
    small ? steadyInteger<std::int32_t>(std::move(name), meaning, trackOf, of)
          : steadyInteger(std::move(name), meaning, trackOf, of);
}

void EventRelation::addRankAndDevice() {
    ofTrack<std::int32_t>("rank", "The process's rank in its job.",
                          [&](const Track& track) { return rankOf(trace(), track.process); });
    ofTrack("pid", "The process's id.", [&](const Track& track) { return trace().process(track.process).pid; });
    ofTrack<std::int32_t>("device", "The GPU's number on its host.", [&](const Track& track) {
        return track.device ? std::optional(deviceNumber(trace(), *track.device)) : std::nullopt;
    });
}

void EventRelation::addStream() {
    ofTrack("stream", "Of GPU work.", [](const Track& track) { return track.stream; });
}

void EventRelation::addFrame() {
    integer<std::int32_t>(
        "frame_id", "The innermost frame of its stack, in the table frames.", [](const EventRow& row) {
            return row.context == ContextId::None ? std::nullopt : std::optional(indexOf(row.context));
        });
}

void EventRelation::addCode() {
    m_hasCode = true;
    const auto place = [this](const EventRow& row) -> const CodePlace& { return (*m_code)[row.context]; };
    const auto frameText = [&](std::string name, std::string_view meaning, ContextId CodePlace::* which,
                               std::string_view Frame::* text) {
        labels(
            std::move(name), meaning, [place, which](const EventRow& row) { return place(row).*which; },
            [this, text](ContextId id) {
                return id == ContextId::None ? std::string_view() : trace().frame(id).*text;
            });
    };
    frameText("file", "The file of the innermost line of your own code that led to it.", &CodePlace::line,
              &Frame::file);
    integer<std::int32_t>("line", "That line's number.", [this, place](const EventRow& row) {
        return place(row).line == ContextId::None ? std::nullopt : trace().frame(place(row).line).line;
    });
    frameText("function", "That line's function.", &CodePlace::line, &Frame::name);
    frameText("module", "The innermost PyTorch module, such as layers.3.mlp.", &CodePlace::module, &Frame::name);
    frameText("operator", "The innermost operator, such as aten::mm.", &CodePlace::frameworkOperator, &Frame::name);
    frameText("shapes", "That operator's inputs.", &CodePlace::frameworkOperator, &Frame::detail);
    boolean("backward", "It belongs to the backward pass.", [place](const EventRow& row) {
        return row.context == ContextId::None ? std::nullopt : std::optional(place(row).backward);
    });
    addFrame();
}

void EventRelation::splitByName(std::size_t rows, std::size_t workers) {
    constexpr std::size_t manyRows = 500'000;
    constexpr std::size_t namesPerBucket = 200;
    constexpr std::size_t mostBuckets = 32;
    if (!source().inAnyOrder || rows < manyRows) return;
    // With more names than these, most are used once, and each bucket would keep a code for every one.
    const bool helps = (has("name") || has("short_name")) && trace().descriptorCount() < manyRows;
    const std::size_t buckets = helps ? std::min((trace().nameCount() / namesPerBucket) + 1, mostBuckets) : 1;
    setSplit({workers, buckets});
    for (std::uint32_t id = 0; helps && id < trace().descriptorCount(); ++id)
        m_buckets.push_back(static_cast<std::uint8_t>(indexOf(trace().nameId(DescriptorId{id})) % buckets));
}

// In passes, since one loop that unpacks an event, finds its bucket and stores it there waits for each in turn.
void EventRelation::addSlice(const LanePart& part, std::size_t first, std::size_t last, Slice& events,
                             Rows& rows) const {
    std::array<std::uint8_t, sliceEvents> buckets{};
    std::size_t count = 0;
    part.lane->forEach(first, last, [&](const Event& event) { events[count++] = event; });
    if (!m_buckets.empty())
        for (std::size_t at = 0; at < count; ++at) buckets[at] = m_buckets[indexOf(events[at].descriptor)];
    const TrackId track = part.track;
    const std::size_t firstOrdinal = part.firstOrdinal + first;
    const bool hasCode = m_hasCode;
    for (std::size_t at = 0; at < count; ++at) {
        rows.fill(buckets[at], [&](EventRow& row) {
            const Event& event = events[at];
            row.event = event;
            row.track = track;
            row.context = event.context;
            row.ordinal = firstOrdinal + at;
            if (hasCode && event.context == ContextId::None && event.correlation != 0) [[unlikely]]
                row.context = contextOf(event, findLaunchCall(trace(), {track, event}));
        });
    }
}

Status EventRelation::scanTracks(std::optional<TrackKind> kind, Rows& rows, Progress& progress) const {
    constexpr std::size_t pieceEvents = std::size_t{1} << 20U;  // Workers take turns at these, and seldom share a page.
    const std::vector<LanePart> parts = lanePartsIn(trace(), kind, source().span);
    std::size_t piece = 0;
    Slice slice;
    for (const LanePart& part : parts) {
        for (std::size_t first = part.first; first < part.last; first += pieceEvents) {
            if (piece++ % split().workers != rows.worker()) continue;
            if (progress.isCancelled()) return cancelled();
            const std::size_t last = std::min(first + pieceEvents, part.last);
            for (std::size_t at = first; at < last; at += sliceEvents)
                addSlice(part, at, std::min(at + sliceEvents, last), slice, rows);
        }
    }
    return {};
}

}  // namespace kt::query
