#include "gui/analysis/analysis_view.h"

#include <QCheckBox>
#include <QFile>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPushButton>
#include <QStackedWidget>
#include <memory>
#include <utility>

#include "gui/analysis/findings_page.h"
#include "gui/analysis/kernels_page.h"
#include "gui/analysis/run_analyser.h"
#include "gui/analysis/steps_page.h"
#include "gui/analysis/time_pages.h"
#include "gui/common/disposal.h"
#include "gui/common/event_limit.h"
#include "gui/common/job_bar.h"
#include "gui/common/placeholder.h"
#include "gui/common/refresher.h"
#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "model/report/analysis/analysis_output.h"
#include "model/report/analysis/step_tables.h"

namespace kt::gui {

namespace {

template <class Page>
AnalysisPage* makeStage(TraceContext* context) {
    return new Page(context);
}

}  // namespace

AnalysisView::AnalysisView(TraceContext* context, QWidget* parent)
    : QWidget(parent),
      m_context(context),
      m_runAnalyser(RunAnalyser::of(context)),
      m_summary(plainLabel()),
      m_stepMarker(new QLineEdit),
      m_highlightPath(new QCheckBox(tr("Highlight critical path"))),
      m_save(new QPushButton(icon("export"), tr("Save Report…"))),
      m_placeholder(new Placeholder),
      m_states(new QStackedWidget) {
    m_summary->setWordWrap(true);
    m_stepMarker->setAccessibleName(tr("Step marker"));
    m_stepMarker->setPlaceholderText(tr("Step marker"));
    m_stepMarker->setToolTip(
        tr("The range, mark or kernel with which each step begins. Leave it empty to have the steps found."));
    m_stepMarker->setMaximumWidth(fontMetrics().averageCharWidth() * 20);
    auto* header = new QHBoxLayout;
    header->setContentsMargins(8, 4, 8, 4);
    header->setSpacing(12);
    header->addWidget(m_summary, 1);
    for (Analyser* source : std::initializer_list<Analyser*>{m_runAnalyser, &m_spanAnalyser}) {
        auto* bar = new JobBar(source->job(), tr("Analysing"));
        header->addWidget(bar);
        connect(bar, &JobBar::cancelled, this, [this, source] {
            if (source == &analyser()) showProblem(tr("The analysis was cancelled"), {});
        });
        connect(source, &Analyser::finished, this, [this, source] {
            if (source == &analyser()) showResult();
        });
    }
    header->addWidget(m_stepMarker);
    header->addWidget(m_highlightPath);
    header->addWidget(m_save);
    m_states->addWidget(m_placeholder);
    m_states->addWidget(buildPages());
    setFocusProxy(m_states);
    QBoxLayout* layout = tightLayout(Qt::Vertical, this);
    layout->addLayout(header);
    layout->addWidget(m_states, 1);
    setAnalysis(nullptr);

    // Its events belong to the trace that is gone, so the old analysis must not outlast it even while hidden.
    connect(context, &TraceContext::traceReplaced, this, [this] {
        m_spanAnalyser.forget();
        m_stepMarker->clear();
        setAnalysis(nullptr);
    });
    connect(m_stepMarker, &QLineEdit::editingFinished, this, [this] {
        m_runAnalyser->setStepMarker(m_stepMarker->text().trimmed());
        refresh();
    });
    new Refresher(this, context, [this] { return analyser().job()->isRunning(); }, [this] { refresh(); });
    connect(m_highlightPath, &QCheckBox::clicked, this, &AnalysisView::highlightPath);
    connect(context, &TraceContext::highlightChanged, this, [this] {
        if (m_context->highlight() != m_path) m_path.reset();
        m_highlightPath->setChecked(m_path != nullptr);
    });
    connect(m_save, &QPushButton::clicked, this, [this] {
        askSavePath(this, tr("Save Report"), "analysis", {tr("HTML page (*.html)")},
                    [this](const QString& path) { saveReport(path); });
    });
}

QWidget* AnalysisView::buildPages() {
    auto* stages = new QListWidget;
    stages->setAccessibleName(tr("Stages of the analysis"));
    stages->setObjectName("stages");
    stages->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    auto* stack = new QStackedWidget;
    const std::vector<std::pair<QString, AnalysisPage* (*)(TraceContext*)>> makers{
        {tr("Findings"), makeStage<FindingsPage>}, {tr("Critical path"), makeStage<CriticalPathPage>},
        {tr("Idle GPU"), makeStage<IdlePage>},     {tr("Longest gaps"), makeStage<GapsPage>},
        {tr("Steps"), makeStage<StepsPage>},       {tr("Kernels that matter"), makeStage<KernelsPage>}};
    for (const auto& [title, make] : makers) stages->addItem(title);
    m_pages.resize(makers.size());
    // Making all at once would hold up the window.
    connect(stages, &QListWidget::currentRowChanged, stack, [this, stack, makers](int row) {
        if (!m_pages[row]) {
            stack->addWidget(m_pages[row] = makers[row].second(m_context));
            m_pages[row]->setAnalysis(m_analysis);
        }
        stack->setCurrentWidget(m_pages[row]);
    });
    stages->ensurePolished();
    stages->setFixedWidth(stages->sizeHintForColumn(0) + 12);
    stages->setCurrentRow(0);

    // A click beside the stages would leave none marked.
    connect(
        stages, &QListWidget::itemSelectionChanged, stages,
        [stages] {
            if (stages->selectedItems().isEmpty()) stages->currentItem()->setSelected(true);
        },
        Qt::QueuedConnection);

    auto* pages = new QWidget;
    pages->setFocusProxy(stages);
    QBoxLayout* row = tightLayout(Qt::Horizontal, pages);
    row->addWidget(stages);
    row->addWidget(stack, 1);
    return pages;
}

Analyser& AnalysisView::analyser() {
    return !m_context->selectedSpan() && m_runAnalyser->coversRun() ? *m_runAnalyser : m_spanAnalyser;
}

void AnalysisView::refresh() {
    m_placeholder->setButton({});
    if (!m_context->trace())
        return m_placeholder->setText(tr("Nothing to analyse"), tr("Open a trace, or record one."));
    if (const QString why = whyTooManyEvents(*m_context); !why.isEmpty()) {
        m_spanAnalyser.forget();
        setAnalysis(nullptr);
        return m_placeholder->setText(tooManyEventsTitle(), why);
    }
    m_placeholder->setText({}, tr("Analysing…"));
    if (&analyser() == m_runAnalyser) {
        m_spanAnalyser.forget();
        m_runAnalyser->refresh();
    } else {
        m_spanAnalyser.analyse(m_context->trace(), {.span = m_context->selectedSpan().value_or(TimeSpan::all()),
                                                    .stepMarker = m_runAnalyser->stepMarker()});
    }
    if (!analyser().job()->isRunning()) showResult();
}

void AnalysisView::showResult() {
    if (!analyser().analysis()) return showProblem(tr("The trace cannot be analysed"), analyser().problem());
    if (m_analysis != analyser().analysis()) setAnalysis(analyser().analysis());
}

void AnalysisView::setAnalysis(AnalysisPtr analysis) {
    dropInBackground(std::exchange(m_analysis, std::move(analysis)));
    m_pathJob.cancel();
    for (AnalysisPage* page : m_pages)
        if (page) page->setAnalysis(m_analysis);
    showPage(*m_states, m_analysis ? 1 : 0);
    m_save->setEnabled(m_analysis != nullptr);
    m_highlightPath->setEnabled(m_analysis && !m_analysis->path.rows.empty());
    m_summary->setText(
        !m_analysis
            ? QString()
            : (m_context->selectedSpan() ? tr("In the selection: ") : QString()) +
                  wrappable(toQString(stepCostSentence(*m_analysis) + " " + runSentence(*m_analysis)).trimmed()));
    if (m_highlightPath->isChecked()) highlightPath(m_analysis != nullptr);
}

void AnalysisView::showProblem(const QString& title, const QString& reason) {
    setAnalysis(nullptr);
    m_placeholder->setText(title, reason);
    m_placeholder->setButton(tr("Analyse Again"), [this] { refresh(); });
}

void AnalysisView::highlightPath(bool on) {
    if (!on) {
        m_pathJob.cancel();
        m_highlightPath->setChecked(false);
        if (std::exchange(m_path, nullptr)) m_context->setHighlight(nullptr);
        return;
    }
    m_pathJob.start([graph = m_analysis->graph](
                        Progress&) { return std::make_shared<const std::vector<EventRef>>(criticalEvents(*graph)); },
                    [this](TraceContext::Highlight events) {
                        m_path = std::move(events);
                        m_context->setHighlight(m_path);
                    });
}

void AnalysisView::saveReport(const QString& path) {
    if (!m_analysis) return;
    m_saveJob.start(
        [analysis = m_analysis, span = m_context->selectedSpan(), file = QFile::encodeName(path).toStdString()](
            Progress&) { return saveAnalysisHtml(*analysis, {}, file, {.span = span}); },
        [this](const Status& status) {
            if (status) return;
            auto* box = new QMessageBox(QMessageBox::Warning, tr("Save Report"), sentence(status.error().message),
                                        QMessageBox::Ok, this);
            box->setTextFormat(Qt::PlainText);
            box->setAttribute(Qt::WA_DeleteOnClose);
            box->open();
        });
}

}  // namespace kt::gui
