#include "model/trace/extract_notices.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "model/base/text.h"
#include "model/base/units.h"

namespace kt {
namespace {

constexpr std::string_view lead = "This extract ";

Notice noticeOf(std::string_view words, std::uint64_t count = 1) {
    return {.severity = Severity::Info, .message = std::string(lead).append(words), .count = count};
}

bool has(const Trace& trace, const Notice& notice) {
    return std::ranges::find(trace.notices(), notice.message, &Notice::message) != trace.notices().end();
}

}  // namespace

Notice extractNotice(TimeSpan kept, std::int64_t sourceNs) {
    return noticeOf(fmt::format("holds only the events from {} to {} of a trace that lasts {}.",
                                formatDuration(kept.startNs), formatDuration(kept.endNs), formatDuration(sourceNs)));
}

Notice cutPeaksNotice() {
    return noticeOf("lacks the memory that was allocated before it, so peaks of memory are unknown.");
}

Notice cutLaunchesNotice(std::uint64_t count) {
    return noticeOf(
        fmt::format("lacks the GPU work of {}, which ran outside it.", countOf(count, "launch", "launches")), count);
}

Notice cutRangesNotice(std::optional<std::string_view> name) {
    return noticeOf(fmt::format("cuts through the work of {}, whose GPU time is therefore unknown.",
                                name ? fmt::format("the range \"{}\"", *name) : "many ranges"));
}

bool isAboutExtract(const Notice& notice) {
    return notice.message.starts_with(lead);
}

bool isExtract(const Trace& trace) {
    return std::ranges::any_of(trace.notices(), isAboutExtract);
}

bool hasCutPeaks(const Trace& trace) {
    return has(trace, cutPeaksNotice());
}

std::uint64_t cutLaunchCount(const Trace& trace) {
    std::uint64_t count = 0;
    for (const Notice& notice : trace.notices())
        if (notice.message == cutLaunchesNotice(notice.count).message) count += notice.count;
    return count;
}

bool hasCutRanges(const Trace& trace, std::string_view name) {
    return has(trace, cutRangesNotice(name)) || has(trace, cutRangesNotice(std::nullopt));
}

}  // namespace kt
