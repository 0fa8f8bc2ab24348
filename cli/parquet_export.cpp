#include "cli/parquet_export.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "model/base/message.h"
#include "model/base/os/paths.h"
#include "model/load/open.h"

namespace kt::cli {
namespace {

/// The name of the one file or folder, or of the folder that holds the first file.
std::string defaultRunName(const std::vector<std::string>& inputs) {
    std::error_code ignored;
    const std::filesystem::path first = os::realPath(inputs.front(), ignored);
    if (std::filesystem::is_directory(first)) return first.filename().string();
    return (inputs.size() == 1 ? first.stem() : first.parent_path().filename()).string();
}

}  // namespace

Status exportToParquet(const ReadingOptions& reading, const std::string& stepMarker, query::ParquetOptions options) {
    const bool isFolder = query::isParquetFolder(options.path);
    if (!isFolder && !options.run.empty()) return fail("--run names a partition, so it needs a folder: -o NAME/");
    if (options.run.empty()) options.run = defaultRunName(reading.files);
    if (Status usable = query::checkParquetOptions(options); !usable) return usable;
    const auto sourceOf = [&](const Input& input) {
        printWarnings(*input.trace);
        return query::Source{input.trace, input.span, stepMarker};
    };
    Progress progress;
    if (!isFolder) {
        return openInput(reading).and_then(
            [&](const Input& input) { return query::exportParquet(sourceOf(input), options, progress); });
    }

    query::ParquetFolder folder(options);
    bool hasTraces = false;
    for (const std::string& file : filesOf(reading.files)) {
        const Result<Input> input = openInput(reading, {&file, 1});
        if (!input && (reading.import.strict || std::ranges::count(reading.files, file) > 0))
            return fail(input.error());
        if (!input) {
            fmt::print(stderr, "kerneltrail: warning: a file was skipped: {}\n",
                       printableMessage(input.error().message));
            continue;
        }
        if (const Status added = folder.add(sourceOf(*input), progress); !added)
            return fail(fmt::format("{}: {}", file, added.error().message));
        hasTraces = true;
    }
    return hasTraces ? Status() : fail(fmt::format("no file in {} is a trace", reading.files.front()));
}

}  // namespace kt::cli
