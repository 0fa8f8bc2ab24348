#pragma once

#include <QString>
#include <QWidget>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "gui/common/job.h"
#include "gui/tables/table_grid.h"
#include "gui/tables/totals_row.h"
#include "model/tables/row_order.h"

class QBoxLayout;
class QLineEdit;
class QMenu;
class QStackedWidget;

namespace kt::gui {

class ElidedLabel;
class Placeholder;

/// Shows a `Table` of any length, and lets the user sort, filter, choose columns, copy and export. All that grows with
/// the number of rows runs off the GUI thread. Signals speak of rows of the table as it was given.
class TableView : public QWidget {
    Q_OBJECT

public:
    /// `name`, such as "Kernels", is read out by screen readers, and the choice of columns is remembered under it.
    explicit TableView(const QString& name, QWidget* parent = nullptr);

    /// Null for none. While the columns stay the same, so do the order, the filter and the place.
    void setTable(TablePtr table);
    /// What is on screen: the table, which lags behind `setTable` while it is sorted, and the order of its rows.
    const OrderedRows& rows() const { return m_grid->tableModel().rows(); }

    /// Why there are no rows, and how to get some.
    void setEmptyText(const QString& title, const QString& reason = {});
    /// Follows the number of rows, such as "in the selected 12 ms".
    void setScopeText(const QString& text);
    void setRowColor(TableModel::RowColor color);
    /// For the table that is set next.
    void setRowGroups(RowGroups groups) { m_groups = std::move(groups); }
    /// Goes into the row above the table.
    void addToolWidget(QWidget* widget);
    /// Hides that row; its commands stay in the context menu.
    void hideTools();
    /// For tables whose main column comes last so that a terminal can wrap it.
    void moveMainColumn(int place) { m_mainPlace = place; }
    /// For short, wide tables: a column that no row has a value for is hidden at first.
    void hideUnknownColumns() { m_hidesUnknown = true; }
    /// By key. The user's own choice of columns still holds.
    void setShownAtFirst(const std::vector<std::string>& columns, bool shown);
    /// The context menu of the rows.
    QMenu* menu() const { return m_menu; }

    /// Selects the row at the position that `find` gives, or none. `find` runs on another thread. Sends no signal.
    using Finder = std::function<std::optional<std::size_t>(const OrderedRows& rows, Progress& progress)>;
    void selectFound(Finder find);

    TableGrid* grid() const { return m_grid; }

Q_SIGNALS:
    /// By a click or the arrow keys.
    void rowChosen(std::size_t row);
    /// By a double click or Enter.
    void rowActivated(std::size_t row);
    /// Other rows are on screen, and none is selected.
    void rowsChanged();

private:
    void buildTools();
    void buildMenus();
    void fillColumnMenu(QMenu* menu);
    void fillSortMenu(QMenu* menu);
    void sortBy(std::optional<std::size_t> column, bool descending);
    void cycleSort(int column);
    void reorder(bool keepPlace);
    void showRows(OrderedRows rows, bool keepPlace);
    void showColumns();
    void showState();
    QString columnSetting(int column) const;
    void copySelection();
    void exportTo(const QString& path);

    QString m_name;
    TablePtr m_table;
    RowGroups m_groups;
    RowQuery m_query;
    RowQuery m_shownQuery;
    QString m_emptyTitle;
    QString m_emptyReason;
    QString m_scope;
    std::optional<int> m_mainPlace;
    bool m_hidesUnknown = false;
    std::map<std::string, bool> m_shownAtFirst;
    QMenu* m_menu = nullptr;

    TableGrid* m_grid;
    QWidget* m_tools;
    QBoxLayout* m_extraTools;
    QLineEdit* m_filter;
    ElidedLabel* m_status;
    Placeholder* m_placeholder;
    QStackedWidget* m_pages;
    Job m_orderJob;
    Job m_findJob;
    Job m_labelJob;
    Job m_writeJob;
};

}  // namespace kt::gui
