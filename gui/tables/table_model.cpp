#include "gui/tables/table_model.h"

#include <algorithm>

#include "gui/common/text.h"
#include "gui/tables/call_result.h"
#include "gui/tables/moment_text.h"
#include "model/base/utf8.h"
#include "model/tables/column_totals.h"
#include "model/tables/table_writer.h"

namespace kt::gui {
namespace {

QVariant alignmentOf(Unit unit) {
    return static_cast<int>(Qt::AlignVCenter | (isText(unit) ? Qt::AlignLeft : Qt::AlignRight));
}

bool isIncrease(const Cell& cell, const Column& column) {
    const auto* whole = std::get_if<std::int64_t>(&cell);
    const auto* real = std::get_if<double>(&cell);
    return isChange(column) && ((whole && *whole > 0) || (real && *real > 0));
}

/// Without `labels`, names are whole.
QString displayText(const Cell& cell, const Column& column, NameLabels* labels, std::int64_t apartNs) {
    const Unit unit = column.unit;
    constexpr std::size_t widestCell = 600;  // Laying out more would only slow scrolling.
    if (std::holds_alternative<std::monostate>(cell)) return "–";
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
        if (unit == Unit::Timestamp) return toQString(momentText(*whole, apartNs));
        if (column.key == "result") return toQString(callResultText(static_cast<std::int32_t>(*whole)));
    }
    const auto* text = std::get_if<std::string>(&cell);
    if (!text) return numberText(cell, column);
    const std::string& shown = unit == Unit::Name && labels ? labels->labelOf(*text) : *text;
    return toQString(validUtf8(std::string_view(shown).substr(0, widestCell))).replace('\n', ' ');
}

QString toolTipText(const Cell& cell, Unit unit) {
    if (std::holds_alternative<std::monostate>(cell)) return TableModel::tr("Unknown: the trace does not say");
    if (const auto* text = std::get_if<std::string>(&cell)) return plainToolTip(toQString(validUtf8(*text)));
    const auto* exact = std::get_if<std::int64_t>(&cell);
    if (exact && unit == Unit::Timestamp) return toQString(formatCell(cell, unit));
    if (!exact || (unit != Unit::Nanoseconds && unit != Unit::Bytes)) return {};
    return toQString(formatCell(cell, Unit::Count)) + (unit == Unit::Bytes ? " bytes" : " ns");
}

/// From a few rows, since a table need not be in the order of time. 0 without such a column.
std::int64_t usualDistanceNs(const Table& table) {
    constexpr std::size_t samples = 8;
    const auto column = std::ranges::find(table.columns(), Unit::Timestamp, &Column::unit);
    if (column == table.columns().end() || table.rowCount() < 2) return 0;
    std::vector<std::int64_t> timesNs;
    for (std::size_t sample = 0; sample <= samples; ++sample) {
        const Cell cell = table.cell((table.rowCount() - 1) * sample / samples, column - table.columns().begin());
        if (const auto* timeNs = std::get_if<std::int64_t>(&cell)) timesNs.push_back(*timeNs);
    }
    if (timesNs.empty()) return 0;
    const auto [firstNs, lastNs] = std::ranges::minmax(timesNs);
    // Events come in bursts, so most lie closer than the mean.
    constexpr std::int64_t bunching = 10;
    return ((lastNs - firstNs) / static_cast<std::int64_t>(table.rowCount()) / bunching) + 1;
}

bool isPartialSum(const Table& table, std::size_t row, std::size_t column, const Cell& cell) {
    return !std::holds_alternative<std::monostate>(cell) && !isText(table.columns()[column].unit) &&
           lacksPart(table, row, column);
}

}  // namespace

bool isChange(const Column& column) {
    return column.key.starts_with("delta_");
}

QString numberText(const Cell& cell, const Column& column) {
    const QString number = toQString(formatCell(cell, column.unit));
    return isIncrease(cell, column) && number.front().isDigit() ? '+' + number : number;
}

