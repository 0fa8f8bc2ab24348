#include "model/report/reports.h"

#include <cmath>

#include <fmt/format.h>

#include "model/trace/trace_builder.h"
#include "query/tables/row_relation.h"

namespace kt::query {
namespace {

/// A report's cells say their own types, but all of an Arrow column have one: the narrowest that holds them.
ValueType typeOfColumn(const Table& table, std::size_t column, const Progress& progress) {
    const Unit unit = table.columns()[column].unit;
    if (isText(unit)) return ValueType::Text;
    const bool isRatio = unit == Unit::Percent || unit == Unit::BytesPerSecond || unit == Unit::FlopsPerSecond;
    ValueType type = isRatio || unit == Unit::Number ? ValueType::Real : ValueType::Integer;
    for (std::size_t row = 0; row < table.rowCount() && !progress.isCancelled(); ++row) {
        const Cell cell = table.cell(row, column);
        if (std::holds_alternative<std::string>(cell)) return ValueType::Text;
        if (std::holds_alternative<double>(cell)) type = ValueType::Real;
    }
    return type;
}

template <class Number>
std::optional<Number> numberOfCell(const Cell& cell) {
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) return static_cast<Number>(*integer);
    const auto* real = std::get_if<double>(&cell);
    return real != nullptr && std::isfinite(*real) ? std::optional(static_cast<Number>(*real)) : std::nullopt;
}

std::optional<std::string> textOfCell(const Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell)) return *text;
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) return fmt::to_string(*integer);
    const std::optional<double> real = numberOfCell<double>(cell);
    return real ? std::optional(fmt::to_string(*real)) : std::nullopt;
}

class ReportRelation final : public RowRelation<std::size_t> {
public:
    ReportRelation(const Source& source, TablePtr table, const Progress& progress)
        : RowRelation(source), m_table(std::move(table)) {
        for (std::size_t index = 0; index < m_table->columns().size(); ++index) {
            const Column& shown = m_table->columns()[index];
            const auto read = [this, index](auto valueOf) {
                return [this, index, valueOf](std::size_t row) { return valueOf(m_table->cell(row, index)); };
            };
            switch (typeOfColumn(*m_table, index, progress)) {
            case ValueType::Text: texts(shown.key, shown.title, read(textOfCell)); break;
            case ValueType::Real: real(shown.key, shown.title, read(numberOfCell<double>)); break;
            default: integer(shown.key, shown.title, read(numberOfCell<std::int64_t>));
            }
        }
    }

private:
    Status scan(Rows& rows, Progress& progress) const override {
        for (std::size_t row = 0; row < m_table->rowCount(); ++row) {
            if (progress.isCancelled()) return cancelled();
            rows.add(row);
        }
        return {};
    }

    TablePtr m_table;
};

}  // namespace

Result<RelationPtr> openReport(const Source& source, std::string_view name, Progress& progress) {
    const Result<TablePtr> table = makeReport(name, source.trace, source.span, progress);
    if (!table) return fail(table.error());
    const RelationPtr relation = std::make_shared<ReportRelation>(source, *table, progress);
    if (progress.isCancelled()) return cancelled();
    return source.checked<RelationPtr>(relation);
}

std::vector<Field> fieldsOfReport(std::string_view name) {
    Progress progress;
    const Result<RelationPtr> empty = openReport({TraceBuilder().snapshot()}, name, progress);
    std::vector<Field> fields = empty ? (*empty)->fields() : std::vector<Field>();
    for (Field& field : fields) field.meaning = {};  // The table owns it.
    return fields;
}

}  // namespace kt::query
