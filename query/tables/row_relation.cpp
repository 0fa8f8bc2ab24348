#include "query/tables/row_relation.h"

#include <algorithm>
#include <mutex>

#include <fmt/format.h>

#include "model/base/parallel.h"

namespace kt::query {

std::vector<Field> ColumnRelation::fields() const {
    std::vector<Field> fields;
    fields.reserve(m_columns.size());
    for (const auto& [field, fill] : m_columns) fields.push_back(field);
    return fields;
}

Status ColumnRelation::choose(std::span<const std::string> names) {
    std::vector<std::string_view> known;
    known.reserve(m_columns.size());
    for (const auto& [field, fill] : m_columns) known.emplace_back(field.name);
    std::vector<std::pair<Field, Fill>> chosen;
    for (const std::string& name : names) {
        const auto found = std::ranges::find(known, name);
        if (found == known.end())
            return fail(fmt::format("there is no column '{}'; choose from {}", name, fmt::join(known, ", ")));
        if (std::ranges::count(names, name) > 1) return fail(fmt::format("the column '{}' is named twice", name));
        chosen.push_back(m_columns[found - known.begin()]);
    }
    m_columns = std::move(chosen);
    return {};
}

bool ColumnRelation::has(std::string_view name) const {
    return std::ranges::any_of(m_columns, [&](const auto& column) { return column.first.name == name; });
}

Status ColumnRelation::read(const WriteBatch& write, Progress& progress) const {
    std::mutex writing;
    const WriteBatch writeAlone = [&](std::size_t rows, std::span<ColumnBuffer> columns) {
        const std::scoped_lock lock(writing);
        return write(rows, columns);
    };
    std::vector<Status> outcomes(m_split.workers);
    forEachInParallel(outcomes.size(), [&](std::size_t worker) {
        Batcher batcher(*this, worker, writeAlone, progress);
        outcomes[worker] = batcher.finish(scanInto(batcher));
    });
    const auto failure = std::ranges::find(outcomes, false, &Status::has_value);
    return failure == outcomes.end() ? Status() : *failure;
}

ColumnRelation::Batcher::Batcher(const ColumnRelation& relation, std::size_t worker, const WriteBatch& write,
                                 Progress& progress)
    : m_relation(relation), m_worker(worker), m_write(write), m_scanning(progress, 0, 1) {
    Batch empty;
    for (const auto& [field, fill] : relation.m_columns) empty.buffers.emplace_back(field.type);
    m_batches.assign(relation.m_split.buckets, empty);
}

void ColumnRelation::Batcher::add(std::size_t bucket, const void* rows, std::size_t count) {
    // In the larger size, a column of 64-bit values fills a huge page.
    const std::size_t batchRows = std::size_t{1} << (m_batches.size() > 1 ? 15U : 18U);
    if (!m_written || count == 0) return;
    Batch& batch = m_batches[bucket];
    batch.rows += count;
    bool full = batch.rows >= batchRows;
    for (std::size_t index = 0; index < batch.buffers.size(); ++index) {
        ColumnBuffer& buffer = batch.buffers[index];
        m_relation.m_columns[index].second(rows, count, buffer);
        full = full || buffer.isFull();
    }
    if (full) flush(batch);
}

void ColumnRelation::Batcher::flush(Batch& batch) {
    m_written = m_relation.m_source.checked(Status()).and_then([&] { return m_write(batch.rows, batch.buffers); });
    if (!m_written) m_scanning.cancel();
    batch.rows = 0;
}

Status ColumnRelation::Batcher::finish(const Status& scanned) {
    for (Batch& batch : m_batches)
        if (scanned && m_written && batch.rows > 0) flush(batch);
    return m_written ? m_relation.m_source.checked(scanned) : m_written;
}

}  // namespace kt::query
