#pragma once

#include <QString>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "gui/common/job.h"
#include "gui/tables/totals_bar.h"
#include "model/tables/column_totals.h"

namespace kt::gui {

class TableGrid;

/// For a table whose rows overlap, so that only those of one group add up. The first group that has rows is summed.
struct RowGroups {
    struct Group {
        QString name;                    ///< Such as "GPU work".
        std::set<std::string> unsummed;  ///< The keys of columns.
    };
    std::vector<Group> groups;
    /// Runs on another thread.
    std::function<std::optional<std::size_t>(const Table& table, std::size_t row)> groupOf;
};

/// The sums of a grid's columns, lined up under them: of the rows that pass the filter, or of those that are selected
/// where they are several. It hides where there is nothing to add up.
class TotalsRow : public TotalsBar {
    Q_OBJECT

public:
    explicit TotalsRow(TableGrid* grid);

    /// By key. For rows that overlap, such as nested ranges. Holds from the next `refresh` on.
    void setUnsummed(std::set<std::string> columns) { m_unsummed = std::move(columns); }
    /// Holds from the next `refresh` on, like `setUnsummed`.
    void setGroups(RowGroups groups) { m_groups = std::move(groups); }
    /// After the grid's rows, their selection or the choice of columns has changed.
    void refresh();
    /// Before the grid gets other rows.
    void clear();

protected:
    bool event(QEvent* event) override;

private:
    void showTotals(const ColumnTotals& totals, std::span<const RowGroups::Group> groups, std::size_t selectedRows);

    TableGrid* m_grid;
    std::set<std::string> m_unsummed;
    RowGroups m_groups;
    Job m_job;
};

}  // namespace kt::gui
