#include "gui/memory/memory_view.h"

#include <QComboBox>
#include <QPushButton>
#include <QSplitter>
#include <QStyle>
#include <QTabBar>
#include <algorithm>
#include <utility>

#include "gui/common/job_bar.h"
#include "gui/common/placeholder.h"
#include "gui/common/refresher.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/common/wording.h"
#include "gui/memory/memory_chart.h"
#include "gui/tables/moment_text.h"
#include "gui/tables/report_view.h"
#include "model/base/units.h"
#include "model/trace/extract_notices.h"
#include "model/trace/labels.h"

namespace kt::gui {
namespace {

enum MemoryTab { ChartTab, BlocksTab, ReportsTab };
constexpr int chartPage = 0;
constexpr int waitingPage = 1;

QString poolLabel(const Trace& trace, const MemoryCurve& curve) {
    const std::string process = trace.processes().size() > 1 ? processLabel(trace, curve.pool.process) + ", " : "";
    return MemoryView::tr("%1: peak %2")
        .arg(toQString(process + deviceLabel(trace, curve.pool.device)),
             toQString(formatBytes(curve.peak.allocatedBytes)));
}

QString holdingText(const Trace& trace, const MemoryCurve& curve, const MemoryHolding& holding) {
    const auto isNow = [&](const EventRef& failure) { return failure.event.startNs == holding.timeNs; };
    QStringList when;
    if (std::ranges::any_of(curve.failures, isNow)) {
        when << MemoryView::tr("the failure");
    } else if (holding.timeNs == curve.peak.timeNs) {
        when << MemoryView::tr("the peak");
    }
    if (trace.timeBase() != TimeBase::OrderOnly)
        when << toQString(momentText(holding.timeNs - trace.originNs(), curve.span.durationNs() / 100));
    QString text = MemoryView::tr("%1 held at %2")
                       .arg(toQString(formatBytes(holding.allocatedBytes)),
                            when.isEmpty() ? MemoryView::tr("this moment") : when.join(", "));
    if (holding.reservedBytes)
        text += MemoryView::tr("; %1 reserved").arg(toQString(formatBytes(*holding.reservedBytes)));
    return text;
}

QString hintFor(const Trace& trace, const MemoryCurve& curve, const MemoryHolding& holding) {
    if (!curve.pool.ofTensors && hasCutPeaks(trace))
        return MemoryView::tr("This extract lacks what was allocated before it, so more may have been held.");
    return holding.hasLines ? QString()
                            : MemoryView::tr("For lines, tick “Lines, modules and operators” in Session Settings.");
}

}  // namespace

MemoryView::MemoryView(TraceContext* context, QWidget* parent)
    : QWidget(parent),
      m_context(context),
      m_tabs(new QTabBar),
      m_pools(new QComboBox),
      m_headline(new ElidedLabel("heading")),
      m_toPeak(new QPushButton(tr("Go to Peak"))),
      m_wholeRun(new QPushButton(tr("Whole Run"))),
      m_failureText(plainLabel()),
      m_advice(new ElidedLabel("muted")),
      m_chart(new MemoryChart),
      m_hint(new ElidedLabel("muted")),
      m_pages(new QStackedWidget(this)) {
    fillWithBase(this);
    setFocusProxy(m_pages);
    auto* waiting = new Placeholder;
    auto* reading = new JobBar(&m_curveJob, tr("Reading allocations"));
    waiting->addWidget(reading);
    m_pages->addWidget(makeChartPage());
    m_pages->addWidget(waiting);
    m_tools = makeTools();
    QBoxLayout* column = tightLayout(Qt::Vertical, this);
    column->addWidget(m_tools);
    column->addWidget(m_pages, 1);
    m_tools->hide();
    gui::showPage(*m_pages, waitingPage);

    connect(reading, &JobBar::cancelled, this, &MemoryView::showPage);
    connect(context, &TraceContext::traceReplaced, this, [this] {
        m_curveJob.cancel();
        m_chosenPool.reset();
        m_chosenNs.reset();
        forgetFacts();
        m_tools->hide();
        gui::showPage(*m_pages, waitingPage);
    });
    auto* refresher = new Refresher(this, context, &m_curveJob, [this] { refresh(); });
    // Its steps tell whether memory grew, which only a failure's explanation needs.
    connect(context, &TraceContext::analysisChanged, this, [this, refresher] {
        if (m_context->analysis() && (m_curveJob.isRunning() || (m_facts && m_facts->shortage)))
            refresher->invalidate();
    });
    connect(m_chart, &MemoryChart::momentChosen, this, &MemoryView::chooseMoment);
    connect(m_chart, &MemoryChart::spanChosen, this, [this](TimeSpan span) { m_context->selectSpan(span); });
}

QWidget* MemoryView::makeTools() {
    m_tabs->setAccessibleName(tr("Memory pages"));
    m_tabs->setUsesScrollButtons(false);
    for (const QString& title : {tr("Holders"), tr("Blocks"), tr("Tables")}) m_tabs->addTab(title);
    connect(m_tabs, &QTabBar::currentChanged, this, &MemoryView::showPage);
    m_pools->setAccessibleName(tr("GPU"));
    m_pools->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_pools, &QComboBox::activated, this, [this] {
        m_chosenPool = {curve().pool.process, curve().pool.device};
        showCurve();
    });
    connect(m_toPeak, &QPushButton::clicked, this, [this] { chooseMoment(curve().peak.timeNs); });
    connect(m_wholeRun, &QPushButton::clicked, this, [this] { m_context->selectSpan(std::nullopt); });

