#include "model/load/merge_limit.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "model/base/units.h"
#include "model/store/paged_reader.h"

namespace kt {

Status checkMergeFits(std::span<const std::string> files, std::uint64_t memoryBytes, Progress& progress) {
    std::uint64_t events = 0, mostEvents = 0;
    for (const std::string& file : files) {
        if (std::error_code ignored; file == "-" || !std::filesystem::is_regular_file(file, ignored)) continue;
        Progress stage(progress, 0, 0);
        const TracePtr trace = openPagedKtrace(file, Paging::whenWorthwhile(), stage);
        if (!trace) continue;
        events += trace->eventCount();
        mostEvents = std::max<std::uint64_t>(mostEvents, trace->eventCount());
    }
    // Each file is freed once it has been copied into the merged trace.
    constexpr std::uint64_t bytesPerEvent = 18;
    const std::uint64_t neededBytes = bytesPerEvent * (events + mostEvents);
    if (neededBytes <= memoryBytes) return {};
    return fail(
        fmt::format("these {} files are too large to open as one trace: merging their {} events needs about {} of "
                    "memory, and there "
                    "is {}. Open them one at a time, or first cut each with 'kerneltrail export FILE --from T --to T'",
                    files.size(), formatCount(events), formatBytes(neededBytes), formatBytes(memoryBytes)));
}

}  // namespace kt
