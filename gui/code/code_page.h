#pragma once

#include <QTreeWidget>
#include <QWidget>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/analysis/code/code_profile.h"

namespace kt::gui {

/// All that the pages of the Code view show of one span.
struct CodeFacts {
    TracePtr trace;
    TimeSpan span;
    CodeIndex index;
    std::vector<ContextWork> work;
    std::int64_t gpuNs = 0;
    std::int64_t idleNs = 0;
    std::vector<LineSum> lines;
    std::vector<ModuleSum> modules;
    std::vector<std::int64_t> moduleBackwardNs;  ///< With their children.
    GpuTree topDown;
    GpuTree bottomUp;
};
using CodeFactsPtr = std::shared_ptr<const CodeFacts>;

/// One way to group the GPU's work. What is chosen on one page is revealed on the others.
class CodePage : public QWidget {
    Q_OBJECT

public:
    virtual void setFacts(const CodeFactsPtr& facts) = 0;
    /// Shows where one piece of `CodeFacts::work` belongs, and sends no signal.
    virtual void reveal(std::uint32_t work) = 0;
    /// Chooses a line, such as "train.py:41", or a module, as a click does. False where this page has neither.
    virtual bool chooseByName(const QString& /*line*/, const QString& /*module*/) { return false; }

Q_SIGNALS:
    void chosen(const kt::WorkIndexes& work);
    /// Follows `chosen` for one of `CodeFacts::lines` that launched nothing, but kept the GPU waiting.
    void idleLineChosen(std::size_t line);
    /// The user wants to see what is chosen on the timeline.
    void activated();

protected:
    /// `figures` are the columns that hold numbers, and `stretched` takes the spare width.
    QTreeWidget* makeTree(const QString& name, const QStringList& titles, const QList<int>& figures, int stretched);
};

/// Leaves a cell empty for no time.
void setTime(QTreeWidgetItem* item, int column, std::int64_t timeNs);
/// Tints a cell by its share, from 0 to 1.
void setHeat(QTreeWidgetItem* item, int column, double share, const QColor& color);

}  // namespace kt::gui
