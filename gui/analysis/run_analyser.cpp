#include "gui/analysis/run_analyser.h"

namespace kt::gui {

RunAnalyser* RunAnalyser::of(TraceContext* context) {
    auto* known = context->findChild<RunAnalyser*>();
    return known ? known : new RunAnalyser(context);
}

RunAnalyser::RunAnalyser(TraceContext* context) : Analyser(context), m_context(context) {
    m_rest.setSingleShot(true);
    m_rest.setInterval(3000);
    connect(&m_rest, &QTimer::timeout, this, &RunAnalyser::refresh);
    connect(context, &TraceContext::traceReplaced, this, [this] {
        m_stepMarker.clear();
        forget();
        refresh();
    });
    connect(context, &TraceContext::traceGrown, this,
            [this] { m_context->trace()->complete() ? refresh() : m_rest.start(); });
    connect(this, &Analyser::finished, this, [this] { m_context->setAnalysis(analysis()); });
    refresh();
}

bool RunAnalyser::coversRun() const {
    return m_context->trace() && m_context->trace()->eventCount() <= m_context->mostEventsAtOnce();
}

void RunAnalyser::refresh() {
    if (!m_context->trace()) return;
    Scope scope{.stepMarker = m_stepMarker};
    if (!coversRun()) scope.stretchEvents = m_context->mostEventsAtOnce() / 5;
    analyse(m_context->trace(), scope);
}

void RunAnalyser::setStepMarker(const QString& marker) {
    m_stepMarker = marker;
    refresh();
}

}  // namespace kt::gui
