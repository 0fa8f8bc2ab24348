#include "gui/tables/table_grid.h"

#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <algorithm>
#include <limits>

#include "gui/common/palette.h"
#include "gui/common/text.h"
#include "gui/tables/totals_row.h"
#include "model/tables/table_writer.h"

namespace kt::gui {
namespace {

constexpr int chipRoom = 18;
constexpr int shortestBar = 30;

class CellDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const QPalette& palette = option.palette;
        if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, palette.highlight());
        QRect room = option.rect.adjusted(TableGrid::cellMargin, 0, -TableGrid::cellMargin, 0);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        if (const QVariant chip = index.data(Qt::DecorationRole); chip.isValid()) {
            painter->setBrush(chip.value<QColor>());
            painter->drawRoundedRect(QRectF(room.left(), room.center().y() - 4, 10, 10), 3, 3);
            room.adjust(chipRoom, 0, 0, 0);
        }
        const int length = room.width() - option.fontMetrics.horizontalAdvance("100.0%") - 7;
        if (const QVariant share = index.data(TableModel::shareRole); share.isValid() && length >= shortestBar) {
            const QRectF bar(room.left(), room.center().y() - 2, length, 6);
            painter->setBrush(gridColor(palette));
            painter->drawRoundedRect(bar, 3, 3);
            painter->setBrush(seriesColor(0, palette));
            painter->drawRoundedRect(QRectF(bar.topLeft(), QSizeF(bar.width() * share.toDouble(), 6)), 3, 3);
        }
        painter->setPen(palette.text().color());
        // A name's label ends in what tells it from others.
        const Table& table = *qobject_cast<const TableModel*>(index.model())->rows().table;
        const Column& column = table.columns()[index.column()];
        const bool isName =
            column.unit == Unit::Name || column.key == "holder" || column.key == "place" || column.key == "detail";
        const auto mode = isName ? Qt::ElideMiddle : Qt::ElideRight;
        painter->drawText(room, index.data(Qt::TextAlignmentRole).toInt() | Qt::TextSingleLine,
                          option.fontMetrics.elidedText(index.data().toString(), mode, room.width() + 1));
        painter->restore();
    }
};

}  // namespace

TableGrid::TableGrid(QWidget* parent)
    : QTableView(parent), m_model(new TableModel(this)), m_rowBar(new QScrollBar(Qt::Vertical, this)) {
    setModel(m_model);
    setItemDelegate(new CellDelegate(this));
    setSelectionBehavior(SelectRows);
    setAlternatingRowColors(true);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollMode(ScrollPerItem);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSectionsMovable(true);
    m_totals = new TotalsRow(this);

    connect(m_rowBar, &QScrollBar::valueChanged, this, [this](int top) {
        if (!m_quiet) scrollToPosition(top);
    });
    // Queued, so that the window never slides while Qt holds the index of a row.
    connect(
        verticalScrollBar(), &QScrollBar::valueChanged, this,
        [this] { scrollToPosition(m_model->first() + verticalScrollBar()->value()); }, Qt::QueuedConnection);
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, [this] {
        if (!m_quiet && QGuiApplication::mouseButtons() != Qt::NoButton) m_needs.clear();
    });
    connect(this, &QTableView::activated, this, [this](const QModelIndex& index) {
        Q_EMIT rowActivated(m_model->rows().sourceRow(m_model->first() + index.row()));
    });
}

void TableGrid::setRows(OrderedRows rows, bool keepPlace) {
    const QScopedValueRollback quiet(m_quiet, true);
    const int top = keepPlace ? m_rowBar->value() : 0;
    const int left = horizontalScrollBar()->value();
    m_totals->clear();
    m_model->setRows(std::move(rows));
    m_severalSelected = false;
    doItemsLayout();
    updateRowBar();
    scrollToPosition(std::min(top, m_rowBar->maximum()));
    horizontalScrollBar()->setValue(left);
}

