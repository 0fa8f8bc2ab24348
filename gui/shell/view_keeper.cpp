#include "gui/shell/view_keeper.h"

#include <QApplication>
#include <algorithm>
#include <utility>

#include "gui/common/event_limit.h"
#include "gui/common/text.h"
#include "gui/shell/history.h"
#include "gui/shell/view_pane.h"
#include "gui/shell/workspace.h"
#include "gui/timeline/timeline_view.h"

namespace kt::gui {
namespace {

/// None for one that is empty, or far from the trace.
std::optional<TimeSpan> spanOnTrace(const std::optional<RunSpan>& stored, const Trace& trace) {
    if (!stored) return std::nullopt;
    const std::int64_t lengthNs = std::max<std::int64_t>(trace.span().endNs - trace.originNs(), 0);
    const auto timeOf = [&](std::int64_t ns) { return trace.originNs() + std::clamp(ns, -lengthNs, 2 * lengthNs); };
    const TimeSpan span{timeOf(stored->fromNs), timeOf(stored->toNs)};
    return span.durationNs() > 0 ? std::optional(span) : std::nullopt;
}

RunSpan storedSpan(TimeSpan span, const Trace& trace) {
    return {span.startNs - trace.originNs(), span.endNs - trace.originNs()};
}

RunFinding storedFinding(const Finding& finding, const Trace& trace) {
    return {std::string(finding.rule.id), finding.title,
            finding.span ? std::optional(storedSpan(*finding.span, trace)) : std::nullopt};
}

/// Null for none. Unless `exactly`, it may be worst somewhere else.
std::shared_ptr<const Finding> findStored(const RunFinding& wanted, const AnalysisPtr& analysis, bool exactly) {
    if (!analysis) return nullptr;
    for (const auto* list : {&analysis->findings.main, &analysis->findings.startUp, &analysis->findings.folded}) {
        for (const Finding& finding : *list) {
            RunFinding stored = storedFinding(finding, analysis->trace());
            if (!exactly) stored.span = wanted.span;
            if (stored == wanted) return {analysis, &finding};
        }
    }
    return nullptr;
}

}  // namespace

ViewKeeper::ViewKeeper(Workspace* workspace) : QObject(workspace), m_workspace(workspace) {
    m_rest.setSingleShot(true);
    m_rest.setInterval(3000);
    connect(&m_rest, &QTimer::timeout, this, &ViewKeeper::store);
    connect(workspace->document(), &SessionDocument::changesWanted, this, &ViewKeeper::store);
    const TraceContext* context = workspace->document()->context();
    connect(context, &TraceContext::traceReplaced, this, &ViewKeeper::restore);
    connect(context, &TraceContext::analysisChanged, this, &ViewKeeper::seekFinding);
    connect(context, &TraceContext::findingChanged, this, [this] { m_awaited.reset(); });
    connect(&m_spanAnalyser, &Analyser::finished, this, [this] {
        restoreFinding(m_spanAnalyser.analysis());
        m_spanAnalyser.forget();
    });
    qApp->installEventFilter(this);
}

bool ViewKeeper::eventFilter(QObject* watched, QEvent* event) {
    const QEvent::Type type = event->type();
    // The cast fails for a workspace that is being destroyed.
    if (type == QEvent::Hide && watched == m_workspace && qobject_cast<Workspace*>(watched)) store();
    const bool isInput = type == QEvent::MouseButtonRelease || type == QEvent::KeyPress || type == QEvent::Wheel ||
                         type == QEvent::Shortcut || type == QEvent::NativeGesture;
    if (isInput && m_workspace->isVisible()) {
        m_touched = true;
        m_rest.start();
    }
    return false;
}

void ViewKeeper::restore() {
    m_awaited.reset();
    m_spanAnalyser.forget();
    SessionDocument* document = m_workspace->document();
    const TracePtr trace = document->context()->trace();
    if (!trace || !document->shownRun() || document->recording()) return;
    const RunView view = document->session().runs[*document->shownRun()].view;
    if (m_workspace->pane()->currentKey() != "runs") m_workspace->pane()->showView(toQString(view.tab));
    if (const auto zoom = spanOnTrace(view.zoom, *trace)) m_workspace->timeline()->setVisibleSpan(*zoom);
    document->context()->selectSpan(spanOnTrace(view.selection, *trace));
    m_awaited = view.finding;
}

// One that the run's analysis lacks was chosen in the analysis of the selected span.
void ViewKeeper::seekFinding() {
    const TraceContext& context = *m_workspace->document()->context();
    if (!m_awaited || !context.analysis()) return;
    if (findStored(*m_awaited, context.analysis(), true) || !context.selectedSpan() ||
        !whyTooManyEvents(context).isEmpty())
        return restoreFinding(nullptr);
    m_spanAnalyser.analyse(context.trace(), {.span = *context.selectedSpan()});
}

void ViewKeeper::restoreFinding(const AnalysisPtr& ofSelection) {
    const std::optional<RunFinding> wanted = std::exchange(m_awaited, std::nullopt);
    if (!wanted) return;
    TraceContext& context = *m_workspace->document()->context();
    std::shared_ptr<const Finding> found;
    for (const bool exactly : {true, false})
        for (const AnalysisPtr& analysis : {context.analysis(), ofSelection})
            if (!found) found = findStored(*wanted, analysis, exactly);
    if (!found) return;
    context.showFinding(found);
    // The timeline would else go to the finding, and leave the zoom that was restored.
    m_workspace->timeline()->setVisibleSpan(m_workspace->timeline()->visibleSpan());
    m_workspace->history()->skip();
}

void ViewKeeper::store() {
    SessionDocument* document = m_workspace->document();
    const TracePtr trace = document->context()->trace();
    if (!m_touched || !trace || !document->shownRun() || document->recording()) return;
    RunView view = document->session().runs[*document->shownRun()].view;
    if (trace->eventCount() > 0) view.zoom = storedSpan(m_workspace->timeline()->visibleSpan(), *trace);
    const std::optional<TimeSpan>& selection = document->context()->selectedSpan();
    view.selection = selection ? std::optional(storedSpan(*selection, *trace)) : std::nullopt;
    const std::shared_ptr<const Finding>& finding = document->context()->finding();
    view.finding = finding ? storedFinding(*finding, *trace) : m_awaited;
    // That list is about the session, and is only passed through on the way to a run.
    if (const QString tab = m_workspace->pane()->currentKey(); tab != "runs") view.tab = tab.toStdString();
    document->storeView(view);
}

}  // namespace kt::gui
