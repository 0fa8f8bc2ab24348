#pragma once

// What every table is built from: a scan that gives small rows, and for each column a function of such a row.

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "query/tables/relation.h"

namespace kt::query {

/// The part that does not depend on the type of the rows.
class ColumnRelation : public Relation {
public:
    std::vector<Field> fields() const final;
    Status choose(std::span<const std::string> names) final;
    Status read(const WriteBatch& write, Progress& progress) const final;

protected:
    /// Adds the values of `count` rows to a buffer.
    using Fill = std::function<void(const void* rows, std::size_t count, ColumnBuffer& buffer)>;

    /// How a scan is split. Each worker is a thread, and each of its buckets fills batches of its own.
    struct Split {
        std::size_t workers = 1;
        std::size_t buckets = 1;
    };

    /// Gathers one worker's runs of rows into batches. After an error it takes no more, and cancels `scanning()`.
    class Batcher {
    public:
        Batcher(const ColumnRelation& relation, std::size_t worker, const WriteBatch& write, Progress& progress);

        std::size_t worker() const { return m_worker; }
        Progress& scanning() { return m_scanning; }
        void add(std::size_t bucket, const void* rows, std::size_t count);
        Status finish(const Status& scanned);

    private:
        struct Batch {
            std::vector<ColumnBuffer> buffers;
            std::size_t rows = 0;
        };
        void flush(Batch& batch);

        const ColumnRelation& m_relation;
        std::size_t m_worker;
        const WriteBatch& m_write;
        Progress m_scanning;
        std::vector<Batch> m_batches;  ///< By bucket.
        Status m_written;
    };

    explicit ColumnRelation(Source source) : m_source(std::move(source)) {}

    virtual Status scanInto(Batcher& batcher) const = 0;
    const Split& split() const { return m_split; }
    void setSplit(Split split) { m_split = split; }

    const Source& source() const { return m_source; }
    const Trace& trace() const { return *m_source.trace; }
    bool has(std::string_view name) const;
    void addColumn(Field field, Fill fill) { m_columns.emplace_back(std::move(field), std::move(fill)); }

private:
    Source m_source;
    Split m_split;
    std::vector<std::pair<Field, Fill>> m_columns;
};

template <class Row>
class RowRelation : public ColumnRelation {
protected:
    /// Holds so few rows that they stay in the processor's cache while each column goes through them.
    class Rows {
    public:
        Rows(Batcher& batcher, std::size_t buckets) : m_batcher(batcher), m_runs(buckets) {
            for (Run& run : m_runs) m_ends.push_back(run.rows.data());
        }

        std::size_t worker() const { return m_batcher.worker(); }
        /// `write(row)` overwrites an old row's values.
        template <class Write>
        void fill(std::size_t bucket, const Write& write) {
            Row* row = m_ends[bucket]++;
            write(*row);
            if (row == &m_runs[bucket].rows.back()) [[unlikely]]
                pass(bucket);
        }
        void add(const Row& row, std::size_t bucket = 0) {
            fill(bucket, [&](Row& it) { it = row; });
        }
        void pass(std::size_t bucket) {
            Row* first = m_runs[bucket].rows.data();
            m_batcher.add(bucket, first, std::exchange(m_ends[bucket], first) - first);
        }

    private:
        struct alignas(64) Run {
            std::array<Row, ColumnBuffer::runRows> rows{};
        };
        Batcher& m_batcher;
        std::vector<Run> m_runs;
        std::vector<Row*> m_ends;  ///< Of what each run holds.
    };

    using ColumnRelation::ColumnRelation;

    virtual Status scan(Rows& rows, Progress& progress) const = 0;
    Status scanInto(Batcher& batcher) const final {
        Rows rows(batcher, split().buckets);
        Status scanned = scan(rows, batcher.scanning());
        for (std::size_t bucket = 0; bucket < split().buckets; ++bucket) rows.pass(bucket);
        return scanned;
    }

    /// `of(row)` gives an integer, or an optional one.
    template <class Value = std::int64_t, class Of>
    void integer(std::string name, std::string_view meaning, const Of& of) {
        column({std::move(name), integerType<Value>, meaning},
               [of](std::span<const Row> run, ColumnBuffer& buffer) { buffer.addNumbers<Value>(run, of); });
    }
    /// The same, but faster where it depends only on `keyOf(row)`, which seldom changes.
    template <class Value = std::int64_t, class KeyOf, class Of>
    void steadyInteger(std::string name, std::string_view meaning, const KeyOf& keyOf, const Of& of) {
        column({std::move(name), integerType<Value>, meaning},
               [keyOf, of](std::span<const Row> run, ColumnBuffer& buffer) {
                   buffer.addSteadyNumbers<Value>(run, keyOf, of);
               });
    }
    /// `of(row)` gives a `double`, or an optional one.
    template <class Of>
    void real(std::string name, std::string_view meaning, const Of& of) {
        column({std::move(name), ValueType::Real, meaning},
               [of](std::span<const Row> run, ColumnBuffer& buffer) { buffer.addNumbers<double>(run, of); });
    }
    /// `of(row)` gives a `bool`, or an optional one.
    template <class Of>
    void boolean(std::string name, std::string_view meaning, const Of& of) {
        column({std::move(name), ValueType::Boolean, meaning},
               [of](std::span<const Row> run, ColumnBuffer& buffer) { buffer.addBooleans(run, of); });
    }
    /// `of(row)` gives an optional string.
    template <class Of>
    void texts(std::string name, std::string_view meaning, const Of& of) {
        column({std::move(name), ValueType::Text, meaning},
               [of](std::span<const Row> run, ColumnBuffer& buffer) { buffer.addTexts(run, of); });
    }
    /// `keyOf(row)` gives an id or an enumerator, and `textOf(key)` its label.
    template <class KeyOf, class TextOf>
    void labels(std::string name, std::string_view meaning, KeyOf keyOf, TextOf textOf) {
        column(
            {std::move(name), ValueType::Label, meaning},
            [keyOf, textOf](std::span<const Row> run, ColumnBuffer& buffer) { buffer.addLabels(run, keyOf, textOf); });
    }

private:
    template <class Value>
    static constexpr ValueType integerType =
        std::is_same_v<Value, std::int64_t> ? ValueType::Integer : ValueType::SmallInteger;

    /// `add(run, buffer)` adds the values of some rows.
    template <class Add>
    void column(Field field, const Add& add) {
        addColumn(std::move(field), [add](const void* rows, std::size_t count, ColumnBuffer& buffer) {
            add(std::span(static_cast<const Row*>(rows), count), buffer);
        });
    }
};

}  // namespace kt::query