void TableGrid::fitColumns() {
    const QFontMetrics metrics = fontMetrics();
    const int rows = m_model->rowCount();
    const int sampled = std::min(rows, 40);
    m_needs.assign(m_model->columnCount(), {});
    for (int column = 0; column < m_model->columnCount(); ++column) {
        if (isColumnHidden(column)) continue;
        const Column& spec = m_model->rows().table->columns()[column];
        ColumnNeed& need = m_needs[column];
        need = {.title = metrics.horizontalAdvance(toQString(spec.title)) * 21 / 20 + 2 * cellMargin + 2,
                .isText = isText(spec.unit),
                .hasBar = isShare(spec),
                .isMain = column == m_model->mainColumn()};
        for (int sample = 0; sample < sampled; ++sample) {
            const int row = sample < sampled / 2 ? sample : (sample + 1) * rows / sampled - 1;
            const QString text = m_model->index(row, column).data().toString().left(need.isText ? 120 : longestNumber);
            need.text = std::max(need.text, metrics.horizontalAdvance(text));
        }
        // Rows that were not looked at may have wider digits, or one more.
        if (rows > sampled && !need.isText) need.text += metrics.horizontalAdvance("0");
        need.text += 2 * cellMargin + 2 + (need.isMain && need.isText ? chipRoom : 0);
        if (!need.isText) need.text = std::max(need.text, m_totals->widthOf(column));
    }
    shareWidth();
}

void TableGrid::makeRoomFor(int column, int width) {
    if (column >= std::ssize(m_needs) || m_needs[column].text >= width) return;
    m_needs[column].text = width;
    shareWidth();
}

void TableGrid::shareWidth() {
    if (std::ssize(m_needs) != m_model->columnCount()) return;
    const QScopedValueRollback quiet(m_quiet, true);
    std::vector<int> shown;
    std::vector<ColumnNeed> needs;
    for (int column = 0; column < m_model->columnCount(); ++column) {
        if (isColumnHidden(column)) continue;
        shown.push_back(column);
        needs.push_back(m_needs[column]);
    }
    const std::vector<int> widths = columnWidths(needs, viewport()->width());
    for (std::size_t place = 0; place < shown.size(); ++place) setColumnWidth(shown[place], widths[place]);
}

int TableGrid::heightForRows(int rows) const {
    return horizontalHeader()->sizeHint().height() +
           (rows + (m_totals->isHidden() ? 0 : 1)) * verticalHeader()->defaultSectionSize();
}

int TableGrid::visibleRows() const {
    return std::max(1, viewport()->height() / verticalHeader()->defaultSectionSize());
}

void TableGrid::updateRowBar() {
    const QScopedValueRollback quiet(m_quiet, true);
    const auto rows = static_cast<int>(std::min<std::size_t>(m_model->rows().size(), std::numeric_limits<int>::max()));
    m_rowBar->setRange(0, std::max(0, rows - visibleRows()));
    m_rowBar->setPageStep(visibleRows());
    m_rowBar->setVisible(m_rowBar->maximum() > 0);
}

void TableGrid::scrollToPosition(std::size_t top) {
    constexpr std::size_t margin = TableModel::windowRows / 8;
    constexpr std::size_t half = TableModel::windowRows / 2;
    const QScopedValueRollback quiet(m_quiet, true);
    const std::size_t first = m_model->first();
    if (top < first + margin || top + margin > first + TableModel::windowRows) slideWindow(top > half ? top - half : 0);
    verticalScrollBar()->setValue(static_cast<int>(top - m_model->first()));
    m_rowBar->setValue(static_cast<int>(top));
}

void TableGrid::slideWindow(std::size_t first) {
    first = std::min(first, m_model->rows().size() - m_model->rowCount());
    const auto shift = static_cast<int>(static_cast<std::int64_t>(m_model->first()) - static_cast<std::int64_t>(first));
    if (shift == 0) return;
    const bool all = allSelected();
    m_model->setFirst(first);
    QItemSelection moved;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        const int top = std::max(range.top() + shift, 0);
        const int bottom = std::min(range.bottom() + shift, m_model->rowCount() - 1);
        if (top <= bottom) moved.select(m_model->index(top, range.left()), m_model->index(bottom, range.right()));
    }
    const QModelIndex current = currentIndex();
    selectionModel()->setCurrentIndex(current.sibling(current.row() + shift, current.column()), {});
    if (!all) selectionModel()->select(moved, QItemSelectionModel::ClearAndSelect);
}

