#include "gui/analysis/analyser.h"

#include <numeric>
#include <utility>

#include "gui/common/disposal.h"
#include "gui/common/event_limit.h"
#include "gui/common/text.h"

namespace kt::gui {
namespace {

/// From the middle of a run, where steps are steady.
TimeSpan stretchOf(const Trace& trace, std::size_t mostEvents) {
    const TimeSpan work = trace.gpuSpan().value_or(trace.span());
    TimeSpan span{std::midpoint(work.startNs, work.endNs), work.endNs};
    while (span.durationNs() > 1 && roughEventCount(trace, span) > mostEvents)
        span.endNs = std::midpoint(span.startNs, span.endNs);
    return span;
}

}  // namespace

void Analyser::analyse(const TracePtr& trace, const Scope& scope) {
    if (m_trace.lock() == trace && m_scope == scope && (m_finished || m_job.isRunning())) return;
    m_trace = trace;
    m_scope = scope;
    m_finished = false;
    m_job.start(
        [trace, scope](Progress& progress) {
            const TimeSpan span = scope.stretchEvents ? stretchOf(*trace, *scope.stretchEvents) : scope.span;
            return analyze(trace, span, progress, scope.stepMarker.toStdString());
        },
        [this](const Result<AnalysisPtr>& result) {
            m_finished = true;
            m_problem = result ? QString() : sentence(result.error().message);
            dropInBackground(std::exchange(m_analysis, result.value_or(nullptr)));
            Q_EMIT finished();
        });
}

void Analyser::forget() {
    m_job.cancel();
    m_finished = false;
    m_problem.clear();
    dropInBackground(std::exchange(m_analysis, nullptr));
}

}  // namespace kt::gui
