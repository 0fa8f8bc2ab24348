#pragma once

#include <QLabel>
#include <QString>
#include <QTreeWidget>
#include <QWidget>
#include <vector>

#include "gui/charts/chart_data.h"
#include "gui/charts/ring.h"

namespace kt::gui {

/// A ring of the largest shares of time. Its legend is a list, so that the keyboard reaches every name.
class ShareChart : public QWidget {
    Q_OBJECT

public:
    explicit ShareChart(QWidget* parent = nullptr);

    /// `colors` has one for each share.
    void setShares(const std::vector<TimeShare>& shares, const std::vector<QColor>& colors);
    /// Marks a share, or none for -1. Sends no signal.
    void setCurrent(int index);

    /// Those after this many are summed up as one.
    static constexpr std::size_t mostListed = 50;

Q_SIGNALS:
    void chosen(int index);

private:
    Ring* m_ring;
    QTreeWidget* m_legend;
    QLabel* m_total;
};

}  // namespace kt::gui