std::optional<std::size_t> TableGrid::currentPosition() const {
    if (!currentIndex().isValid() || !selectionModel()->hasSelection()) return std::nullopt;
    return m_model->first() + currentIndex().row();
}

void TableGrid::showPosition(std::size_t position) {
    const QScopedValueRollback quiet(m_quiet, true);
    const auto top = static_cast<std::size_t>(m_rowBar->value());
    const auto shown = static_cast<std::size_t>(visibleRows());
    if (position < top || position >= top + shown)
        scrollToPosition(std::min<std::size_t>(position - std::min(position, shown / 2), m_rowBar->maximum()));
    const QModelIndex index = m_model->index(static_cast<int>(position - m_model->first()), m_model->mainColumn());
    selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

bool TableGrid::allSelected() const {
    return std::ranges::any_of(selectionModel()->selection(),
                               [this](const auto& range) { return range.height() == m_model->rowCount(); });
}

OrderedRows TableGrid::selectedRows() const {
    const OrderedRows& rows = m_model->rows();
    if (allSelected()) return rows;
    std::vector<std::size_t> positions;
    for (const QItemSelectionRange& range : selectionModel()->selection())
        for (int row = range.top(); row <= range.bottom(); ++row) positions.push_back(m_model->first() + row);
    std::ranges::sort(positions);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
    std::vector<std::uint32_t> order;
    order.reserve(positions.size());
    for (const std::size_t position : positions) order.push_back(static_cast<std::uint32_t>(rows.sourceRow(position)));
    return {rows.table, std::make_shared<const PackedIndices>(std::move(order))};
}

void TableGrid::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    if (m_quiet) return viewport()->update();  // The base class would scroll to it.
    QTableView::currentChanged(current, previous);
}

void TableGrid::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
    QTableView::selectionChanged(selected, deselected);
    const QItemSelection& all = selectionModel()->selection();
    const bool several = std::ranges::any_of(
        all, [&](const QItemSelectionRange& range) { return range.height() > 1 || range.top() != all.front().top(); });
    if (std::exchange(m_severalSelected, several) || several) m_totals->refresh();
    if (m_quiet || selected.isEmpty()) return;
    // Later, because the keyboard selects a row before it makes it current.
    QMetaObject::invokeMethod(
        this,
        [this] {
            if (const auto position = currentPosition()) Q_EMIT rowChosen(m_model->rows().sourceRow(*position));
        },
        Qt::QueuedConnection);
}

void TableGrid::keyPressEvent(QKeyEvent* event) {
    const OrderedRows& rows = m_model->rows();
    const int key = event->key();
    // With no selection, Qt would step over the row that is current.
    const bool starts = (key == Qt::Key_Down || key == Qt::Key_Up) && !currentPosition();
    if (event->matches(QKeySequence::Copy)) {
        Q_EMIT copyRequested();
    } else if ((starts || key == Qt::Key_End || key == Qt::Key_Home) && rows.size() > 0) {
        const std::size_t position = starts ? m_rowBar->value() : (key == Qt::Key_End ? rows.size() - 1 : 0);
        showPosition(position);
        Q_EMIT rowChosen(rows.sourceRow(position));
    } else {
        QTableView::keyPressEvent(event);
    }
}

void TableGrid::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    updateRowBar();
    shareWidth();
}

void TableGrid::focusInEvent(QFocusEvent* event) {
    // Qt would make the window's first row current, and so change the shared selection.
    if (!currentIndex().isValid()) {
        const QScopedValueRollback quiet(m_quiet, true);
        selectionModel()->setCurrentIndex(m_model->index(verticalScrollBar()->value(), m_model->mainColumn()), {});
    }
    QTableView::focusInEvent(event);
}

}  // namespace kt::gui
