#include "gui/code/code_view.h"

#include <QCheckBox>
#include <QPushButton>
#include <QTabBar>
#include <algorithm>
#include <set>

#include "gui/code/flames_page.h"
#include "gui/code/idle_stretch.h"
#include "gui/code/lines_page.h"
#include "gui/code/modules_page.h"
#include "gui/common/disposal.h"
#include "gui/common/event_limit.h"
#include "gui/common/job_bar.h"
#include "gui/common/placeholder.h"
#include "gui/common/refresher.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "model/analysis/code/idle_by_context.h"
#include "model/attribution/attribution.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

CodeFactsPtr gatherFacts(const TracePtr& trace, TimeSpan span, bool whole, Progress& progress) {
    Progress working(progress, 0, 0.5), idling(progress, 0.5, 1);
    auto work = workByContext(*trace, span, working);
    const auto idleNs = idleByContext(*trace, span, idling);
    if (!work || !idleNs) return nullptr;
    const auto facts = std::make_shared<CodeFacts>(trace, span, CodeIndex(*trace), std::move(*work));
    for (const ContextWork& piece : facts->work) facts->gpuNs += piece.gpuNs;
    facts->lines = sumByLine(*trace, facts->index, facts->work, *idleNs);
    facts->modules = sumByModule(*trace, facts->index, facts->work);
    for (const LineSum& line : facts->lines) facts->idleNs += line.idleNs;
    for (const ModuleSum& module : facts->modules) {
        std::int64_t& backwardNs = facts->moduleBackwardNs.emplace_back();
        for (const std::uint32_t position : module.work)
            if (const ContextWork& piece = facts->work[position]; facts->index[piece.context].backward)
                backwardNs += piece.gpuNs;
    }
    facts->topDown = gpuTree(*trace, facts->index, facts->work, false, whole);
    facts->bottomUp = gpuTree(*trace, facts->index, facts->work, true, whole);
    return facts;
}

using WorkKey = std::pair<ContextId, DescriptorId>;

WorkKey keyOf(const ContextWork& work) {
    return {work.context, work.longest.event.descriptor};
}

std::set<WorkKey> keysOf(const CodeFacts& facts, const WorkIndexes& chosen) {
    std::set<WorkKey> keys;
    for (const std::uint32_t position : chosen) keys.insert(keyOf(facts.work[position]));
    return keys;
}

/// What was chosen stays so, as far as the new span has it.
WorkIndexes sameWorkIn(const CodeFactsPtr& facts, const CodeFactsPtr& former, const WorkIndexes& chosen) {
    WorkIndexes kept;
    if (!facts || chosen.empty()) return kept;
    const std::set<WorkKey> keys = keysOf(*former, chosen);
    for (std::uint32_t position = 0; position < facts->work.size(); ++position)
        if (keys.contains(keyOf(facts->work[position]))) kept.push_back(position);
    return kept;
}

TraceContext::Highlight eventsOfWork(const CodeFacts& facts, const WorkIndexes& chosen, Progress& progress) {
    const std::set<WorkKey> wanted = keysOf(facts, chosen);
    const auto events = std::make_shared<std::vector<EventRef>>();
    const Status status = LaunchSweep::ofWorkIn(*facts.trace, facts.span).forEach(progress, [&](const Launch& launch) {
        if (wanted.contains({launch.context(), launch.work.event.descriptor})) events->push_back(launch.work);
    });
    return status ? events : nullptr;
}

}  // namespace

