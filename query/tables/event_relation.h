#pragma once

// The columns that all tables of events share.

#include <array>
#include <optional>
#include <vector>

#include "model/attribution/code_index.h"
#include "model/trace/lane_merge.h"
#include "query/tables/row_relation.h"

namespace kt::query {

/// One type for all of these tables, so that their columns are compiled once.
struct EventRow {
    Event event;
    TrackId track{};
    ContextId context = ContextId::None;  ///< The stack that led to it.
    std::size_t ordinal = 0;
    std::size_t related = 0;  ///< These two mean what the table says.
    std::uint32_t key = 0;
};

/// A time as tables give it. Where events were only laid end to end, their starts are no measurement.
inline std::optional<std::int64_t> sinceOrigin(const Trace& trace, std::int64_t timeNs) {
    return trace.timeBase() == TimeBase::OrderOnly ? std::nullopt : std::optional(timeNs - trace.originNs());
}

/// The number by which its user knows a GPU.
inline std::uint32_t deviceNumber(const Trace& trace, DeviceId id) {
    return trace.device(id).ordinal.value_or(indexOf(id));
}

class EventRelation : public RowRelation<EventRow> {
public:
    Status prepare(Progress& progress) override;

protected:
    using RowRelation::RowRelation;

    void addIdAndStart();
    void addEndAndDuration();
    void addKind();
    void addName();
    void addBytes();
    void addRankAndDevice();
    void addStream();
    void addFrame();
    /// The frame, and the user's line, module and operator in it.
    void addCode();

    /// A column whose value is the same throughout a track.
    template <class Value = std::int64_t, class Of>
    void ofTrack(std::string name, std::string_view meaning, Of of) {
        std::vector<std::optional<std::uint64_t>> values(trace().trackCount());
        for (std::uint32_t index = 0; index < values.size(); ++index) values[index] = of(trace().track(TrackId{index}));
        addTrackColumn(std::move(name), meaning, std::is_same_v<Value, std::int32_t>, std::move(values));
    }

    /// Where the order is free and there are many rows, spreads them over buckets by name. DuckDB groups by the
    /// positions in a dictionary, rather than by text, only where a batch has far fewer names than rows.
    void splitByName(std::size_t rows, std::size_t workers);
    std::size_t bucketOf(const Event& event) const {
        return m_buckets.empty() ? 0 : m_buckets[indexOf(event.descriptor)];
    }

    /// Adds a row for each event on the tracks of one kind, or of all, lane by lane.
    Status scanTracks(std::optional<TrackKind> kind, Rows& rows, Progress& progress) const;

private:
    static constexpr std::size_t sliceEvents = 256;
    using Slice = std::array<Event, sliceEvents>;

    void addSlice(const LanePart& part, std::size_t first, std::size_t last, Slice& events, Rows& rows) const;
    void addTrackColumn(std::string name, std::string_view meaning, bool small,
                        std::vector<std::optional<std::uint64_t>> values);

    bool m_hasCode = false;
    std::optional<CodeIndex> m_code;
    std::vector<std::uint8_t> m_buckets;  ///< By descriptor.
};

}  // namespace kt::query
