#include "gui/live/live_view.h"

#include <QGridLayout>
#include <QHeaderView>

#include "gui/common/placeholder.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/live/history_chart.h"
#include "gui/tables/totals_bar.h"
#include "model/base/duration.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

enum LiveColumn : int { KernelName, KernelShareOfTime, KernelMean, KernelRate };

}  // namespace

LiveView::LiveView(SessionDocument* document, QWidget* parent)
    : QStackedWidget(parent),
      m_document(document),
      m_placeholder(new Placeholder),
      m_state(new ElidedLabel("muted")),
      m_keep(new QPushButton),
      m_openKept(new QPushButton(tr("Open the Kept Run"))),
      m_stepTime(new ElidedLabel("heading")),
      m_busyShare(new ElidedLabel("heading")),
      m_stepChart(new HistoryChart(HistoryChart::Figure::StepTime)),
      m_busyChart(new HistoryChart(HistoryChart::Figure::BusyShare)),
      m_kernels(new QTreeWidget),
      m_totals(TotalsBar::under(m_kernels)) {
    m_placeholder->setText(tr("Watch a program for hours"),
                           tr("This runs the program and shows its step time, how busy the GPU is and its top kernels. "
                              "Only the last seconds are held, and one click keeps them as a run."));
    addWidget(m_placeholder);
    addWidget(buildFigures());

    connect(m_keep, &QPushButton::clicked, this, [this] { m_document->recording()->takeSnapshot(); });
    connect(m_openKept, &QPushButton::clicked, this, [this] {
        if (const SessionRun* run = latestKeptRun()) Q_EMIT m_document->openRequested(run->files);
    });
    connect(document, &SessionDocument::stateChanged, this, &LiveView::showState);
    connect(document, &SessionDocument::edited, this, &LiveView::showState);
    connect(document->live(), &LiveWatch::changed, this, &LiveView::showFigures);
    showFigures();
}

