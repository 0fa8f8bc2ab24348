#include "model/tables/table_writer.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include <fmt/format.h>

#include "model/base/csv_cell.h"
#include "model/base/names.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/tables/keyed_table.h"
#include "model/tables/name_labels.h"

namespace kt {
namespace {

std::string formatInteger(std::int64_t value, Unit unit) {
    switch (unit) {
    case Unit::Nanoseconds: return formatDuration(value);
    case Unit::Timestamp: return formatTimestamp(value);
    case Unit::BytesPerSecond: return formatThroughput(static_cast<double>(value));
    case Unit::Percent: return formatPercent(static_cast<double>(value));
    case Unit::Bytes: return value < 0 ? "-" + formatBytes(0 - static_cast<std::uint64_t>(value)) : formatBytes(value);
    case Unit::Count:
    case Unit::Number: return value < 0 ? "-" + formatCount(0 - static_cast<std::uint64_t>(value)) : formatCount(value);
    default: return fmt::to_string(value);
    }
}

/// A column of numbers holds an integer that is too long for a cell, such as a query's hash, as its digits.
bool isLongInteger(std::string_view text, Unit unit) {
    if (text.starts_with('-')) text.remove_prefix(1);
    return !isText(unit) && text.size() > std::numeric_limits<std::int64_t>::digits10 && text.front() != '0' &&
           text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// False where the cell holds no number.
bool appendNumber(std::string& out, const Cell& cell, Unit unit) {
    if (const auto* text = std::get_if<std::string>(&cell); text != nullptr && isLongInteger(*text, unit)) {
        out += *text;
        return true;
    }
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
        out += fmt::format_int(*integer).c_str();
        return true;
    }
    const double* number = std::get_if<double>(&cell);
    if (number == nullptr || !std::isfinite(*number)) return false;
    fmt::format_to(std::back_inserter(out), "{}", *number);
    return true;
}

void appendCsvHeader(std::string& out, const Table& table) {
    for (const Column& column : table.columns()) {
        csv::appendCell(out, printable(column.key));
        out += &column == &table.columns().back() ? '\n' : ',';
    }
}

void appendCsvRow(std::string& out, const Table& table, std::size_t row) {
    for (std::size_t column = 0; column < table.columns().size(); ++column) {
        const Cell cell = table.cell(row, column);
        const auto* text = std::get_if<std::string>(&cell);
        if (!appendNumber(out, cell, table.columns()[column].unit) && text != nullptr)
            csv::appendCell(out, printable(*text));
        out += column + 1 == table.columns().size() ? '\n' : ',';
    }
}

void appendJsonRow(std::string& out, const Table& table, std::size_t row) {
    out += row == 0 ? "\n  {" : ",\n  {";
    for (std::size_t column = 0; column < table.columns().size(); ++column) {
        if (column > 0) out += ", ";
        appendJsonString(out, table.columns()[column].key);
        out += ": ";
        const Cell cell = table.cell(row, column);
        if (appendNumber(out, cell, table.columns()[column].unit)) continue;
        if (const auto* text = std::get_if<std::string>(&cell))
            appendJsonString(out, *text);
        else
            out += "null";
    }
    out += '}';
}

/// Columns for a terminal. Names come last, where their length disturbs nothing.
class TerminalLayout {
public:
    TerminalLayout(const Table& table, const TableStyle& style, const Progress& progress)
        : m_table(table),
          m_wide(style.wide),
          m_labels(m_wide ? NameLabels(shortName) : NameLabels::of(table, shortName, progress, style.otherNames)) {
        for (std::size_t column = 0; column < table.columns().size(); ++column)
            if (m_wide || !table.columns()[column].secondary)
                m_shown.push_back({column, textWidth(table.columns()[column].title)});
        std::ranges::stable_partition(m_shown, [&](const Shown& it) {
            const Unit unit = table.columns()[it.column].unit;
            return unit != Unit::Name && unit != Unit::LongText;
        });

        // A long table is measured by a sample, so that its first rows appear at once.
        constexpr std::size_t measuredRows = 20'000;
        const auto measure = [&](std::size_t row) {
            for (Shown& shown : m_shown) {
                const std::size_t width = textWidth(textOf(row, shown.column));
                if (width <= longestNumber || isText(table.columns()[shown.column].unit))
                    shown.width = std::max(shown.width, width);
            }
        };
        for (std::size_t row = 0; row < table.rowCount(); row += 1 + (table.rowCount() / measuredRows)) measure(row);
        if (table.rowCount() > 0) measure(table.rowCount() - 1);
    }

