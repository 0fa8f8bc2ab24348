#include "gui/tables/all_events.h"

#include <utility>

#include "gui/tables/table_model.h"
#include "model/base/text.h"
#include "model/report/memory/allocation_origins.h"
#include "model/schema/tensor_events.h"
#include "model/tables/keyed_table.h"

namespace kt::gui {
namespace {

class EventsWithOrigins final : public KeyedTable, public PartlyKnown, public DetailedNames {
public:
    EventsWithOrigins(TracePtr trace, std::shared_ptr<const KeyedTable> events)
        : m_trace(std::move(trace)), m_attribution(*m_trace), m_events(std::move(events)) {}

    std::span<const Column> columns() const override { return m_events->columns(); }
    std::size_t rowCount() const override { return m_events->rowCount(); }
    Cell cell(std::size_t row, std::size_t column) const override { return m_events->cell(row, column); }
    std::optional<EventRef> event(std::size_t row) const override { return m_events->event(row); }
    bool lacksPart(std::size_t row, std::size_t column) const override { return kt::lacksPart(*m_events, row, column); }
    RowKey keysOf(std::size_t column) const override { return m_events->keysOf(column); }

    RowTest matcherOf(std::string_view filter) const override {
        return [this, cellsMatch = m_events->matcherOf(filter), text = std::string(filter)](std::size_t row) {
            return cellsMatch(row) || containsIgnoringCase(detailOf(row), text);
        };
    }

    std::string detailOf(std::size_t row) const override {
        const EventRef ref = *event(row);
        if (m_trace->descriptor(ref.event).kind != EventKind::Allocation) return {};
        return originOfAllocation(*m_trace, m_attribution, ref);
    }

private:
    TracePtr m_trace;
    Attribution m_attribution;
    std::shared_ptr<const KeyedTable> m_events;
};

}  // namespace

TablePtr withAllocationOrigins(const TracePtr& trace, const TablePtr& events) {
    auto keyed = std::dynamic_pointer_cast<const KeyedTable>(events);
    if (!keyed || trace->eventCount(EventKind::Allocation) == 0) return events;
    return std::make_shared<EventsWithOrigins>(trace, std::move(keyed));
}

RowGroups eventGroups(const TracePtr& trace) {
    enum Group : std::size_t { Work, Calls, Tensors, Allocations };
    const auto groupOf = [trace](const Table& table, std::size_t row) -> std::optional<std::size_t> {
        const EventRef ref = *table.event(row);
        const Track& track = trace->track(ref.track);
        if (track.kind == TrackKind::Stream) return Work;
        if (track.kind == TrackKind::Api) return Calls;
        if (track.kind != TrackKind::Memory) return std::nullopt;
        const DescriptorView descriptor = trace->descriptor(ref.event);
        if (descriptor.kind != EventKind::Allocation || descriptor.name == tensorFailureName) return std::nullopt;
        return holdsOwnAllocations(track) ? Allocations : Tensors;
    };
    // A call's size may be that of a copy or of an allocation.
    return {{{QObject::tr("GPU work")},
             {QObject::tr("API calls"), {"bytes"}},
             {QObject::tr("tensors"), {"duration_ns"}},
             {QObject::tr("allocations"), {"duration_ns"}}},
            groupOf};
}

}  // namespace kt::gui
