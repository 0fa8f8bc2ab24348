#include "gui/charts/share_chart.h"

#include <QGridLayout>
#include <QHeaderView>
#include <numeric>

#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "model/base/units.h"

namespace kt::gui {

ShareChart::ShareChart(QWidget* parent)
    : QWidget(parent), m_ring(new Ring), m_legend(new QTreeWidget), m_total(plainLabel({}, "heading")) {
    m_ring->setAccessibleName(tr("Ring of time shares"));
    connect(m_ring, &Ring::clicked, m_legend,
            [this](int index) { m_legend->setCurrentItem(m_legend->topLevelItem(index)); });
    m_total->setAttribute(Qt::WA_TransparentForMouseEvents);

    m_legend->setAccessibleName(tr("Time shares"));
    m_legend->setColumnCount(2);
    m_legend->setHeaderHidden(true);
    m_legend->setRootIsDecorated(false);
    m_legend->setUniformRowHeights(true);
    m_legend->setTextElideMode(Qt::ElideMiddle);

    m_legend->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_legend->header()->setStretchLastSection(false);
    m_legend->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_legend->setColumnWidth(1, fontMetrics().horizontalAdvance("100.0%") + 14);
    connect(m_legend, &QTreeWidget::itemSelectionChanged, this,
            [this] { Q_EMIT chosen(m_legend->currentIndex().row()); });

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->addWidget(m_ring, 0, 0);
    grid->addWidget(m_total, 0, 0, Qt::AlignCenter);
    grid->addWidget(m_legend, 0, 1);
    grid->setRowStretch(0, 1);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 2);
    setFocusProxy(m_legend);
}

void ShareChart::setShares(const std::vector<TimeShare>& shares, const std::vector<QColor>& colors) {
    const QSignalBlocker blocker(m_legend);

    m_legend->clear();
    const auto sumFrom = [&](std::size_t first) {
        return std::accumulate(shares.begin() + static_cast<std::ptrdiff_t>(first), shares.end(), std::int64_t{0},
                               [](std::int64_t sum, const TimeShare& share) { return sum + share.totalNs; });
    };
    const std::int64_t totalNs = sumFrom(0);
    m_total->setText(toQString(formatDuration(totalNs)));
    const auto add = [&](const std::string& name, const std::string& label, std::int64_t timeNs, const QColor& color) {
        const double percent = 100 * static_cast<double>(timeNs) / static_cast<double>(totalNs);
        const QString tip = plainToolTip(toQString(formatDuration(timeNs) + "\n" + name));
        auto* item = new QTreeWidgetItem(m_legend, {toQString(label), toQString(formatPercent(percent))});
        item->setIcon(0, icon("stop", color));
        item->setToolTip(0, tip);
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        return Ring::Slice{totalNs > 0 ? percent / 100 : 0, color, tip};
    };
    std::vector<Ring::Slice> slices;
    for (std::size_t index = 0; index < std::min(shares.size(), mostListed); ++index)
        slices.push_back(add(shares[index].name, shares[index].label, shares[index].totalNs, colors[index]));
    if (shares.size() > mostListed) {
        const std::string more = formatCount(shares.size() - mostListed) + " more";
        slices.push_back(add(more, more, sumFrom(mostListed), palette().mid().color()));
    }
    m_ring->setSlices(std::move(slices));
}

void ShareChart::setCurrent(int index) {
    const QSignalBlocker blocker(m_legend);
    m_legend->setCurrentItem(m_legend->topLevelItem(index));
}

}  // namespace kt::gui
