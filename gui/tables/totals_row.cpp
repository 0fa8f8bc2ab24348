#include "gui/tables/totals_row.h"

#include <QHeaderView>
#include <QHelpEvent>
#include <QToolTip>
#include <algorithm>
#include <utility>

#include "gui/tables/table_grid.h"
#include "model/base/units.h"

namespace kt::gui {

TotalsRow::TotalsRow(TableGrid* grid) : TotalsBar(grid, grid->horizontalHeader(), TableGrid::cellMargin), m_grid(grid) {
    setFixedHeight(grid->verticalHeader()->defaultSectionSize());
    hide();
}

void TotalsRow::clear() {
    m_job.cancel();
    setTotals({}, {});
}

void TotalsRow::refresh() {
    clear();
    const OrderedRows& shown = m_grid->tableModel().rows();
    std::vector<std::size_t> columns;
    for (int column = 0; column < m_grid->tableModel().columnCount() && shown.size() > 1; ++column) {
        const Column& spec = shown.table->columns()[column];
        if (!m_grid->isColumnHidden(column) && addsUp(spec) && !m_unsummed.contains(spec.key))
            columns.push_back(column);
    }
    setHidden(columns.empty());
    if (columns.empty()) return;

    const OrderedRows selected = m_grid->selectedRows();
    const bool ofSelection = selected.size() > 1 && selected.size() < shown.size();
    setTotals({}, tr("Total"), m_grid->tableModel().mainColumn());
    m_job.start(
        [rows = ofSelection ? selected : shown, columns, groupIn = m_groups.groupOf](Progress& progress) {
            GroupOfRow groupOf;
            if (groupIn) groupOf = [&](std::size_t row) { return groupIn(*rows.table, row); };
            return sumColumns(*rows.table, rows.order.get(), columns, groupOf, progress);
        },
        [this, count = ofSelection ? selected.size() : 0,
         groups = m_groups.groups](const Result<ColumnTotals>& totals) {
            if (totals) showTotals(*totals, groups, count);
        });
}

void TotalsRow::showTotals(const ColumnTotals& totals, std::span<const RowGroups::Group> groups,
                           std::size_t selectedRows) {
    const RowGroups::Group* group = totals.group && !groups.empty() ? &groups[*totals.group] : nullptr;
    QString title =
        selectedRows > 0 ? tr("Total of %1 selected").arg(toQString(formatCount(selectedRows))) : tr("Total");
    if (group) title = (selectedRows > 0 ? tr("Total of the selected %1") : tr("Total of %1")).arg(group->name);
    if (!totals.group) title = tr("No total: rows of these kinds do not add up");

    std::map<int, QString> sums;
    for (const ColumnTotal& total : totals.columns) {
        const Column& column = m_grid->tableModel().rows().table->columns()[total.column];
        if (group && group->unsummed.contains(column.key)) continue;
        // What a sum of changes leaves out may go either way.
        const bool isKnown =
            !std::holds_alternative<std::monostate>(total.sum) && !(total.isPartial && isChange(column));
        const QString sum = isKnown ? numberText(total.sum, column) : QString("–");
        sums[static_cast<int>(total.column)] = isKnown && total.isPartial ? atLeast(sum) : sum;
    }
    setTotals(sums, title, m_grid->tableModel().mainColumn());
    for (const auto& [column, sum] : sums) m_grid->makeRoomFor(column, widthOf(column));
}

bool TotalsRow::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return TotalsBar::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const bool isBound = text(m_grid->columnAt(help->x())).startsWith(atLeast({}));
    QToolTip::showText(help->globalPos(), isBound ? partlyUnknownText() : QString(), this);
    return true;
}

}  // namespace kt::gui
