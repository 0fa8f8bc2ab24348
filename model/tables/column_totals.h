#pragma once

// The sums under a table.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/base/packed_indices.h"
#include "model/base/progress.h"
#include "model/base/result.h"
#include "model/tables/table.h"

namespace kt {

/// For a table that knows more than whether a cell is empty: a kernel has no size to miss, and a sum of sizes may miss
/// some.
class PartlyKnown {
public:
    virtual ~PartlyKnown() = default;
    /// Whether a cell, empty or not, leaves out an amount that the trace does not know.
    virtual bool lacksPart(std::size_t row, std::size_t column) const = 0;
};

/// For any other table, whether the cell is unknown.
bool lacksPart(const Table& table, std::size_t row, std::size_t column);

/// Whether a column holds amounts that add up over rows, as means, peaks, rates and inclusive times do not. A key means
/// the same in every table, so this goes by the key.
bool addsUp(const Column& column);

struct ColumnTotal {
    std::size_t column = 0;
    Cell sum;                ///< Unknown where no row has a value.
    bool isPartial = false;  ///< The true total may be greater.
};

/// For a table whose rows overlap, as a call does with its work: the group within which a row adds up, if any.
using GroupOfRow = std::function<std::optional<std::size_t>(std::size_t row)>;

struct ColumnTotals {
    std::optional<std::size_t> group;  ///< The one that was summed. None where no row is in any.
    std::vector<ColumnTotal> columns;
};

/// Over `rows`, or over all where that is null. With `groupOf`, only over those of the lowest group among them.
Result<ColumnTotals> sumColumns(const Table& table, const PackedIndices* rows, std::span<const std::size_t> columns,
                                const GroupOfRow& groupOf, Progress& progress);

}  // namespace kt