    auto* tools = new QWidget;
    auto* row = new QHBoxLayout(tools);
    row->setContentsMargins(8, 0, 8, 0);
    row->addWidget(m_tabs);
    row->addWidget(m_pools);
    row->addSpacing(8);
    row->addWidget(m_headline);
    row->addWidget(m_hint, 1);
    row->addStretch();
    m_hint->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_hint->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    row->addWidget(new JobBar(&m_holdingJob, tr("Finding holders")));
    row->addWidget(m_toPeak);
    row->addWidget(m_wholeRun);
    return tools;
}

QWidget* MemoryView::makeChartPage() {
    m_failure = new QFrame;
    m_failure->setObjectName("banner");
    m_failureText->setWordWrap(true);
    m_failureText->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* words = new QVBoxLayout(m_failure);
    words->setContentsMargins(10, 3, 10, 3);
    words->setSpacing(0);
    words->addWidget(m_failureText);
    words->addWidget(m_advice);

    auto* holders = new QWidget;
    QBoxLayout* lists = tightLayout(Qt::Horizontal, holders);
    for (TableView*& table : m_holders) {
        table = makeTable(&table == &m_holders.front() ? tr("Holders") : tr("Holders, grouped otherwise"));
        table->hideTools();
        table->installEventFilter(this);
        lists->addWidget(table, 1);
    }
    lists->setSpacing(8);

    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(m_chart);
    splitter->addWidget(holders);
    splitter->setSizes({4400, 5600});
    auto* page = new QWidget;
    page->setFocusProxy(m_chart);
    QBoxLayout* column = tightLayout(Qt::Vertical, page);
    column->addWidget(m_failure);
    column->addWidget(splitter, 1);
    return page;
}

TableView* MemoryView::makeTable(const QString& name) {
    auto* table = new TableView(name);
    const auto select = [this, table](std::size_t row) {
        const std::optional<EventRef> event = table->rows().table->event(row);
        if (event) m_context->selectEvent(event);
        return event;
    };
    connect(table, &TableView::rowChosen, this, select);
    connect(table, &TableView::rowActivated, this, [this, select](std::size_t row) {
        if (const auto event = select(row)) Q_EMIT m_context->revealEventRequested(*event);
    });
    return table;
}

// A narrow list of holders keeps its room for their names.
bool MemoryView::eventFilter(QObject* watched, QEvent* event) {
    constexpr int roomyLetters = 52;
    if (event->type() == QEvent::Resize) {
        auto* table = static_cast<TableView*>(watched);
        table->setShownAtFirst({"percent", "count"},
                               table->width() >= roomyLetters * fontMetrics().horizontalAdvance('0'));
    }
    return false;
}

void MemoryView::refresh() {
    m_curveJob.cancel();
    if (!m_context->trace()) return showFacts(nullptr);
    m_curveJob.start(
        [trace = m_context->trace(), span = m_context->selectedSpan().value_or(TimeSpan::all()),
         analysis = m_context->analysis()](Progress& progress) {
            return gatherMemoryFacts(trace, span, analysis, progress).value_or(nullptr);
        },
        [this](const std::shared_ptr<const MemoryFacts>& facts) {
            showFacts(facts && !facts->curves.empty() ? facts : nullptr);
        });
}

