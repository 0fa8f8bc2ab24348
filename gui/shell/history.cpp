#include "gui/shell/history.h"

#include <utility>

#include "gui/shell/view_pane.h"
#include "gui/timeline/timeline_view.h"

namespace kt::gui {

History::History(TraceContext* context, TimelineView* timeline, ViewPane* pane, QObject* parent)
    : QObject(parent), m_context(context), m_timeline(timeline), m_pane(pane), m_now(here()) {
    m_actionEnd.setSingleShot(true);
    connect(&m_actionEnd, &QTimer::timeout, this, &History::note);
    const auto soon = [this] { m_actionEnd.start(); };
    connect(pane, &ViewPane::viewChanged, this, soon);
    connect(timeline, &TimelineView::visibleSpanChanged, this, soon);
    connect(timeline, &TimelineView::aboutToZoomToFinding, this, [this] {
        note();
        skip();
    });
    for (const auto signal : {&TraceContext::selectedEventChanged, &TraceContext::selectedSpanChanged,
                              &TraceContext::highlightChanged, &TraceContext::findingChanged})
        connect(context, signal, this, soon);
    connect(context, &TraceContext::traceGrown, this, &History::skip);
    connect(context, &TraceContext::traceReplaced, this, [this] {
        m_trail = {};
        m_now = {};
        skip();
        Q_EMIT changed();
    });
}

History::Place History::here() const {
    return {m_pane->currentKey(),      m_context->finding(),      m_context->highlight(),
            m_timeline->visibleSpan(), m_context->selectedSpan(), m_context->selectedEvent()};
}

void History::skip() {
    m_skipping = true;
    m_actionEnd.start();
}

void History::note() {
    m_actionEnd.stop();
    Place former = std::exchange(m_now, here());
    const bool jumped = former.view != m_now.view || former.finding != m_now.finding;
    const bool moved = former.visibleSpan != m_now.visibleSpan || former.selectedSpan != m_now.selectedSpan;
    if (std::exchange(m_skipping, false) || !(jumped || moved)) return;

    if (former.event != m_now.event) m_trail.endGesture();
    jumped ? m_trail.jumpFrom(std::move(former)) : m_trail.moveFrom(std::move(former));
    Q_EMIT changed();
}

void History::goBack() {
    note();
    returnTo(m_trail.goBack(m_now));
}

void History::goForward() {
    note();
    returnTo(m_trail.goForward(m_now));
}

void History::returnTo(const std::optional<Place>& place) {
    if (!place) return;
    m_pane->showView(place->view);
    if (place->finding != m_context->finding()) m_context->showFinding(place->finding);
    m_context->setHighlight(place->highlight);
    m_context->selectSpan(place->selectedSpan);
    m_context->selectEvent(place->event);
    m_timeline->setVisibleSpan(place->visibleSpan);
    m_now = here();
    Q_EMIT changed();
}

}  // namespace kt::gui
