#pragma once

// What the table of all events needs because its rows are of every kind.

#include "gui/tables/totals_row.h"
#include "model/trace/trace.h"

namespace kt::gui {

/// Shows and filters the allocations of an `eventTable` by where they were made. Its cells stay as they are.
TablePtr withAllocationOrigins(const TracePtr& trace, const TablePtr& events);

/// The kinds of event that add up among themselves.
RowGroups eventGroups(const TracePtr& trace);

}  // namespace kt::gui
