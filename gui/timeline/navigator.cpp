#include "gui/timeline/navigator.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "gui/common/event_limit.h"
#include "gui/timeline/viewport.h"

namespace kt::gui {
namespace {

constexpr double marginShare = 0.015;

TimeSpan extentOf(const Trace& trace) {
    std::optional<TimeSpan> extent;
    if (trace.eventCount() > 0) extent = trace.span();
    for (std::uint32_t index = 0; index < trace.counterCount(); ++index) {
        const auto samples = trace.samples(CounterId{index});
        if (samples.empty()) continue;
        const TimeSpan span{samples.front().timeNs, samples.back().timeNs};
        extent = united(extent.value_or(span), span);
    }
    return extent.value_or(TimeSpan{});
}

// Set-up often leaves a few tiny memsets seconds before the real work, which would then open as a sliver.
TimeSpan bulkOf(const Trace& trace, TimeSpan work) {
    std::vector<const Lane*> lanes;
    for (std::uint32_t index = 0; index < trace.trackCount(); ++index) {
        if (trace.track(TrackId{index}).kind != TrackKind::Stream) continue;
        for (const Lane& lane : trace.lanes(TrackId{index})) lanes.push_back(&lane);
    }
    const auto busyNs = [&](TimeSpan span) {
        std::int64_t totalNs = 0;
        for (const Lane* lane : lanes)
            totalNs += (trace.isPaged() ? roughAggregate(*lane, span) : lane->aggregate(span)).busyNs;
        return totalNs;
    };
    const std::int64_t negligibleNs = busyNs(work) / 100;
    if (negligibleNs == 0) return work;
    TimeSpan bulk = work;
    for (std::int64_t stepNs = work.durationNs() / 2; stepNs > work.durationNs() / 10'000; stepNs /= 2) {
        if (busyNs({work.startNs, bulk.startNs + stepNs}) <= negligibleNs) bulk.startNs += stepNs;
        if (busyNs({bulk.endNs - stepNs, work.endNs}) <= negligibleNs) bulk.endNs -= stepNs;
    }
    const bool isSliver = bulk.durationNs() > 0 && bulk.durationNs() < work.durationNs() / 4;
    return isSliver ? clamped(padded(bulk, 0.05), work) : work;
}

}  // namespace

void Navigator::reset(const Trace* trace) {
    m_trail = {};
    m_following = Following::Everything;
    trace ? grow(*trace) : Q_EMIT changed();
}

void Navigator::grow(const Trace& trace) {
    const TimeSpan extent = extentOf(trace);
    TimeSpan work = trace.gpuSpan().value_or(extent);
    if (trace.complete() && m_leastWorkNs == 0) work = bulkOf(trace, work);
    work.endNs = std::max(work.endNs, work.startNs + m_leastWorkNs);
    m_home = padded(work, marginShare);
    m_bounds = united(padded(extent, marginShare), m_home);
    if (m_following == Following::Everything) m_view = m_home;
    if (m_following == Following::End) m_view = endView();
    m_view = clamped(m_view, m_bounds);
    Q_EMIT changed();
}

void Navigator::jumpTo(TimeSpan view) {
    m_trail.endGesture();
    change(view, &Trail<TimeSpan>::jumpFrom);
}

void Navigator::moveTo(TimeSpan view) {
    if (clamped(view, m_bounds) != m_view) change(view, &Trail<TimeSpan>::moveFrom);
}

void Navigator::followEnd() {
    jumpTo(endView());
    m_following = Following::End;
}

void Navigator::change(TimeSpan view, void (Trail<TimeSpan>::*leave)(TimeSpan)) {
    view = clamped(view, m_bounds);
    m_following = view == m_home ? Following::Everything : Following::Nothing;
    if (view == m_view) return;
    (m_trail.*leave)(m_view);
    m_view = view;
    Q_EMIT changed();
}

void Navigator::returnTo(std::optional<TimeSpan> view) {
    if (!view) return;
    m_view = clamped(*view, m_bounds);
    m_following = Following::Nothing;
    Q_EMIT changed();
}

}  // namespace kt::gui
