#include "gui/tables/table_view.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QSettings>
#include <QShortcut>
#include <QStackedWidget>
#include <algorithm>

#include "gui/common/job_bar.h"
#include "gui/common/placeholder.h"
#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "gui/tables/table_output.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

bool sameColumns(const TablePtr& a, const TablePtr& b) {
    return a && b && std::ranges::equal(a->columns(), b->columns(), {}, &Column::key, &Column::key);
}

bool hasValue(const Table& table, std::size_t column) {
    for (std::size_t row = 0; row < table.rowCount(); ++row)
        if (!std::holds_alternative<std::monostate>(table.cell(row, column))) return true;
    return false;
}

/// Amounts are most telling from the top; names, numbers and times from the start.
bool descendsFirst(Unit unit) {
    return !isText(unit) && unit != Unit::Id && unit != Unit::Timestamp;
}

}  // namespace

TableView::TableView(const QString& name, QWidget* parent)
    : QWidget(parent),
      m_name(name),
      m_emptyTitle(tr("Nothing to show")),
      m_grid(new TableGrid),
      m_tools(new QWidget),
      m_extraTools(new QHBoxLayout),
      m_filter(new QLineEdit),
      m_status(new ElidedLabel("muted")),
      m_placeholder(new Placeholder),
      m_pages(new QStackedWidget) {
    fillWithBase(this);
    setFocusProxy(m_pages);
    m_grid->setAccessibleName(tr("%1 table").arg(name));
    m_grid->rowBar()->setAccessibleName(tr("%1 rows").arg(name));
    auto* page = new QWidget;
    page->setFocusProxy(m_grid);
    QBoxLayout* cells = tightLayout(Qt::Horizontal);
    cells->addWidget(m_grid);
    cells->addWidget(m_grid->rowBar());
    QBoxLayout* rowsAndTotals = tightLayout(Qt::Vertical, page);
    rowsAndTotals->addLayout(cells, 1);
    rowsAndTotals->addWidget(m_grid->totals());
    m_pages->addWidget(page);
    m_pages->addWidget(m_placeholder);
    QBoxLayout* column = tightLayout(Qt::Vertical, this);
    column->addWidget(m_tools);
    column->addWidget(m_pages, 1);
    buildTools();
    buildMenus();

    // The view's own handler would select the whole column.
    disconnect(m_grid->horizontalHeader(), &QHeaderView::sectionPressed, m_grid, nullptr);
    connect(m_grid->horizontalHeader(), &QHeaderView::sectionClicked, this, &TableView::cycleSort);
    connect(m_grid, &TableGrid::rowChosen, this, [this](std::size_t row) {
        m_findJob.cancel();
        Q_EMIT rowChosen(row);
    });
    connect(m_grid, &TableGrid::rowActivated, this, &TableView::rowActivated);
    connect(m_grid, &TableGrid::copyRequested, this, &TableView::copySelection);
    showState();
}

void TableView::buildTools() {
    m_filter->setPlaceholderText(tr("Filter"));
    m_filter->setAccessibleName(tr("Filter %1").arg(m_name));
    m_filter->addAction(icon("search"), QLineEdit::LeadingPosition)->setText(tr("Filter"));
    m_filter->setMaximumWidth(230);
    m_filter->setAcceptDrops(false);  // Files are for the window.
    connect(m_filter, &QLineEdit::textChanged, this, [this](const QString& text) {
        m_query.filter = text.toStdString();
        reorder(false);
    });
    const auto bind = [](const QKeySequence& keys, QWidget* widget, auto action) {
        new QShortcut(keys, widget, widget, action, Qt::WidgetWithChildrenShortcut);
    };
    bind(QKeySequence::Find, this, [this] { m_filter->setFocus(); });
    bind(Qt::Key_Escape, m_filter, [this] { m_filter->clear(); });

    auto* sorting = new JobBar(&m_orderJob, tr("Sorting"));
    connect(sorting, &JobBar::cancelled, this, [this] {
        m_query = m_shownQuery;
        m_table = rows().table;
        const QSignalBlocker blocker(m_filter);
        m_filter->setText(toQString(m_query.filter));
        showState();
    });
    auto* row = new QHBoxLayout(m_tools);
    row->setContentsMargins(8, 6, 6, 2);
    row->setSpacing(6);
    row->addWidget(m_filter, 1);
    row->addSpacing(4);
    row->addWidget(m_status, 1);
    row->addWidget(sorting);
    row->addWidget(new JobBar(&m_writeJob, tr("Writing")));
    row->addLayout(m_extraTools);
}

