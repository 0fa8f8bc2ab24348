#pragma once

// The tables that Python, SQL and Parquet see. They hold no rows: each is made in batches while it is read, and only
// with the columns that were asked for.

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/progress.h"
#include "model/base/result.h"
#include "model/trace/trace.h"
#include "query/tables/column_buffer.h"

namespace kt::query {

/// A trace, and how to look at it.
struct Source {
    TracePtr trace;
    TimeSpan span = TimeSpan::all();
    std::string stepMarker;   ///< See `stepsOf`.
    bool inAnyOrder = false;  ///< Its reader is SQL, for which the order of a large table's rows may serve speed.

    /// `result`, unless events of a paged trace could not be read: whatever was made from them is wrong.
    template <class T>
    Result<T> checked(Result<T> result) const {
        if (const auto error = trace->readError()) return fail(*error);
        return result;
    }
};

struct Field {
    std::string name;
    ValueType type = ValueType::Integer;
    std::string_view meaning;
};

/// Takes each column's batch with `swapBatch`, or fails.
using WriteBatch = std::function<Status(std::size_t rows, std::span<ColumnBuffer> columns)>;

class Relation {
public:
    virtual ~Relation() = default;

    virtual std::vector<Field> fields() const = 0;
    /// Keeps only these fields, in this order.
    virtual Status choose(std::span<const std::string> names) = 0;
    /// Does the work that must come before the first row.
    virtual Status prepare(Progress& /*progress*/) { return {}; }
    /// After `prepare`, any number of threads may read.
    virtual Status read(const WriteBatch& write, Progress& progress) const = 0;
};

using RelationPtr = std::shared_ptr<const Relation>;

struct RelationSpec {
    std::string_view name;
    std::string_view meaning;
    std::unique_ptr<Relation> (*make)(const Source& source);  ///< Reads no events.
    bool hasRanks = true;
};

/// events, kernels, steps, collectives, memory and frames.
std::span<const RelationSpec> relationSpecs();
Result<const RelationSpec*> findRelation(std::string_view name);

/// One of those, ready to be read. Without `columns`, it has all.
Result<RelationPtr> openRelation(const Source& source, std::string_view name, std::span<const std::string> columns,
                                 Progress& progress);
/// The same for a report of `kerneltrail stats`.
Result<RelationPtr> openReport(const Source& source, std::string_view name, Progress& progress);
/// The fields that a report has without rows. A trace may add columns, or widen a type.
std::vector<Field> fieldsOfReport(std::string_view name);

// For `relationSpecs`.
std::unique_ptr<Relation> makeEvents(const Source& source);
std::unique_ptr<Relation> makeKernels(const Source& source);
std::unique_ptr<Relation> makeSteps(const Source& source);
std::unique_ptr<Relation> makeCollectives(const Source& source);
std::unique_ptr<Relation> makeMemory(const Source& source);
std::unique_ptr<Relation> makeFrames(const Source& source);

}  // namespace kt::query