CodeView::CodeView(TraceContext* context, QWidget* parent)
    : QWidget(parent),
      m_context(context),
      m_tabs(new QTabBar),
      m_whole(new QCheckBox(tr("Framework's frames"))),
      m_status(new ElidedLabel("muted")),
      m_show(new QPushButton(tr("Show on Timeline"))),
      m_stack(new QStackedWidget),
      m_pages{new LinesPage, new FlamesPage(tr("Top-down flame graph"), &CodeFacts::topDown),
              new FlamesPage(tr("Bottom-up flame graph"), &CodeFacts::bottomUp),
              new ModulesPage(ModulesPage::Shape::Trees), new ModulesPage(ModulesPage::Shape::Layers)},
      m_placeholder(new Placeholder) {
    for (CodePage* page : m_pages) {
        m_stack->addWidget(page);
        connect(page, &CodePage::chosen, this, [this, page](const WorkIndexes& work) { choose(work, page); });
        connect(page, &CodePage::idleLineChosen, this, &CodeView::chooseIdleLine);
        connect(page, &CodePage::activated, this, &CodeView::showOnTimeline);
    }
    m_stack->addWidget(m_placeholder);
    setFocusProxy(m_stack);
    m_tools = makeTools();
    QBoxLayout* layout = tightLayout(Qt::Vertical, this);
    layout->addWidget(m_tools);
    layout->addWidget(m_stack, 1);
    showPage();

    connect(context, &TraceContext::traceReplaced, this, [this] {
        m_search.cancel();
        explain({}, {});
    });
    connect(context, &TraceContext::codeRequested, this, [this](const QString& line, const QString& module) {
        m_requested.emplace(line, module);
        if (m_facts && !m_job.isRunning()) showRequested();
    });
    connect(context, &TraceContext::selectedEventChanged, this, &CodeView::followSelectedEvent);
    const Refresher* refresher = new Refresher(this, context, &m_job, [this] { refresh(); });
    connect(m_whole, &QCheckBox::toggled, refresher, &Refresher::invalidate);
}

QWidget* CodeView::makeTools() {
    m_tabs->setAccessibleName(tr("Code pages"));
    m_tabs->setDrawBase(false);
    m_tabs->setUsesScrollButtons(false);
    for (const QString& title : {tr("Source"), tr("Flame graph"), tr("Bottom-up"), tr("Modules"), tr("Layers")})
        m_tabs->addTab(title);
    connect(m_tabs, &QTabBar::currentChanged, this, &CodeView::showPage);
    connect(m_show, &QPushButton::clicked, this, &CodeView::showOnTimeline);

    auto* tools = new QWidget;
    auto* row = new QHBoxLayout(tools);
    row->setContentsMargins(8, 2, 8, 2);
    row->addWidget(m_tabs);
    row->addWidget(m_status, 1);
    row->addWidget(new JobBar(&m_job, tr("Summing GPU time")));
    row->addWidget(m_whole);
    row->addWidget(m_show);
    return tools;
}

void CodeView::refresh() {
    const TracePtr trace = m_context->trace();
    if (!trace || trace->contextCount() == 0 || !trace->gpuSpan())
        return explain(
            tr("No lines or modules"),
            tr("This trace does not say which code led to GPU work. Tick “Lines, modules and operators” in "
               "Session Settings and run again, or open a PyTorch trace that was made with with_stack=True."));
    if (const QString tooMany = whyTooManyEvents(*m_context, TrackKind::Stream); !tooMany.isEmpty())
        return explain(tooManyEventsTitle(), tooMany);
    m_job.start(
        [trace, span = m_context->selectedSpan().value_or(TimeSpan::all()), whole = m_whole->isChecked(),
         former = m_facts, chosen = m_chosen](Progress& progress) {
            const CodeFactsPtr facts = gatherFacts(trace, span, whole, progress);
            return std::pair(facts, sameWorkIn(facts, former, chosen));
        },
        [this, chosen = m_chosen](const std::pair<CodeFactsPtr, WorkIndexes>& made) {
            const auto& [facts, kept] = made;
            if (facts) showFacts(facts, chosen == m_chosen ? kept : sameWorkIn(facts, m_facts, m_chosen));
        });
}

void CodeView::explain(const QString& title, const QString& reason) {
    m_job.cancel();
    dropInBackground(std::exchange(m_facts, nullptr));
    m_chosen.clear();
    m_idleLine.reset();
    m_placeholder->setText(title, reason);
    showPage();
}

void CodeView::showFacts(const CodeFactsPtr& facts, const WorkIndexes& kept) {
    if (facts->work.empty() && facts->lines.front().idleNs == 0)
        return explain(tr("No GPU work here"), tr("Select a span in which the GPU ran something."));
    dropInBackground(std::exchange(m_facts, facts));
    for (CodePage* page : m_pages) page->setFacts(facts);
    showPage();
    choose(kept, nullptr);
    if (kept.empty()) followSelectedEvent();
    if (m_requested) showRequested();
}