void TableView::buildMenus() {
    const auto lazyMenu = [this](const QString& title, void (TableView::*fill)(QMenu*)) {
        auto* menu = new QMenu(title, this);
        connect(menu, &QMenu::aboutToShow, this, [this, menu, fill] {
            menu->clear();
            (this->*fill)(menu);
        });
        return menu;
    };
    const auto askExport = [this] {
        if (!rows().table) return;
        askSavePath(this, tr("Export Table"), m_name.toLower(), {"CSV (*.csv)", "JSON (*.json)", tr("Text (*.txt)")},
                    [this](const QString& path) { exportTo(path); });
    };
    QMenu* columns = lazyMenu(tr("C&olumns"), &TableView::fillColumnMenu);
    QMenu* menu = m_menu = new QMenu(this);
    menu->addAction(icon("copy"), tr("&Copy"), this, &TableView::copySelection);
    menu->addAction(icon("export"), tr("&Export Table…"), this, askExport);
    menu->addMenu(lazyMenu(tr("&Sort By"), &TableView::fillSortMenu));
    menu->addMenu(columns);
    QAction* fullNames = menu->addAction(tr("&Full Names"));
    fullNames->setCheckable(true);
    connect(fullNames, &QAction::toggled, &m_grid->tableModel(), &TableModel::setFullNames);
    const auto offer = [this](QWidget* widget, QWidget* origin, QMenu* offered) {
        widget->setContextMenuPolicy(Qt::CustomContextMenu);
        connect(widget, &QWidget::customContextMenuRequested, this,
                [origin, offered](const QPoint& point) { offered->popup(origin->mapToGlobal(point)); });
    };
    offer(m_grid, m_grid->viewport(), menu);
    offer(m_grid->horizontalHeader(), m_grid->horizontalHeader(), columns);

    QToolButton* choose = iconButton("columns", tr("Choose columns"));
    connect(choose, &QToolButton::clicked, this,
            [choose, columns] { columns->popup(choose->mapToGlobal(choose->rect().bottomLeft())); });
    QToolButton* save = iconButton("export", tr("Export table"));
    connect(save, &QToolButton::clicked, this, askExport);
    m_tools->layout()->addWidget(choose);
    m_tools->layout()->addWidget(save);
}

void TableView::fillColumnMenu(QMenu* menu) {
    const TableModel& model = m_grid->tableModel();
    for (int column = 0; column < model.columnCount(); ++column) {
        QAction* action = menu->addAction(withoutMnemonics(toQString(rows().table->columns()[column].title)));
        action->setCheckable(true);
        action->setChecked(!m_grid->isColumnHidden(column));
        action->setEnabled(column != model.mainColumn());
        connect(action, &QAction::triggered, this, [this, setting = columnSetting(column)](bool shown) {
            QSettings().setValue(setting, shown);
            showColumns();
        });
    }
}

void TableView::fillSortMenu(QMenu* menu) {
    for (int column = 0; column < m_grid->tableModel().columnCount(); ++column) {
        if (m_grid->isColumnHidden(column)) continue;
        QAction* action = menu->addAction(withoutMnemonics(toQString(rows().table->columns()[column].title)), this,
                                          [this, column] { cycleSort(column); });
        action->setCheckable(true);
        action->setChecked(m_query.sortColumn == static_cast<std::size_t>(column));
    }
}

QString TableView::columnSetting(int column) const {
    return QString("columns/%1/%2").arg(m_name, toQString(rows().table->columns()[column].key));
}

void TableView::setTable(TablePtr table) {
    if (table && m_table && !sameColumns(table, m_table)) m_query.sortColumn.reset();
    m_table = std::move(table);
    if (!m_table) m_query.sortColumn.reset();
    reorder(true);
}

void TableView::cycleSort(int column) {
    if (!sameColumns(m_table, rows().table)) return;
    const auto index = static_cast<std::size_t>(column);
    const bool first = descendsFirst(m_table->columns()[index].unit);
    if (m_query.sortColumn != index) return sortBy(index, first);
    m_query.descending == first ? sortBy(index, !first) : sortBy(std::nullopt, false);
}

void TableView::sortBy(std::optional<std::size_t> column, bool descending) {
    m_query.sortColumn = column;
    m_query.descending = descending;
    reorder(false);
}

void TableView::reorder(bool keepPlace) {
    m_orderJob.cancel();
    if (!m_table || (!m_query.sortColumn && m_query.filter.empty())) return showRows({m_table}, keepPlace);
    m_orderJob.start(
        [table = m_table, query = m_query](Progress& progress) {
            return orderRows(*table, query, progress).map([&](std::vector<std::uint32_t>&& order) {
                return OrderedRows{table, std::make_shared<const PackedIndices>(std::move(order))};
            });
        },
        [this, keepPlace](Result<OrderedRows> ordered) {
            if (!ordered) return m_status->setText(sentence(ordered.error().message));
            showRows(std::move(*ordered), keepPlace);
        });
}

