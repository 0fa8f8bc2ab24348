#include "gui/code/modules_page.h"

#include <algorithm>
#include <numeric>

#include "gui/common/palette.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/tables/totals_bar.h"
#include "model/analysis/naming.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

enum ModuleColumn { PathColumn, ClassColumn, PercentColumn, WholeColumn, ForwardColumn, BackwardColumn, ItselfColumn };

}  // namespace

ModulesPage::ModulesPage(Shape shape)
    : m_shape(shape),
      m_tree(makeTree(
          shape == Shape::Trees ? tr("Modules") : tr("Layers"),
          {tr("Module"), tr("Class"), tr("Share"), tr("With children"), tr("Forward"), tr("Backward"), tr("In itself")},
          {PercentColumn, WholeColumn, ForwardColumn, BackwardColumn, ItselfColumn}, PathColumn)),
      m_totals(TotalsBar::under(m_tree)) {
    m_tree->setRootIsDecorated(shape == Shape::Trees);
    m_tree->setColumnHidden(ItselfColumn, shape == Shape::Layers);
    if (shape == Shape::Layers) m_tree->headerItem()->setText(WholeColumn, tr("GPU time"));
    m_tree->setIndentation(14);
    m_tree->setColumnWidth(ClassColumn, 2 * m_tree->columnWidth(ClassColumn));
    tightLayout(Qt::Vertical, this)->addWidget(m_totals->parentWidget());
    setFocusProxy(m_tree);
    const auto choose = [this](const QTreeWidgetItem* item) {
        if (item) Q_EMIT chosen(m_facts->modules[item->data(0, Qt::UserRole).toUInt()].work);
    };
    connect(m_tree, &QTreeWidget::currentItemChanged, this, choose);
    connect(m_tree, &QTreeWidget::itemClicked, this, choose);  // It may be current already.
}

void ModulesPage::setFacts(const CodeFactsPtr& facts) {
    m_facts = facts;
    const std::vector<ModuleSum>& modules = facts->modules;
    const QSignalBlocker quiet(m_tree);
    m_tree->clear();
    m_items.assign(modules.size(), nullptr);
    // A parent has at least the time of its children, and comes before them, so it still does.
    std::vector<std::uint32_t> order(modules.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t row) { return modules[row].totalGpuNs; });
    std::vector<bool> leftOut(modules.size());
    for (const ModuleSum& sum : modules)
        if (m_shape == Shape::Layers && sum.parent && !sum.work.empty()) leftOut[*sum.parent] = true;
    const auto shareOf = [&](std::int64_t timeNs) {
        return static_cast<double>(timeNs) / static_cast<double>(std::max<std::int64_t>(facts->gpuNs, 1));
    };
    std::int64_t allNs = 0;
    std::int64_t allBackwardNs = 0;
    for (const std::uint32_t row : order) {
        const ModuleSum& sum = modules[row];
        if (sum.work.empty() || leftOut[row]) continue;
        QTreeWidgetItem* parent =
            sum.parent && m_items[*sum.parent] ? m_items[*sum.parent] : m_tree->invisibleRootItem();
        const double share = shareOf(sum.totalGpuNs);
        auto* item = m_items[row] = new QTreeWidgetItem(
            parent, {toQString(sum.name), toQString(sum.className), toQString(formatPercent(100 * share))});
        item->setData(0, Qt::UserRole, row);
        item->setTextAlignment(PercentColumn, Qt::AlignRight | Qt::AlignVCenter);
        const std::int64_t backwardNs = facts->moduleBackwardNs[row];
        if (!item->parent()) {
            allNs += sum.totalGpuNs;
            allBackwardNs += backwardNs;
        }
        setHeat(item, PercentColumn, share, seriesColor(0, palette()));
        setTime(item, WholeColumn, sum.totalGpuNs);
        setTime(item, ForwardColumn, sum.totalGpuNs - backwardNs);
        setTime(item, BackwardColumn, backwardNs);
        setTime(item, ItselfColumn, sum.gpuNs);
        item->setExpanded(share > 0.25);
    }
    const auto timeText = [](std::int64_t timeNs) { return toQString(formatDuration(timeNs)); };
    m_totals->setTotals({{PercentColumn, toQString(formatPercent(100 * shareOf(allNs)))},
                         {WholeColumn, timeText(allNs)},
                         {ForwardColumn, timeText(allNs - allBackwardNs)},
                         {BackwardColumn, timeText(allBackwardNs)},
                         {ItselfColumn, timeText(allNs)}});
}

bool ModulesPage::chooseByName(const QString& /*line*/, const QString& module) {
    const std::string wanted = module.toStdString();
    for (std::size_t row = 0; !wanted.empty() && row < m_items.size(); ++row) {
        // With several models, the model's name stands first.
        const std::string& name = m_facts->modules[row].name;
        const auto is = [&](const std::string& text) { return text == wanted || text.ends_with('.' + wanted); };
        if (!m_items[row] || !(is(name) || is(withoutCounter(name)))) continue;
        m_tree->setCurrentItem(nullptr);
        m_tree->setCurrentItem(m_items[row]);
        m_tree->scrollToItem(m_items[row], QAbstractItemView::PositionAtCenter);
        return true;
    }
    return false;
}

void ModulesPage::reveal(std::uint32_t work) {
    const QSignalBlocker quiet(m_tree);
    for (std::size_t row = m_items.size(); row-- > 0;)
        if (m_items[row] && std::ranges::binary_search(m_facts->modules[row].work, work))
            return m_tree->setCurrentItem(m_items[row]);
}

}  // namespace kt::gui
