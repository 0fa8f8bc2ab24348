#include "gui/cpu/call_tree_model.h"

#include <algorithm>

#include "gui/common/text.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

enum TreeColumn { FunctionColumn, TotalShareColumn, TotalColumn, SelfShareColumn, SelfColumn, ColumnCount };

QVariant alignment(int column) {
    return QVariant::fromValue(Qt::AlignVCenter | (column == FunctionColumn ? Qt::AlignLeft : Qt::AlignRight));
}

}  // namespace

void CallTreeModel::setTree(CallTreePtr tree) {
    beginResetModel();
    m_tree = std::move(tree);
    endResetModel();
}

QModelIndex CallTreeModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, node(parent).children[row]) : QModelIndex();
}

QModelIndex CallTreeModel::parent(const QModelIndex& child) const {
    const std::uint32_t id = node(child).parent;
    if (id == 0) return {};
    const auto& siblings = (*m_tree)[(*m_tree)[id].parent].children;
    return createIndex(static_cast<int>(std::ranges::find(siblings, id) - siblings.begin()), 0, id);
}

int CallTreeModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(node(parent).children.size());
}

int CallTreeModel::columnCount(const QModelIndex& /*parent*/) const {
    return ColumnCount;
}

std::map<int, QString> CallTreeModel::totals() const {
    const QString whole = toQString(formatPercent(100));
    const QString samples = toQString(formatCount(m_tree->front().totalWeight));
    return {{TotalShareColumn, whole}, {TotalColumn, samples}, {SelfShareColumn, whole}, {SelfColumn, samples}};
}

double CallTreeModel::share(const QModelIndex& index) const {
    return static_cast<double>(node(index).totalWeight) / static_cast<double>(m_tree->front().totalWeight);
}

QVariant CallTreeModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const CallNode& own = node(index);
    if (role == Qt::TextAlignmentRole) return alignment(index.column());
    if (role == Qt::ToolTipRole) return plainToolTip(toQString(own.function));
    if (role != Qt::DisplayRole) return {};
    if (index.column() == FunctionColumn) return toQString(own.function);
    const std::uint64_t samples = index.column() <= TotalColumn ? own.totalWeight : own.selfWeight;
    if (samples == 0) return {};
    if (index.column() == TotalColumn || index.column() == SelfColumn) return toQString(formatCount(samples));
    return toQString(
        formatPercent(100 * static_cast<double>(samples) / static_cast<double>(m_tree->front().totalWeight)));
}

QVariant CallTreeModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) return {};
    if (role == Qt::TextAlignmentRole) return alignment(section);
    if (role != Qt::DisplayRole) return {};
    return QStringList{tr("Function"), tr("Total %"), tr("Total"), tr("Self %"), tr("Self")}.value(section);
}

}  // namespace kt::gui
