#pragma once

// An allocation has no name of its own. These tell one from the next by what it was for.

#include <optional>
#include <string>

#include "model/attribution/attribution.h"
#include "model/tables/table.h"

namespace kt {

/// The kernel or copy that the allocating thread launched next. A framework allocates an operator's result just before
/// it launches the operator, so this is a good guess at what a block holds where the trace has no stacks.
std::optional<EventRef> workAfterAllocation(const Trace& trace, const EventRef& allocation);

/// The innermost range around the call that allocated it, with "#" for a step's number. Empty for none.
std::string rangeOfAllocation(const Trace& trace, const Attribution& attribution, const EventRef& allocation);

/// "at train.py:41, in encoder.mlp", or else "before gemm, in forward". Empty where the trace does not say.
std::string originOfAllocation(const Trace& trace, const Attribution& attribution, const EventRef& allocation);

/// A table whose rows are allocations, with that as the column `origin`. A column `name` becomes secondary.
TablePtr withOrigins(TracePtr trace, TablePtr allocations);

}  // namespace kt
