#include "gui/tables/report_view.h"

#include <QMenu>
#include <QScopedValueRollback>

#include "gui/common/event_limit.h"
#include "gui/common/job_bar.h"
#include "gui/common/name_group.h"
#include "gui/common/refresher.h"
#include "gui/common/text.h"
#include "gui/common/wording.h"
#include "gui/tables/all_events.h"
#include "gui/tables/totals_row.h"
#include "gui/timeline/event_text.h"
#include "model/base/units.h"
#include "model/report/summary_reports.h"

namespace kt::gui {
namespace {

template <class Matches>
std::optional<std::size_t> scan(const OrderedRows& rows, std::size_t first, Progress& progress, Matches matches) {
    for (std::size_t step = 0; step < rows.size() && !progress.isCancelled(); ++step) {
        const std::size_t position = (first + step) % rows.size();
        if (matches(rows.sourceRow(position))) return position;
    }
    return std::nullopt;
}

/// Where the rows are in order of time, as they are at first, the scan starts at the event.
std::optional<std::size_t> findEvent(const OrderedRows& rows, const EventRef& wanted, Progress& progress) {
    std::size_t first = 0;
    for (std::size_t last = rows.size(); first < last;) {
        const std::size_t middle = first + (last - first) / 2;
        const EventRef there = rows.table->event(rows.sourceRow(middle)).value_or(wanted);
        there.event.startNs < wanted.event.startNs ? first = middle + 1 : last = middle;
    }
    return scan(rows, first, progress, [&](std::size_t row) { return rows.table->event(row) == wanted; });
}

/// The columns whose sum would mean nothing in this report.
std::set<std::string> unsummedIn(std::string_view report) {
    if (report == "ranges" || report == "operators") return {"total_ns", "percent", "gpu_ns"};  // They nest.
    if (report == "api-trace" || report == "missing") return {"bytes"};
    if (report == "collectives") return {"bytes"};  // That of one call.
    if (report == "notices") return {"count"};      // Each counts something else.
    return {};
}

QString whyTooLarge(const TraceContext& context, const Report& report) {
    if (report.name == "unified-memory") return whyTooManyEvents(context, TrackKind::UnifiedMemory);
    const bool ofTensors = report.name.starts_with("tensor");
    if (report.name != "memory" && report.name != "never-freed" && !ofTensors) return whyTooManyEvents(context);
    // What is in use at any time depends on all allocations before it.
    const Trace& trace = *context.trace();
    if (!trace.isPaged() || memoryEventCount(trace, ofTensors) <= context.mostEventsAtOnce()) return {};
    return ReportView::tr(
        "This table needs every allocation of the run. Select a span, export it as a .ktrace file, and open that.");
}

QString whyIncomplete(const Trace& trace) {
    for (const RunRecord& run : trace.runs()) {
        if (run.ending && !run.ending->complete && !run.ending->description.empty())
            return ReportView::tr("The run ended (%1) before all of its data was saved.")
                .arg(toQString(run.ending->description));
    }
    return ReportView::tr("The run is still being recorded, or some of its data never reached the file.");
}

}  // namespace

ReportView::ReportView(TraceContext* context, const std::vector<std::string_view>& reportNames, RowMeaning meaning,
                       QWidget* parent)
    : TableView(toQString(findReport(reportNames.front())->title), parent),
      m_context(context),
      m_choice(new QComboBox),
      m_meaning(meaning),
      m_refresher(new Refresher(this, context, &m_job, [this] { refresh(); })) {
    auto* reading = new JobBar(&m_job, tr("Reading"));
    connect(reading, &JobBar::cancelled, this, [this] {
        setTable(nullptr);
        setEmptyText(tr("Cancelled"), tr("Drag over the timeline to list a shorter span."));
    });
    addToolWidget(reading);
    m_choice->setAccessibleName(tr("Table"));
    for (const std::string_view name : reportNames) {
        m_reports.push_back(findReport(name));
        m_choice->addItem(toQString(m_reports.back()->title));
    }
    connect(m_choice, &QComboBox::currentIndexChanged, this, [this] {
        m_userChose = true;
        m_refresher->invalidate();
    });
    addToolWidget(m_choice);
    m_choice->setVisible(m_reports.size() > 1);

    setRowColor([this](const Table& table, std::size_t row) {
        const auto descriptor = descriptorOfRow(table, row);
        return descriptor && m_trace ? groupColor(*m_trace, groupOf(*m_trace, *descriptor), palette()) : QColor();
    });

    // At once, hidden or not: the old rows name events that the new trace does not have.
    connect(context, &TraceContext::traceReplaced, this, [this] {
        if (!isVisible()) m_job.cancel();
        if (m_context->trace()) setEmptyText({});
        m_trace = nullptr;
        setRowGroups({});
        setTable(nullptr);
    });
    connect(context, &TraceContext::selectedEventChanged, this, &ReportView::followSelection);
    connect(this, &TableView::rowsChanged, this, &ReportView::followSelection);
    connect(this, &TableView::rowChosen, this, [this](std::size_t row) { choose(row, false); });
    connect(this, &TableView::rowActivated, this, [this](std::size_t row) { choose(row, true); });
    addEventActions();
}

std::optional<EventRef> ReportView::currentEvent() const {
    const auto position = grid()->currentPosition();
    return position && m_trace ? rows().table->event(rows().sourceRow(*position)) : std::nullopt;
}

void ReportView::addEventActions() {
    QAction* first = menu()->actions().front();
    const auto add = [&](const QString& text, auto run) {
        auto* action = new QAction(text, this);
        connect(action, &QAction::triggered, this, [this, run] {
            if (const auto event = currentEvent()) run(*event);
        });
        menu()->insertAction(first, action);
        return action;
    };
    QAction* reveal =
        add(tr("Show on &Timeline"), [this](const EventRef& event) { Q_EMIT m_context->revealEventRequested(event); });
    QAction* page =
        add(tr("Open &Kernel Page"), [this](const EventRef& event) { Q_EMIT m_context->kernelPageRequested(event); });
    QAction* metrics = add(tr("Collect &Metrics for This Kernel"), [this](const EventRef& event) {
        Q_EMIT m_context->collectMetricsRequested(toQString(m_trace->descriptor(event.event).name));
    });
    menu()->insertSeparator(first);
    connect(menu(), &QMenu::aboutToShow, this, [=, this] {
        const auto event = currentEvent();
        reveal->setVisible(event.has_value());
        for (QAction* action : {page, metrics})
            action->setVisible(event && m_trace->descriptor(event->event).kind == EventKind::Kernel);
    });
}

void ReportView::showEvent(QShowEvent* event) {
    TableView::showEvent(event);
    followSelection();
}

void ReportView::refresh() {
    m_job.cancel();
    const TracePtr trace = m_context->trace();
    if (!trace) return setEmptyText(tr("No trace yet"), tr("This table fills when a run is recorded or opened."));
    if (!m_trace) setEmptyText({});
    const Report& report = *m_reports[m_choice->currentIndex()];
    const bool takesSpan = m_meaning != RowMeaning::Facts || report.name == "ranks";
    const std::optional<TimeSpan> span = takesSpan ? m_context->selectedSpan() : std::nullopt;
    const bool isInIndex = m_meaning == RowMeaning::Sums && !span;
    if (const QString why = takesSpan && !isInIndex ? whyTooLarge(*m_context, report) : QString(); !why.isEmpty()) {
        setScopeText({});
        setEmptyText(tooManyEventsTitle(), why);
        return setTable(nullptr);
    }
    const int chosen = m_choice->currentIndex();
    const bool searches = !m_userChose && !span && m_meaning != RowMeaning::Facts && (isInIndex || !trace->isPaged());
    m_job.start(
        [=, reports = m_reports](Progress& progress) {
            const auto make = [&](int index) {
                Result<TablePtr> table = reports[index]->make(trace, span.value_or(TimeSpan::all()), progress);
                if (table && reports[index]->name == "notices") table = withWindowWords(*table);
                if (table && reports[index]->name == "events") table = withAllocationOrigins(trace, *table);
                return std::pair(index, table);
            };
            auto made = make(searches ? 0 : chosen);
            for (int index = 1;
                 searches && index < std::ssize(reports) && made.second && (*made.second)->rowCount() == 0; ++index)
                if (auto other = make(index); other.second && (*other.second)->rowCount() > 0) made = std::move(other);
            return made;
        },
        [this, trace, span](const std::pair<int, Result<TablePtr>>& made) {
            const auto& [index, table] = made;
            const QSignalBlocker quiet(m_choice);
            m_choice->setCurrentIndex(index);
            m_trace = trace;
            const QString length = span ? toQString(formatDuration(span->durationNs())) : QString();
            setScopeText(span ? tr("in the selected %1").arg(length) : QString());
            if (!table) {
                setEmptyText(tr("This table cannot be made"), sentence(table.error().message));
            } else if (m_meaning != RowMeaning::Facts && trace->eventCount() == 0 && trace->summaries().empty()) {
                const Explanation why = whyEmpty(trace.get());
                setEmptyText(why.title, why.reason);
            } else if (m_reports[index]->name == "notices" && !trace->complete()) {
                setEmptyText(tr("This trace is incomplete"), whyIncomplete(*trace));
            } else if (span) {
                setEmptyText(tr("Nothing in the selected %1").arg(length),
                             tr("Press Esc on the timeline to see the whole run."));
            } else {
                setEmptyText(tr("Nothing to list"), sentence(whyNoRows(*m_reports[index], *trace)));
            }
            grid()->totals()->setUnsummed(unsummedIn(m_reports[index]->name));
            setRowGroups(m_reports[index]->name == "events" ? eventGroups(trace) : RowGroups());
            setTable(table.value_or(nullptr));
        });
}

void ReportView::followSelection() {
    if (m_choosing || !isVisible() || !m_trace || m_meaning == RowMeaning::Facts) return;
    const std::optional<EventRef> selected = m_context->selectedEvent();
    // The context's trace, which may be a later snapshot than that of the rows, knows both.
    selectFound(
        [selected, trace = m_context->trace(), meaning = m_meaning](const OrderedRows& ordered, Progress& progress) {
            if (!selected) return std::optional<std::size_t>();
            if (meaning == RowMeaning::Events) return findEvent(ordered, *selected, progress);
            const NameGroup group = groupOf(*trace, selected->event.descriptor);
            return scan(ordered, 0, progress, [&](std::size_t row) {
                const auto descriptor = descriptorOfRow(*ordered.table, row);
                return descriptor && groupOf(*trace, *descriptor) == group;
            });
        });
}

void ReportView::choose(std::size_t row, bool reveal) {
    const auto event = rows().table->event(row);
    if (!event) return;
    const QScopedValueRollback choosing(m_choosing, true);
    m_context->selectEvent(event);
    if (reveal) Q_EMIT m_context->revealEventRequested(*event);
}

}  // namespace kt::gui
