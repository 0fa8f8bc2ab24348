#pragma once

#include <QWidget>
#include <vector>

#include "gui/code/code_page.h"
#include "gui/common/job.h"
#include "gui/common/trace_context.h"

class QCheckBox;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace kt::gui {

class ElidedLabel;
class Placeholder;

/// The GPU time of the selected span by source line, by stack and by module.
class CodeView : public QWidget {
    Q_OBJECT

public:
    explicit CodeView(TraceContext* context, QWidget* parent = nullptr);

private:
    QWidget* makeTools();
    void refresh();
    void explain(const QString& title, const QString& reason);
    /// `kept` is what was chosen, in the new facts.
    void showFacts(const CodeFactsPtr& facts, const WorkIndexes& kept);
    void showRequested();
    void showPage();
    /// `source` is the page on which the user chose it, if any.
    void choose(const WorkIndexes& work, const CodePage* source);
    void chooseIdleLine(std::size_t line);
    void followSelectedEvent();
    void showOnTimeline();
    void showIdleOnTimeline();

    TraceContext* m_context;
    Job m_job;
    Job m_search;
    std::optional<std::pair<QString, QString>> m_requested;  ///< A line and a module, until the facts are there.
    CodeFactsPtr m_facts;
    WorkIndexes m_chosen;
    std::optional<std::size_t> m_idleLine;  ///< Chosen instead of any work.

    QWidget* m_tools = nullptr;
    QTabBar* m_tabs;
    QCheckBox* m_whole;
    ElidedLabel* m_status;
    QPushButton* m_show;
    QStackedWidget* m_stack;
    std::vector<CodePage*> m_pages;
    Placeholder* m_placeholder;
};

}  // namespace kt::gui
