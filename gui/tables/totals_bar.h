#pragma once

#include <QString>
#include <QWidget>
#include <map>

class QAbstractItemView;
class QHeaderView;
class QTreeView;

namespace kt::gui {

/// A line of sums that stays lined up under the columns of a table or a tree.
class TotalsBar : public QWidget {
    Q_OBJECT

public:
    /// For a tree, which it joins in a new parent. That takes the tree's place in a layout.
    static TotalsBar* under(QTreeView* tree);

    /// The sums are by column.
    void setTotals(std::map<int, QString> sums, const QString& title = tr("Total"), int titleColumn = 0);
    /// What is shown under a column.
    QString text(int column) const;
    /// The width that its column needs for it.
    int widthOf(int column) const;

protected:
    /// `margin` is that of the view's cells.
    TotalsBar(QAbstractItemView* view, QHeaderView* header, int margin);

    void paintEvent(QPaintEvent* event) override;

private:
    QFont strongFont() const;

    QHeaderView* m_header;
    int m_margin;
    std::map<int, QString> m_sums;
    QString m_title;
    int m_titleColumn = 0;
};

}  // namespace kt::gui
