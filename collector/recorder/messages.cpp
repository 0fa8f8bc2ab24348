#include "collector/recorder/messages.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <re2/re2.h>

#include "model/base/os/descriptors.h"
#include "model/base/text.h"
#include "model/report/reports.h"
#include "model/trace/trace_builder.h"

namespace kt::recorder {

void printMessage(std::string_view message) {
    os::writeAll(os::standardError, fmt::format("kerneltrail: {}\n", printable(message)));
}

bool isEarlierLog(std::string_view start) {
    static const RE2 summary(R"(^[\w ]+:\n *Share +Total +\w+ +Mean +Min +Max +Name\n)", RE2::Latin1);
    if (RE2::PartialMatch(std::string(start), summary)) return true;

    if (start.starts_with('\n')) start.remove_prefix(1);
    const std::string_view header = start.substr(0, start.find('\n'));
    const TracePtr empty = TraceBuilder().snapshot();
    Progress progress;
    return std::ranges::any_of(std::array{"gpu-trace", "api-trace", "kernels", "metrics", "verdicts"}, [&](auto name) {
        const Result<TablePtr> table = makeReport(name, empty, TimeSpan::all(), progress);
        const auto names = [&](std::string Column::* heading) {
            return std::ranges::all_of((*table)->columns(), [&](const Column& column) {
                return column.secondary || header.find(column.*heading) != std::string_view::npos;
            });
        };
        return table && !(*table)->columns().empty() && (names(&Column::key) || names(&Column::title));
    });
}

}  // namespace kt::recorder
