#include "gui/shell/status_text.h"

#include <QStringList>

#include "gui/common/text.h"
#include "gui/common/trace_contents.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

QString recordingText(const Recording& recording) {
    QString state = recording.isPaused() ? QObject::tr("Paused") : QObject::tr("Recording");
    if (recording.isCheck()) state = QObject::tr("Checking");
    if (recording.isStopping()) state = QObject::tr("Stopping");
    const qint64 seconds = recording.elapsedMs() / 1000;
    const auto twoDigits = [](qint64 number) { return QString::number(number).rightJustified(2, '0'); };
    const qint64 minutes = seconds / 60;
    const QString start =
        minutes < 60 ? QString::number(minutes) : QString::number(minutes / 60) + ':' + twoDigits(minutes % 60);
    return QString("%1 %2:%3").arg(state, start, twoDigits(seconds % 60));
}

QStringList contentsOf(const Trace& trace) {
    QStringList parts;
    const auto count = [&](EventKind kind, std::string_view noun, std::string_view plural = {}) {
        if (const std::uint64_t sum = countOfKind(trace, kind); sum > 0) parts << toQString(countOf(sum, noun, plural));
    };
    count(EventKind::Kernel, "kernel");
    count(EventKind::Graph, "graph");
    count(EventKind::Copy, "copy", "copies");
    count(EventKind::Memset, "memset");
    count(EventKind::ApiCall, "API call");
    count(EventKind::Range, "range");
    count(EventKind::Operator, "operator");
    count(EventKind::CpuSample, "CPU sample");
    if (!trace.metrics().empty()) parts << toQString(countOf(trace.metrics().size(), "metric"));
    if (!trace.faults().empty()) parts << toQString(countOf(trace.faults().size(), "fault"));
    if (trace.eventCount() == 0 && trace.faults().empty()) {
        parts << (parts.isEmpty() ? QObject::tr("no events") : QObject::tr("totals only, so there is no timeline"));
    } else if (trace.eventCount() > 0 && trace.timeBase() != TimeBase::Measured) {
        parts << (trace.timeBase() == TimeBase::OrderOnly ? QObject::tr("order only") : QObject::tr("replayed"));
    }
    return parts;
}

}  // namespace

QString statusText(SessionDocument& document) {
    QStringList parts;
    if (document.recording()) {
        parts << recordingText(*document.recording());
    } else if (const std::size_t runs = document.session().runs.size(); runs > 1 && document.shownRun()) {
        parts << QObject::tr("Run %1 of %2").arg(*document.shownRun() + 1).arg(runs);
    }
    if (const TracePtr& trace = document.context()->trace()) {
        parts << contentsOf(*trace);
        if (!document.recording() && !trace->complete())
            parts << (trace->notices().empty() ? QObject::tr("incomplete") : QObject::tr("incomplete: see Notices"));
    }
    if (const auto& span = document.context()->selectedSpan())
        parts << QObject::tr("%1 selected").arg(toQString(formatDuration(span->durationNs())));
    return parts.join("   ·   ");
}

}  // namespace kt::gui