QString atLeast(const QString& sum) {
    return "≥ " + sum;
}

QString partlyUnknownText() {
    return TableModel::tr("At least this much: the trace does not give the value for some of what it sums up");
}

bool isShare(const Column& column) {
    return column.unit == Unit::Percent && column.key != "delta_percent";
}

void TableModel::setRows(OrderedRows rows) {
    beginResetModel();
    if (rows.table != m_rows.table) m_apartNs = rows.table ? usualDistanceNs(*rows.table) : 0;
    m_rows = std::move(rows);
    m_first = 0;
    endResetModel();
}

void TableModel::setFirst(std::size_t first) {
    m_first = std::min(first, m_rows.size() - static_cast<std::size_t>(rowCount()));
    changeAll();
}

void TableModel::setFullNames(bool full) {
    m_fullNames = full;
    changeAll();
}

void TableModel::setLabels(NameLabels labels) {
    m_labels = std::move(labels);
    changeAll();
}

void TableModel::changeAll() {
    if (rowCount() > 0) Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
}

QString TableModel::nameDetail(std::size_t row, const Column& column) const {
    const auto* names = column.unit == Unit::Name ? dynamic_cast<const DetailedNames*>(m_rows.table.get()) : nullptr;
    const std::string detail = names ? names->detailOf(row) : std::string();
    return detail.empty() ? QString() : ' ' + toQString(validUtf8(detail));
}

int TableModel::mainColumn() const {
    if (!m_rows.table) return 0;
    const auto columns = m_rows.table->columns();
    auto found = std::ranges::find_if(columns, [](const Column& column) {
        return !column.secondary && (column.unit == Unit::Name || column.key == "name" || column.key == "message");
    });
    for (const char* key : {"title", "verdict", "origin"})
        if (found == columns.end()) found = std::ranges::find(columns, key, &Column::key);
    if (found == columns.end())
        found = std::ranges::find_if(
            columns, [](const Column& column) { return !column.secondary && column.unit == Unit::Text; });
    return found == columns.end() ? 0 : static_cast<int>(found - columns.begin());
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(std::min(m_rows.size(), windowRows));
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() || !m_rows.table ? 0 : static_cast<int>(m_rows.table->columns().size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const Table& table = *m_rows.table;
    const std::size_t row = m_rows.sourceRow(m_first + index.row());
    const Column& column = table.columns()[index.column()];
    switch (role) {
    case Qt::DisplayRole: {
        const Cell cell = table.cell(row, index.column());
        const QString text = displayText(cell, column, m_fullNames ? nullptr : &m_labels, m_apartNs);
        return isPartialSum(table, row, index.column(), cell) ? atLeast(text) : text + nameDetail(row, column);
    }
    case Qt::ToolTipRole: {
        const Cell cell = table.cell(row, index.column());
        if (const QString detail = nameDetail(row, column); !detail.isEmpty())
            return plainToolTip(toQString(formatCell(cell, column.unit)) + detail);
        return isPartialSum(table, row, index.column(), cell) ? partlyUnknownText() : toolTipText(cell, column.unit);
    }
    case Qt::TextAlignmentRole: return alignmentOf(column.unit);
    case Qt::DecorationRole: {
        const QColor color = m_rowColor && index.column() == mainColumn() ? m_rowColor(table, row) : QColor();
        return color.isValid() ? color : QVariant();
    }
    case shareRole: {
        if (!isShare(column)) return {};
        const Cell cell = table.cell(row, index.column());
        const auto* percent = std::get_if<double>(&cell);
        return percent && *percent >= 0 ? std::min(*percent / 100, 1.0) : QVariant();
    }
    default: return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
    const Column& column = m_rows.table->columns()[section];
    if (role == Qt::DisplayRole) return toQString(column.title);
    return role == Qt::TextAlignmentRole ? alignmentOf(column.unit) : QVariant();
}

}  // namespace kt::gui
