#include "gui/tables/totals_bar.h"

#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QTreeView>
#include <algorithm>
#include <utility>

#include "gui/common/palette.h"
#include "gui/common/widgets.h"

namespace kt::gui {

TotalsBar* TotalsBar::under(QTreeView* tree) {
    constexpr int treeMargin = 3;
    auto* both = new QWidget;
    both->setFocusProxy(tree);
    auto* bar = new TotalsBar(tree, tree->header(), treeMargin);
    QBoxLayout* column = tightLayout(Qt::Vertical, both);
    column->addWidget(tree, 1);
    column->addWidget(bar);
    return bar;
}

TotalsBar::TotalsBar(QAbstractItemView* view, QHeaderView* header, int margin)
    : QWidget(view), m_header(header), m_margin(margin) {
    setAccessibleName(tr("Totals"));
    setFixedHeight(fontMetrics().height() + 8);
    const auto redraw = [this] { update(); };
    connect(header, &QHeaderView::sectionResized, this, redraw);
    connect(header, &QHeaderView::sectionMoved, this, redraw);
    connect(view->horizontalScrollBar(), &QScrollBar::valueChanged, this, redraw);
}

void TotalsBar::setTotals(std::map<int, QString> sums, const QString& title, int titleColumn) {
    m_sums = std::move(sums);
    m_title = title;
    m_titleColumn = titleColumn;
    std::erase_if(m_sums, [this](const auto& sum) { return m_header->isSectionHidden(sum.first); });
    QStringList spoken;
    for (const auto& [column, sum] : m_sums)
        spoken << m_header->model()->headerData(column, Qt::Horizontal).toString() + ' ' + sum;
    setAccessibleDescription(spoken.join(", "));
    update();
}

QString TotalsBar::text(int column) const {
    const auto found = m_sums.find(column);
    if (found != m_sums.end()) return found->second;
    return column == m_titleColumn ? m_title : QString();
}

QFont TotalsBar::strongFont() const {
    QFont strong = font();
    strong.setWeight(QFont::DemiBold);
    return strong;
}

int TotalsBar::widthOf(int column) const {
    return QFontMetrics(strongFont()).horizontalAdvance(text(column)) + m_margin + 2;
}

void TotalsBar::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().window());
    painter.fillRect(0, 0, width(), 1, gridColor(palette()));
    painter.setFont(strongFont());
    // The title may run on up to the next sum.
    QRect title(QPoint(m_header->sectionViewportPosition(m_titleColumn) + m_margin, 0), rect().bottomRight());
    for (const auto& [column, sum] : m_sums) {
        // A sum may use the margin on its left, since it is wider for being bold.
        const QRect room(m_header->sectionViewportPosition(column), 0, m_header->sectionSize(column) - m_margin,
                         height());
        painter.drawText(room, Qt::AlignVCenter | Qt::AlignRight, sum);
        if (room.right() > title.left()) title.setRight(std::min(title.right(), room.right() - widthOf(column)));
    }
    if (!m_sums.contains(m_titleColumn))
        painter.drawText(title, Qt::AlignVCenter,
                         painter.fontMetrics().elidedText(m_title, Qt::ElideRight, title.width()));
}

}  // namespace kt::gui