void CodeView::showRequested() {
    const auto [line, module] = *std::exchange(m_requested, std::nullopt);
    for (std::size_t page = 0; page < m_pages.size(); ++page)
        if (m_pages[page]->chooseByName(line, module)) return m_tabs->setCurrentIndex(static_cast<int>(page));
    m_status->setText(tr("%1 has no GPU time or idle time here.").arg(line.isEmpty() ? module : line));
}

void CodeView::showPage() {
    m_tools->setVisible(m_facts != nullptr);
    m_whole->setVisible(qobject_cast<FlamesPage*>(m_pages[m_tabs->currentIndex()]) != nullptr);
    // Only the first page has idle time.
    const bool isEmpty = m_facts && m_facts->work.empty() && m_tabs->currentIndex() > 0;
    if (isEmpty)
        m_placeholder->setText(tr("The GPU was idle throughout"),
                               tr("The page Source says where the host was meanwhile."));
    gui::showPage(*m_stack, m_facts && !isEmpty ? m_tabs->currentIndex() : m_stack->indexOf(m_placeholder));
}

void CodeView::choose(const WorkIndexes& work, const CodePage* source) {
    m_chosen = work;
    m_idleLine.reset();
    m_show->setEnabled(!work.empty());
    const QString whole = toQString(formatDuration(m_facts->gpuNs));
    if (work.empty()) {
        QString totals = tr("%1 of GPU time").arg(whole);
        if (m_facts->idleNs > 0) totals += tr(" and %1 idle").arg(toQString(formatDuration(m_facts->idleNs)));
        return m_status->setText(
            m_context->selectedSpan() ? tr("%1, for work that overlaps the selected span").arg(totals) : totals);
    }
    std::uint64_t count = 0;
    std::int64_t gpuNs = 0;
    for (const std::uint32_t position : work) {
        count += m_facts->work[position].count;
        gpuNs += m_facts->work[position].gpuNs;
    }
    m_status->setText(
        tr("Chosen: %1 of %2, in %3")
            .arg(toQString(formatDuration(gpuNs)), whole, toQString(countOf(count, "launch", "launches"))));
    for (CodePage* page : m_pages)
        if (page != source) page->reveal(work.front());
}

void CodeView::chooseIdleLine(std::size_t line) {
    m_idleLine = line;
    m_show->setEnabled(true);
    m_status->setText(tr("Chosen: %1 of idle time").arg(toQString(formatDuration(m_facts->lines[line].idleNs))));
}

void CodeView::followSelectedEvent() {
    const std::optional<EventRef>& event = m_context->selectedEvent();
    if (!m_facts || !event || m_facts->trace != m_context->trace()) return;
    const ContextId context = Attribution(*m_facts->trace).originOf(*event).context;
    const bool isWork = isGpuWork(m_facts->trace->descriptor(event->event).kind);
    WorkIndexes work;
    for (std::uint32_t position = 0; position < m_facts->work.size(); ++position) {
        const ContextWork& piece = m_facts->work[position];
        if (piece.context == context &&
            (isWork ? piece.longest.event.descriptor == event->event.descriptor : context != ContextId::None))
            work.push_back(position);
    }
    if (!work.empty() && !std::ranges::includes(m_chosen, work)) choose(work, nullptr);
}

void CodeView::showOnTimeline() {
    if (m_idleLine) return showIdleOnTimeline();
    if (m_chosen.empty()) return;
    m_search.start(
        [facts = m_facts, chosen = m_chosen](Progress& progress) { return eventsOfWork(*facts, chosen, progress); },
        [this, longest = m_facts->work[m_chosen.front()].longest](const TraceContext::Highlight& events) {
            m_context->setHighlight(events);
            m_context->selectEvent(longest);
            Q_EMIT m_context->revealEventRequested(longest);
        });
}

void CodeView::showIdleOnTimeline() {
    m_search.start([facts = m_facts, line = *m_idleLine](
                       Progress& progress) { return idlestStretchOf(*facts, facts->lines[line], progress); },
                   [this](const std::optional<IdleStretch>& stretch) {
                       if (!stretch) return m_status->setText(tr("No call or sample says when this idle time was."));
                       m_context->setHighlight(nullptr);
                       m_context->selectEvent(stretch->longest);
                       Q_EMIT m_context->revealSpanRequested(stretch->span);
                   });
}

}  // namespace kt::gui