void MemoryView::forgetFacts() {
    m_holdingJob.cancel();
    m_facts = nullptr;
    m_blockRows = nullptr;
    for (TableView* table : {m_holders[0], m_holders[1], m_blocks})
        if (table) table->setTable(nullptr);
}

void MemoryView::showFacts(std::shared_ptr<const MemoryFacts> facts) {
    if (!facts) {
        forgetFacts();
        return showPage();
    }
    m_facts = std::move(facts);
    m_pools->clear();
    auto shown = static_cast<int>(m_facts->mostTelling);
    for (const MemoryCurve& each : m_facts->curves) {
        if (m_chosenPool == std::pair(each.pool.process, each.pool.device)) shown = m_pools->count();
        m_pools->addItem(poolLabel(*m_facts->trace, each));
    }
    m_pools->setCurrentIndex(shown);
    showCurve();
}

const MemoryCurve& MemoryView::curve() const {
    return m_facts->curves[m_pools->currentIndex()];
}

void MemoryView::showCurve() {
    m_chart->setCurve({m_facts, &curve()}, *m_facts->trace);
    const FailureText failure = describeFailures(*m_facts, curve());
    m_failureText->setText(sentence(failure.what));
    m_advice->setText(inWindowWords(failure.advice));
    m_advice->setHidden(failure.advice.empty());
    m_failure->setProperty("failure", failure.isFatal);
    m_failure->style()->unpolish(m_failure);
    m_failure->style()->polish(m_failure);
    m_failure->setHidden(failure.what.empty());
    chooseMoment(m_chosenNs && curve().span.contains(*m_chosenNs) ? m_chosenNs : std::nullopt);
}

void MemoryView::chooseMoment(std::optional<std::int64_t> timeNs) {
    m_chosenNs = timeNs;
    const std::int64_t momentNs = timeNs.value_or(curve().peak.timeNs);
    m_chart->setMoment(momentNs);
    showPage();
    m_holdingJob.start([trace = m_facts->trace, pool = curve().pool,
                        momentNs](Progress& progress) { return memoryHolding(trace, pool, momentNs, progress); },
                       [this](const Result<MemoryHolding>& holding) {
                           if (holding) showHolding(*holding);
                       });
}

void MemoryView::showHolding(const MemoryHolding& holding) {
    m_headline->setText(holdingText(*m_facts->trace, curve(), holding));
    m_hint->setText(hintFor(*m_facts->trace, curve(), holding));
    for (std::size_t index = 0; index < m_holders.size(); ++index) {
        const bool isKnown = index < holding.groupings.size();
        m_holders[index]->setEmptyText({}, tr("Nothing is held at this moment."));
        m_holders[index]->setTable(isKnown ? holding.groupings[index] : nullptr);
        m_holders[index]->setVisible(isKnown);
    }
    m_blockRows = holding.blocks;
    if (m_blocks) m_blocks->setTable(m_blockRows);
}

int MemoryView::pageOf(int tab) {
    if (tab == BlocksTab && !m_blocks) {
        m_pages->addWidget(m_blocks = makeTable(tr("Blocks")));
        m_blocks->setEmptyText({}, tr("No recorded block is held at this moment."));
        m_blocks->setTable(m_blockRows);
    } else if (tab == ReportsTab && !m_reports) {
        m_reports = new ReportView(
            m_context, {"memory", "never-freed", "tensors", "tensor-lines", "tensor-modules", "unified-memory"},
            RowMeaning::Events);
        m_pages->addWidget(m_reports);
    }
    return tab == ChartTab ? chartPage : m_pages->indexOf(tab == BlocksTab ? m_blocks : m_reports);
}

void MemoryView::showPage() {
    // Without a curve, the tables have host and unified memory, or say how to get data.
    const int tab = m_facts ? m_tabs->currentIndex() : ReportsTab;
    const bool hasMoment = tab != ReportsTab;
    m_tools->setVisible(m_facts != nullptr);
    m_pools->setVisible(hasMoment && m_pools->count() > 1);
    m_headline->setVisible(hasMoment);
    m_hint->setVisible(hasMoment);
    m_toPeak->setVisible(hasMoment && m_chosenNs && *m_chosenNs != curve().peak.timeNs);
    m_wholeRun->setVisible(hasMoment && m_context->selectedSpan());
    gui::showPage(*m_pages, pageOf(tab));
}

}  // namespace kt::gui
