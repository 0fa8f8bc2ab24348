#include "gui/cpu/cpu_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QStackedWidget>
#include <QTabBar>
#include <QTreeView>

#include "gui/common/event_limit.h"
#include "gui/common/job_bar.h"
#include "gui/common/placeholder.h"
#include "gui/common/refresher.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/cpu/flame_graph.h"
#include "gui/tables/totals_bar.h"
#include "model/base/units.h"
#include "model/trace/labels.h"

namespace kt::gui {
namespace {

QTreeView* makeTree(const QString& name) {
    auto* view = new QTreeView;
    view->setAccessibleName(name);
    auto* model = new CallTreeModel(view);
    view->setModel(model);
    view->setFrameShape(QFrame::NoFrame);
    view->setUniformRowHeights(true);
    view->setIndentation(12);
    view->header()->setStretchLastSection(false);
    view->header()->setDefaultSectionSize(84);
    view->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    TotalsBar* totals = TotalsBar::under(view);
    QObject::connect(model, &QAbstractItemModel::modelReset, totals, [=] { totals->setTotals(model->totals()); });
    return view;
}

/// With `openHeaviest`, opens the chain of calls that holds the most samples.
void showTree(QTreeView* view, CallTreePtr tree, bool openHeaviest) {
    auto* model = static_cast<CallTreeModel*>(view->model());
    model->setTree(std::move(tree));
    if (!openHeaviest) return;
    for (QModelIndex index = model->index(0, 0); index.isValid() && model->share(index) > 0.1;
         index = model->index(0, 0, index))
        view->expand(index);
}

/// Such as "ran 12.5%, asleep or waiting 87.5%".
QString activityText(const ThreadActivity& activity) {
    if (activity.aliveNs.value_or(0) <= 0)
        return CpuView::tr("%1 samples").arg(toQString(formatCount(activity.samples)));
    const double percent = 100 * static_cast<double>(*activity.runningNs) / static_cast<double>(*activity.aliveNs);
    return CpuView::tr("ran %1, asleep or waiting %2")
        .arg(toQString(formatPercent(percent)), toQString(formatPercent(100 - percent)));
}

}  // namespace

CpuView::CpuView(TraceContext* context, QWidget* parent)
    : QWidget(parent),
      m_context(context),
      m_threads(new QComboBox),
      m_tabs(new QTabBar),
      m_status(new ElidedLabel("muted")),
      m_pages(new QStackedWidget),
      m_flames(new FlameGraph),
      m_topDown(makeTree(tr("Top-down calls"))),
      m_bottomUp(makeTree(tr("Bottom-up calls"))),
      m_placeholder(new Placeholder) {
    QScrollArea* scroll = inScrollArea(m_flames);
    setFocusProxy(m_pages);
    for (QWidget* page :
         std::initializer_list<QWidget*>{scroll, m_topDown->parentWidget(), m_bottomUp->parentWidget(), m_placeholder})
        m_pages->addWidget(page);
    m_tools = makeTools();
    QBoxLayout* layout = tightLayout(Qt::Vertical, this);
    layout->addWidget(m_tools);
    layout->addWidget(m_pages, 1);
    showPage();

    connect(context, &TraceContext::traceReplaced, this, [this] { m_thread.reset(); });
    new Refresher(this, context, &m_job, [this] { refresh(); });
}

QWidget* CpuView::makeTools() {
    m_threads->setAccessibleName(tr("Thread"));
    m_threads->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_threads->setMinimumContentsLength(26);
    connect(m_threads, &QComboBox::activated, this, [this](int index) {
        m_thread = index == 0 ? std::nullopt : std::optional(m_listedThreads[index - 1]);
        refresh();
    });
    m_tabs->setAccessibleName(tr("CPU pages"));
    m_tabs->setDrawBase(false);
    m_tabs->setUsesScrollButtons(false);
    for (const QString& title : {tr("Flame graph"), tr("Top-down"), tr("Bottom-up")}) m_tabs->addTab(title);
    connect(m_tabs, &QTabBar::currentChanged, this, &CpuView::showPage);

    auto* tools = new QWidget;
    auto* row = new QHBoxLayout(tools);
    row->setContentsMargins(8, 2, 8, 2);
    row->addWidget(m_threads);
    row->addWidget(m_tabs);
    row->addWidget(m_status, 1);
    row->addWidget(new JobBar(&m_job, tr("Counting samples")));
    return tools;
}

void CpuView::refresh() {
    const TracePtr trace = m_context->trace();
    const bool sampled = trace && trace->eventCount(EventKind::CpuSample) + trace->eventCount(EventKind::ThreadRun) > 0;
    QString tooMany = whyTooManyEvents(*m_context, TrackKind::CpuSamples);
    if (tooMany.isEmpty()) tooMany = whyTooManyEvents(*m_context, TrackKind::ThreadRuns);
    m_tools->setVisible(sampled && tooMany.isEmpty());
    if (!sampled || !tooMany.isEmpty()) {
        m_job.cancel();
        m_hasSamples = false;
        m_placeholder->setText(sampled ? tooManyEventsTitle() : tr("No CPU samples"),
                               sampled ? tooMany : tr("Tick “CPU sampling” in Session Settings and run again."));
        return showPage();
    }
    m_job.start(
        [trace, span = m_context->selectedSpan().value_or(TimeSpan::all()), thread = m_thread](Progress& progress) {
            auto profile = cpuProfile(*trace, span, thread, progress);
            return profile ? std::make_shared<const Found>(Found{trace, std::move(*profile)}) : nullptr;
        },
        [this](const std::shared_ptr<const Found>& found) {
            if (found) showFound(found);
        });
}

void CpuView::showFound(const std::shared_ptr<const Found>& found) {
    const CallTreePtr topDown(found, &found->profile.topDown);
    m_flames->setTree(topDown);
    showTree(m_topDown, topDown, true);
    showTree(m_bottomUp, {found, &found->profile.bottomUp}, false);
    showThreads(*found);
    m_hasSamples = topDown->front().totalWeight > 0;
    m_placeholder->setText(tr("No samples here"),
                           tr("Only a running thread gives samples. In this span the threads were asleep or "
                              "waiting, or ran for less than one sampling period."));
    showPage();
}

void CpuView::showThreads(const Found& found) {
    m_threads->clear();
    m_listedThreads.clear();
    m_threads->addItem(tr("All threads"));
    const auto add = [&](ThreadKey thread, const QString& activity) {
        const QString label = toQString(threadLabel(*found.trace, thread.process, thread.tid)) + ": " + activity;
        m_threads->addItem(label);
        m_listedThreads.push_back(thread);
        if (thread == m_thread) m_threads->setCurrentIndex(m_threads->count() - 1);
    };
    for (const ThreadActivity& activity : found.profile.threads) add(activity.thread, activityText(activity));
    if (m_thread && m_threads->currentIndex() == 0) add(*m_thread, tr("not alive"));

    const QString samples = toQString(formatCount(found.profile.topDown.front().totalWeight));
    const auto& span = m_context->selectedSpan();
    QString status =
        span ? tr("%1 samples in the selected %2.").arg(samples, toQString(formatDuration(span->durationNs())))
             : tr("%1 samples.").arg(samples);
    if (m_threads->count() > 1) status += ' ' + m_threads->itemText(std::max(1, m_threads->currentIndex()));
    m_status->setText(status);
}

void CpuView::showPage() {
    gui::showPage(*m_pages, m_hasSamples ? m_tabs->currentIndex() : m_pages->indexOf(m_placeholder));
}

}  // namespace kt::gui
