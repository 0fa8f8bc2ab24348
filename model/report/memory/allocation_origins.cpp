#include "model/report/memory/allocation_origins.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/analysis/naming.h"
#include "model/attribution/code_index.h"
#include "model/schema/api_role.h"
#include "model/tables/duration_sum.h"

namespace kt {
namespace {

class OriginTable final : public Table {
public:
    OriginTable(TracePtr trace, TablePtr allocations)
        : m_trace(std::move(trace)),
          m_attribution(*m_trace),
          m_rows(std::move(allocations)),
          m_columns(m_rows->columns().begin(), m_rows->columns().end()) {
        for (Column& column : m_columns) column.secondary = column.secondary || column.key == "name";
        m_columns.push_back({"origin", "Allocated", Unit::LongText});
    }

    std::span<const Column> columns() const override { return m_columns; }
    std::size_t rowCount() const override { return m_rows->rowCount(); }
    std::optional<EventRef> event(std::size_t row) const override { return m_rows->event(row); }
    Cell cell(std::size_t row, std::size_t column) const override {
        return column + 1 < m_columns.size() ? m_rows->cell(row, column)
                                             : textCell(originOfAllocation(*m_trace, m_attribution, *event(row)));
    }

private:
    TracePtr m_trace;
    Attribution m_attribution;
    TablePtr m_rows;
    std::vector<Column> m_columns;
};

}  // namespace

std::optional<EventRef> workAfterAllocation(const Trace& trace, const EventRef& allocation) {
    constexpr std::size_t mostCallsBetween = 8;  // Further allocations, and memsets that clear them.
    const std::optional<EventRef> call =
        allocation.event.correlation != 0 ? findLaunchCall(trace, allocation) : std::nullopt;
    if (!call) return std::nullopt;
    const Lane& calls = trace.lanes(call->track).front();
    const std::size_t first = calls.find({call->event.endNs, TimeSpan::all().endNs}).first;
    for (std::size_t position = first; position < std::min(calls.size(), first + mostCallsBetween); ++position) {
        const Event next = calls.at(position);
        const ApiRole role = apiRole(trace.descriptor(next).name);
        if (role == ApiRole::GraphLaunch || waitsForGpu(role)) break;
        if (!submitsWork(role) || role == ApiRole::Memset) continue;
        const std::vector<EventRef> work = findLaunchedWork(trace, {call->track, next});
        return work.empty() ? std::nullopt : std::optional(work.front());
    }
    return std::nullopt;
}

std::string rangeOfAllocation(const Trace& trace, const Attribution& attribution, const EventRef& allocation) {
    if (trace.eventCount(EventKind::Range) == 0) return {};
    const std::vector<EventRef> ranges = attribution.originOf(allocation).ranges;
    return ranges.empty() ? std::string() : withoutCounter(trace.descriptor(ranges.back().event).name);
}

std::string originOfAllocation(const Trace& trace, const Attribution& attribution, const EventRef& allocation) {
    const CodePlace place = placeOf(trace, attribution.originOf(allocation).context);
    std::string text;
    if (place.line != ContextId::None) {
        text = "at " + lineLabel(trace.frame(place.line));
    } else if (const auto work = workAfterAllocation(trace, allocation)) {
        text = "before " + briefName(trace.descriptor(work->event));
    }
    const auto add = [&text](std::string_view lead, std::string_view part) {
        if (!part.empty()) text.append(text.empty() ? "" : ", ").append(lead).append(part);
    };
    if (place.frameworkOperator != ContextId::None) add("by ", trace.frame(place.frameworkOperator).name);
    const std::string_view module = place.module != ContextId::None ? trace.frame(place.module).name : place.part;
    add("in ", module.empty() ? rangeOfAllocation(trace, attribution, allocation) : std::string(module));
    return text;
}

TablePtr withOrigins(TracePtr trace, TablePtr allocations) {
    return std::make_shared<OriginTable>(std::move(trace), std::move(allocations));
}

}  // namespace kt
