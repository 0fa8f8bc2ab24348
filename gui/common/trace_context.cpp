#include "gui/common/trace_context.h"

#include <utility>

#include "gui/common/disposal.h"
#include "gui/common/kernel_colors.h"
#include "gui/common/wording.h"

namespace kt::gui {

TraceContext::TraceContext(QObject* parent) : QObject(parent) {
    // Any job and any frame may meet the damage, and the trace only remembers it.
    m_readCheck.setInterval(300);
    connect(&m_readCheck, &QTimer::timeout, this, [this] {
        const std::optional<std::string> error = m_trace->readError();
        if (!error) return;
        m_readCheck.stop();
        Q_EMIT readFailed(
            tr("Some events could not be read, so what is shown of them is wrong: %1").arg(inWindowWords(*error)));
    });
}

void TraceContext::setTrace(TracePtr trace) {
    // Cleared first: no view may look up the old selection in the new trace.
    selectEvent(std::nullopt);
    selectSpan(std::nullopt);
    setHighlight(nullptr);
    showFinding(nullptr);
    setAnalysis(nullptr);
    chooseKernelColors(trace);
    dropInBackground(std::exchange(m_trace, std::move(trace)));
    m_trace && m_trace->isPaged() ? m_readCheck.start() : m_readCheck.stop();
    Q_EMIT traceReplaced();
}

void TraceContext::growTrace(TracePtr trace) {
    if (!m_trace) return setTrace(std::move(trace));
    chooseKernelColors(trace);
    m_trace = std::move(trace);
    Q_EMIT traceGrown();
}

void TraceContext::selectEvent(const std::optional<EventRef>& event) {
    if (std::exchange(m_event, event) != event) Q_EMIT selectedEventChanged();
}

void TraceContext::selectSpan(const std::optional<TimeSpan>& span) {
    if (std::exchange(m_span, span) != span) Q_EMIT selectedSpanChanged();
}

void TraceContext::setHighlight(Highlight highlight) {
    if (highlight == m_highlight) return;
    m_highlight = std::move(highlight);
    Q_EMIT highlightChanged();
}

void TraceContext::setAnalysis(std::shared_ptr<const Analysis> analysis) {
    if (analysis == m_analysis) return;
    std::shared_ptr<const Analysis> former = std::exchange(m_analysis, std::move(analysis));
    Q_EMIT analysisChanged();
    dropInBackground(std::move(former));
}

void TraceContext::showFinding(std::shared_ptr<const Finding> finding) {
    if (!finding && !m_finding) return;
    m_finding = std::move(finding);
    Q_EMIT findingChanged();
}

}  // namespace kt::gui
