#include "model/tables/column_totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "model/trace/event_totals.h"

namespace kt {
namespace {

void addCell(Cell& sum, const Cell& cell) {
    const auto* whole = std::get_if<std::int64_t>(&cell);
    const auto* real = std::get_if<double>(&cell);
    if (whole == nullptr && (real == nullptr || !std::isfinite(*real))) return;
    if (auto* wholeSum = std::get_if<std::int64_t>(&sum)) {
        if (whole != nullptr)
            *wholeSum = saturatingAdd(*wholeSum, *whole);
        else
            sum = static_cast<double>(*wholeSum) + *real;
    } else if (auto* realSum = std::get_if<double>(&sum)) {
        *realSum += whole != nullptr ? static_cast<double>(*whole) : *real;
    } else {
        sum = cell;
    }
}

}  // namespace

bool lacksPart(const Table& table, std::size_t row, std::size_t column) {
    const auto* partly = dynamic_cast<const PartlyKnown*>(&table);
    return partly != nullptr ? partly->lacksPart(row, column)
                             : std::holds_alternative<std::monostate>(table.cell(row, column));
}

bool addsUp(const Column& column) {
    // clang-format off
    constexpr auto keys = std::to_array<std::string_view>({
        "allocations", "calls", "count", "failures", "faults", "gaps", "last_count",
        "launches", "never_freed", "releases", "samples", "self_gpu_count", "self_samples", "unsized_count",
        "allocated_bytes", "backward_bytes", "bytes", "never_freed_bytes",
        "backward_ns", "communication_ns", "compute_ns", "copy_ns", "critical_ns", "duration_ns", "excess_ns",
        "forward_ns", "gpu_ns", "idle_ns", "non_compute_ns", "self_gpu_ns", "self_ns", "total_ns", "transfer_ns",
        "wait_ns", "after_ns", "before_ns", "delay_ns", "delta_ns",
        "critical_percent", "percent", "self_percent"});
    // clang-format on
    return !isText(column.unit) && std::ranges::find(keys, column.key) != keys.end();
}

Result<ColumnTotals> sumColumns(const Table& table, const PackedIndices* rows, std::span<const std::size_t> columns,
                                const GroupOfRow& groupOf, Progress& progress) {
    constexpr std::size_t rowsPerReport = 4096;
    ColumnTotals totals;

    // Sorted rows are visited in the table's own order, which reads each block of events once.
    std::vector<bool> isWanted(rows != nullptr && rows->size() < table.rowCount() ? table.rowCount() : 0);
    for (std::size_t place = 0; !isWanted.empty() && place < rows->size(); ++place) isWanted[(*rows)[place]] = true;

    const auto* partly = dynamic_cast<const PartlyKnown*>(&table);
    const std::size_t count = table.rowCount();
    for (std::size_t row = 0; row < count; ++row) {
        if (row % rowsPerReport == 0 && !progress.report(static_cast<double>(row) / static_cast<double>(count)))
            return cancelled();
        if (!isWanted.empty() && !isWanted[row]) continue;
        const std::optional<std::size_t> group = groupOf ? groupOf(row) : 0;
        if (!group || (totals.group && group > totals.group)) continue;
        if (group != totals.group) {
            totals = {group};
            for (const std::size_t column : columns) totals.columns.push_back({column});
        }
        for (ColumnTotal& total : totals.columns) {
            const Cell cell = table.cell(row, total.column);
            addCell(total.sum, cell);
            total.isPartial = total.isPartial || (partly != nullptr ? partly->lacksPart(row, total.column)
                                                                    : std::holds_alternative<std::monostate>(cell));
        }
    }
    return totals;
}

}  // namespace kt
