#pragma once

// The notices by which an export of a span says what it was cut from, and which answers it cannot give. Files keep
// them, and reports know them by their words, so the words must stay as they are.

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/trace/trace.h"

namespace kt {

/// Every extract has this one. The times count from the source's origin.
Notice extractNotice(TimeSpan kept, std::int64_t sourceNs);
/// Memory was held when the extract began.
Notice cutPeaksNotice();
/// So many launches of the extract have all their GPU work outside it.
Notice cutLaunchesNotice(std::uint64_t count);
/// The ranges of this name, or of any, launched GPU work that the extract does not link to them.
Notice cutRangesNotice(std::optional<std::string_view> name);

bool isAboutExtract(const Notice& notice);
bool isExtract(const Trace& trace);
bool hasCutPeaks(const Trace& trace);
std::uint64_t cutLaunchCount(const Trace& trace);
bool hasCutRanges(const Trace& trace, std::string_view name);

}  // namespace kt
