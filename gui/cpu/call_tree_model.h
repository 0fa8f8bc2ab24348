#pragma once

#include <QAbstractItemModel>
#include <map>
#include <memory>

#include "model/analysis/cpu/cpu_profile.h"

namespace kt::gui {

/// A tree, which keeps alive the trace that its names are in.
using CallTreePtr = std::shared_ptr<const CallTree>;

/// Shows a `CallTree` without its root.
class CallTreeModel : public QAbstractItemModel {
    Q_OBJECT

public:
    using QAbstractItemModel::QAbstractItemModel;

    void setTree(CallTreePtr tree);

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

    /// By column, for the line under the tree.
    std::map<int, QString> totals() const;
    /// The share of all samples that an index holds, from 0 to 1.
    double share(const QModelIndex& index) const;

private:
    const CallNode& node(const QModelIndex& index) const { return (*m_tree)[index.isValid() ? index.internalId() : 0]; }

    CallTreePtr m_tree = std::make_shared<CallTree>(1);
};

}  // namespace kt::gui