void TableView::showRows(OrderedRows ordered, bool keepPlace) {
    m_findJob.cancel();
    const bool same = sameColumns(ordered.table, rows().table);
    const bool refit = !same || rows().size() == 0 || ordered.size() > 2 * rows().size();
    const QByteArray layout = m_grid->horizontalHeader()->saveState();
    if (!ordered.table) {
        m_labelJob.cancel();
    } else if (ordered.table != rows().table) {
        m_labelJob.start(
            [table = ordered.table](Progress& progress) { return NameLabels::of(*table, listedName, progress); },
            [this, refit](NameLabels labels) {
                m_grid->tableModel().setLabels(std::move(labels));
                if (refit) m_grid->fitColumns();
            });
    }
    m_shownQuery = m_query;
    m_grid->totals()->setGroups(m_groups);
    m_grid->setRows(std::move(ordered), keepPlace && same);
    if (same) m_grid->horizontalHeader()->restoreState(layout);
    if (QHeaderView* header = m_grid->horizontalHeader(); !same && m_mainPlace && header->count() > 0)
        header->moveSection(header->visualIndex(m_grid->tableModel().mainColumn()), *m_mainPlace);
    showState();
    refit || m_hidesUnknown ? showColumns() : m_grid->totals()->refresh();
    Q_EMIT rowsChanged();
}

void TableView::showColumns() {
    const QSettings settings;
    for (int column = 0; column < m_grid->tableModel().columnCount(); ++column) {
        const Column& spec = rows().table->columns()[column];
        const auto wish = m_shownAtFirst.find(spec.key);
        bool atFirst = wish == m_shownAtFirst.end() ? !spec.secondary : wish->second;
        if (m_hidesUnknown && column != m_grid->tableModel().mainColumn())
            atFirst = atFirst && hasValue(*rows().table, column);
        m_grid->setColumnHidden(column, !settings.value(columnSetting(column), atFirst).toBool());
    }
    m_grid->fitColumns();
    m_grid->totals()->refresh();
}

void TableView::showState() {
    const std::size_t all = rows().table ? rows().table->rowCount() : 0;
    const std::size_t shown = rows().size();
    if (all > 0) {
        m_placeholder->setText(tr("No row matches"), tr("Change or clear the filter to see more."));
    } else {
        m_placeholder->setText(m_emptyTitle, m_emptyReason);
    }
    showPage(*m_pages, shown > 0 ? 0 : 1);
    QString status = toQString(countOf(all, "row"));
    if (shown != all) status = tr("%1 of %2").arg(toQString(formatCount(shown)), status);
    m_status->setText(all > 0 ? (status + ' ' + m_scope).trimmed() : QString());

    QHeaderView* header = m_grid->horizontalHeader();
    header->setSortIndicatorShown(m_shownQuery.sortColumn.has_value());
    header->setSortIndicator(m_shownQuery.sortColumn ? static_cast<int>(*m_shownQuery.sortColumn) : -1,
                             m_shownQuery.descending ? Qt::DescendingOrder : Qt::AscendingOrder);
}

void TableView::setEmptyText(const QString& title, const QString& reason) {
    m_emptyTitle = title;
    m_emptyReason = reason;
    showState();
}

void TableView::setScopeText(const QString& text) {
    m_scope = text;
    showState();
}

void TableView::setRowColor(TableModel::RowColor color) {
    m_grid->tableModel().setRowColor(std::move(color));
}

void TableView::addToolWidget(QWidget* widget) {
    m_extraTools->addWidget(widget);
}

void TableView::setShownAtFirst(const std::vector<std::string>& columns, bool shown) {
    const std::map<std::string, bool> former = m_shownAtFirst;
    for (const std::string& key : columns) m_shownAtFirst[key] = shown;
    if (rows().table && m_shownAtFirst != former) showColumns();
}

void TableView::hideTools() {
    m_tools->hide();
}

void TableView::selectFound(Finder find) {
    if (!rows().table) return;
    m_findJob.start([ordered = rows(), find = std::move(find)](Progress& progress) { return find(ordered, progress); },
                    [this](std::optional<std::size_t> position) {
                        position ? m_grid->showPosition(*position) : m_grid->clearSelection();
                    });
}

void TableView::copySelection() {
    constexpr std::size_t mostCopied = 200'000;
    const OrderedRows chosen = m_grid->selectedRows();
    if (chosen.size() == 0) return;
    if (chosen.size() > mostCopied) return m_status->setText(tr("Too many rows to copy. Export the table instead."));
    std::vector<int> columns;
    const QHeaderView* header = m_grid->horizontalHeader();
    for (int place = 0; place < header->count(); ++place)
        if (!header->isSectionHidden(header->logicalIndex(place))) columns.push_back(header->logicalIndex(place));
    m_writeJob.start([chosen, columns](Progress& progress) { return rowsAsText(chosen, columns, progress); },
                     [this, count = chosen.size()](const Result<QString>& text) {
                         if (!text) return;
                         QApplication::clipboard()->setText(*text);
                         m_status->setText(tr("Copied %1").arg(toQString(countOf(count, "row"))));
                     });
}

void TableView::exportTo(const QString& path) {
    m_writeJob.start([ordered = rows(), path](Progress& progress) { return saveRows(ordered, path, progress); },
                     [this, path](const Status& saved) {
                         m_status->setText(saved ? tr("Saved %1").arg(path) : sentence(saved.error().message));
                     });
}

}  // namespace kt::gui
