#pragma once

#include <QAbstractTableModel>
#include <QColor>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "gui/common/text.h"
#include "model/base/packed_indices.h"
#include "model/tables/name_labels.h"
#include "model/tables/table.h"

namespace kt::gui {

/// A table's rows in some order. Cheap to copy, and safe to read on any thread.
struct OrderedRows {
    TablePtr table;
    std::shared_ptr<const PackedIndices> order;  ///< Null for all rows as they are.

    std::size_t size() const { return order ? order->size() : (table ? table->rowCount() : 0); }
    std::size_t sourceRow(std::size_t position) const { return order ? (*order)[position] : position; }
};

/// Whether its values are parts of a whole, which a bar can show.
bool isShare(const Column& column);

/// Whether its values are differences, which are shown with their sign.
bool isChange(const Column& column);
QString numberText(const Cell& cell, const Column& column);

/// How a sum is shown where some of its parts are unknown, and what that means.
QString atLeast(const QString& sum);
QString partlyUnknownText();

/// A table that tells rows of one name apart on screen, while its cells stay as exports have them.
class DetailedNames {
public:
    virtual ~DetailedNames() = default;
    /// What follows the row's name. Empty for most.
    virtual std::string detailOf(std::size_t row) const = 0;
};

/// A window onto rows. Qt's views keep memory for each row of their model, so they never see more than this.
class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    static constexpr std::size_t windowRows = 8192;
    static constexpr int shareRole = Qt::UserRole;  ///< From 0 to 1, for a bar behind a percentage.

    using QAbstractTableModel::QAbstractTableModel;

    const OrderedRows& rows() const { return m_rows; }
    /// Moves the window back to the first row.
    void setRows(OrderedRows rows);

    /// The position of the window's first row.
    std::size_t first() const { return m_first; }
    void setFirst(std::size_t first);

    void setFullNames(bool full);
    void setLabels(NameLabels labels);
    /// Gives the colour of the chip before a row's name, or an invalid one.
    using RowColor = std::function<QColor(const Table& table, std::size_t sourceRow)>;
    void setRowColor(RowColor color) { m_rowColor = std::move(color); }
    /// The column that says most about a row: the first of names, else of text.
    int mainColumn() const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void changeAll();
    QString nameDetail(std::size_t row, const Column& column) const;

    OrderedRows m_rows;
    std::size_t m_first = 0;
    std::int64_t m_apartNs = 0;  ///< How close the rows' times lie to each other.
    bool m_fullNames = false;
    mutable NameLabels m_labels{listedName};
    RowColor m_rowColor;
};

}  // namespace kt::gui
