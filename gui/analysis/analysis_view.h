#pragma once

#include <QWidget>
#include <vector>

#include "gui/analysis/analyser.h"
#include "gui/common/job.h"
#include "gui/common/trace_context.h"
#include "model/analysis/analysis.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QStackedWidget;

namespace kt::gui {

class AnalysisPage;
class Placeholder;
class RunAnalyser;

/// Leads from the whole run, or the selected span, to the kernels that matter and on to one kernel's page.
class AnalysisView : public QWidget {
    Q_OBJECT

public:
    explicit AnalysisView(TraceContext* context, QWidget* parent = nullptr);

private:
    QWidget* buildPages();
    /// That of the run where it has what is asked for, which the overview then shares.
    Analyser& analyser();
    void refresh();
    void showResult();
    void setAnalysis(AnalysisPtr analysis);
    void showProblem(const QString& title, const QString& reason);
    void highlightPath(bool on);
    void saveReport(const QString& path);

    TraceContext* m_context;
    RunAnalyser* m_runAnalyser;
    Analyser m_spanAnalyser{this};
    AnalysisPtr m_analysis;
    std::vector<AnalysisPage*> m_pages;  ///< Null until first shown.
    QLabel* m_summary;
    QLineEdit* m_stepMarker;
    QCheckBox* m_highlightPath;
    QPushButton* m_save;
    Placeholder* m_placeholder;
    QStackedWidget* m_states;
    TraceContext::Highlight m_path;  ///< While it is the one that is shown.
    Job m_pathJob;
    Job m_saveJob;
};

}  // namespace kt::gui