    void appendHeader(std::string& out) {
        appendLine(out, [&](std::size_t column) { return printable(m_table.columns()[column].title); });
    }
    void appendRow(std::string& out, std::size_t row) {
        appendLine(out, [&](std::size_t column) { return textOf(row, column); });
    }

private:
    static constexpr std::size_t longestLabel = 90;

    struct Shown {
        std::size_t column = 0;
        std::size_t width = 0;
    };

    template <class TextOf>
    void appendLine(std::string& out, TextOf textOfColumn) {
        for (const Shown& shown : m_shown) {
            const std::string text = textOfColumn(shown.column);
            const std::size_t padding = shown.width - std::min(shown.width, textWidth(text));
            const bool left = isText(m_table.columns()[shown.column].unit);
            out.append(left ? 0 : padding, ' ').append(text);
            if (&shown != &m_shown.back()) out.append((left ? padding : 0) + 2, ' ');
        }
        out += '\n';
    }

    std::string textOf(std::size_t row, std::size_t column) {
        const Unit unit = m_table.columns()[column].unit;
        const std::string text = formatCell(m_table.cell(row, column), unit);
        if (unit == Unit::LongText && !m_wide) return elide(printable(text), longestLabel);
        return printable(unit == Unit::Name && !m_wide ? shortened(text) : text);
    }

    /// A long label is cut, unless another would be cut to the same.
    std::string shortened(const std::string& name) {
        std::string label = m_labels.labelOf(name);
        const std::string cut = elide(label, longestLabel);
        if (cut == label) return label;
        auto& meanings = m_meaningsOfCut[cut];
        meanings.insert(label);
        return meanings.size() > 1 ? label : cut;
    }

    const Table& m_table;
    bool m_wide;
    std::vector<Shown> m_shown;
    NameLabels m_labels;
    std::unordered_map<std::string, std::unordered_set<std::string>> m_meaningsOfCut;
};

}  // namespace

std::string formatCell(const Cell& cell, Unit unit) {
    if (const auto* text = std::get_if<std::string>(&cell)) return *text;
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) return formatInteger(*integer, unit);
    const double* number = std::get_if<double>(&cell);
    if (number == nullptr || !std::isfinite(*number)) return "-";
    if (unit == Unit::Percent) return formatPercent(*number);
    if (unit == Unit::BytesPerSecond) return formatThroughput(*number);
    if (unit == Unit::FlopsPerSecond) return formatFlops(*number);
    const bool whole = unit == Unit::Nanoseconds || unit == Unit::Timestamp || unit == Unit::Bytes;
    return whole && std::abs(*number) < 9e18 ? formatInteger(std::llround(*number), unit) : formatNumber(*number);
}

Status writeTable(const Table& table, const TableStyle& style, const WriteBytes& write, Progress& progress) {
    constexpr std::size_t bufferBytes = 1U << 16U;
    std::string out;
    std::optional<TerminalLayout> layout;
    switch (style.format) {
    case OutputFormat::Table: layout.emplace(table, style, progress).appendHeader(out); break;
    case OutputFormat::Csv: appendCsvHeader(out, table); break;
    case OutputFormat::Json: out += '['; break;
    }
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        switch (style.format) {
        case OutputFormat::Table: layout->appendRow(out, row); break;
        case OutputFormat::Csv: appendCsvRow(out, table, row); break;
        case OutputFormat::Json: appendJsonRow(out, table, row); break;
        }
        if (out.size() < bufferBytes) continue;
        if (!progress.report(static_cast<double>(row) / static_cast<double>(table.rowCount()))) return cancelled();
        if (Status status = write(out); !status) return status;
        out.clear();
    }
    if (style.format == OutputFormat::Json) out += table.rowCount() == 0 ? "]\n" : "\n]\n";
    return write(out);
}

std::string tableText(const Table& table, const TableStyle& style) {
    std::string text;
    Progress progress;
    const auto append = [&](std::string_view bytes) {
        text += bytes;
        return Status();
    };
    return writeTable(table, style, append, progress) ? text : std::string();
}

}  // namespace kt