QWidget* LiveView::buildFigures() {
    m_keep->setProperty("primary", true);
    m_kernels->setAccessibleName(tr("Top kernels"));
    m_kernels->setHeaderLabels({tr("Top kernels"), tr("Share"), tr("Mean"), tr("Per second")});
    m_kernels->setRootIsDecorated(false);
    m_kernels->setAlternatingRowColors(true);
    m_kernels->header()->setStretchLastSection(false);
    for (const auto& [column, widest] :
         {std::pair(KernelShareOfTime, "100.0%"), {KernelMean, "000.0 ms"}, {KernelRate, "Per second"}}) {
        m_kernels->setColumnWidth(column, fontMetrics().horizontalAdvance(widest) + 24);
        m_kernels->headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
    m_kernels->header()->setSectionResizeMode(KernelName, QHeaderView::Stretch);

    auto* top = new QHBoxLayout;
    top->setSpacing(8);
    top->addWidget(m_keep);
    top->addWidget(m_openKept);
    top->addWidget(m_state, 1);
    auto* page = new QWidget;
    fillWithBase(page);
    page->setFocusProxy(m_kernels);
    auto* grid = new QGridLayout(page);
    grid->setContentsMargins(10, 6, 8, 6);
    grid->setHorizontalSpacing(16);
    grid->addLayout(top, 0, 0, 1, 3);
    grid->addWidget(m_stepTime, 1, 0);
    grid->addWidget(m_stepChart, 2, 0);
    grid->addWidget(m_busyShare, 1, 1);
    grid->addWidget(m_busyChart, 2, 1);
    grid->addWidget(m_totals->parentWidget(), 1, 2, 2, 1);
    for (QWidget* part : std::initializer_list<QWidget*>{m_stepTime, m_busyShare, m_totals->parentWidget()})
        part->setSizePolicy(QSizePolicy::Ignored, part->sizePolicy().verticalPolicy());
    for (const int column : {0, 1, 2}) grid->setColumnStretch(column, column == 2 ? 5 : 3);
    return page;
}

const SessionRun* LiveView::latestKeptRun() const {
    const std::vector<SessionRun>& runs = m_document->session().runs;
    return !runs.empty() && runs.back().outcome == "snapshot" ? &runs.back() : nullptr;
}

void LiveView::showState() {
    const Recording* recording = m_document->recording();
    const std::int64_t keptNs = m_document->live()->keptNs();
    showPage(*this, keptNs > 0 ? 1 : 0);
    m_placeholder->setButton(recording ? QString() : tr("Watch Live"), [this] { Q_EMIT m_document->watchRequested(); });
    m_keep->setText(tr("Keep the Last %1").arg(toQString(exactDuration(keptNs))));
    m_keep->setEnabled(recording && recording->canBeSteered());
    m_openKept->setVisible(latestKeptRun() != nullptr);
    if (!recording) return m_state->setText(tr("The run has ended. These were its last figures."));
    if (recording->isPaused()) return m_state->setText(tr("Recording is paused."));
    if (m_document->live()->figures().gpus == 0) return m_state->setText(tr("Waiting for the first GPU work."));
    m_state->setText(tr("The figures are of the last %1 seconds.").arg(LiveFigures::recentSeconds));
}

void LiveView::showFigures() {
    const LiveFigures& figures = m_document->live()->figures();
    const std::optional<std::int64_t> stepNs = figures.recent.meanStepNs();
    const QString noStep = figures.stepName.empty() ? tr("No steps found yet") : tr("No step has ended lately");
    m_stepTime->setText(
        stepNs ? tr("Step %1, slowest %2")
                     .arg(toQString(formatDuration(*stepNs)), toQString(formatDuration(figures.recent.slowestStepNs)))
               : noStep);
    const std::optional<double> busy = figures.recent.busyPercent();
    const QString subject = figures.gpus > 1 ? tr("%1 GPUs").arg(figures.gpus) : tr("GPU");
    m_busyShare->setText(tr("%1 busy %2").arg(subject, busy ? toQString(formatPercent(*busy)) : "–"));
    for (HistoryChart* chart : {m_stepChart, m_busyChart}) chart->setHistory(figures.history);
    showKernels(figures);
    showState();
}

/// The rows stay, so that the list keeps its place while it is read.
void LiveView::showKernels(const LiveFigures& figures) {
    const auto count = static_cast<int>(figures.kernels.size());
    while (m_kernels->topLevelItemCount() > count) delete m_kernels->topLevelItem(count);
    double allShares = 0;
    double allRates = 0;
    for (int row = 0; row < count; ++row) {
        const LiveKernel& kernel = figures.kernels[row];
        QTreeWidgetItem* item =
            m_kernels->topLevelItem(row) ? m_kernels->topLevelItem(row) : new QTreeWidgetItem(m_kernels);
        const double share = 100.0 * double(kernel.totalNs) / double(std::max<std::int64_t>(figures.allKernelsNs, 1));
        const double rate = 1e9 * double(kernel.launches) / double(std::max<std::int64_t>(figures.kernelsSpanNs, 1));
        allShares += share;
        allRates += rate;
        item->setText(KernelName, toQString(kernel.label));
        item->setToolTip(KernelName, plainToolTip(toQString(kernel.name)));
        item->setText(KernelShareOfTime, toQString(formatPercent(share)));
        item->setText(KernelMean, toQString(formatDuration(kernel.totalNs / std::int64_t(kernel.launches))));
        item->setText(KernelRate, toQString(formatNumber(rate)));
        for (const int column : {KernelShareOfTime, KernelMean, KernelRate})
            item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
    m_totals->setTotals(
        {{KernelShareOfTime, toQString(formatPercent(allShares))}, {KernelRate, toQString(formatNumber(allRates))}});
    m_totals->setVisible(count > 1);
}

}  // namespace kt::gui
