#include "model/load/vendor_reports.h"

#include <filesystem>
#include <fstream>
#include <vector>

#include <fmt/format.h>

#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/paths.h"
#include "model/base/shell_words.h"
#include "model/base/text.h"
#include "model/import/common/byte_source.h"
#include "model/import/common/spool.h"
#include "model/import/sqlite/sqlite_import.h"
#include "model/import/text/text_import.h"
#include "model/load/vendor_tools.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view systemsMagic = "NVIDIA Tegra Profiler Report";
constexpr std::string_view computeMagic("NVR\0", 4);

std::vector<std::string> conversion(bool systems, const std::string& report, const std::string& output) {
    if (systems) return {"nsys", "export", "--type", "sqlite", "--output", output, report};
    return {"ncu", "--import", report, "--csv", "--page", "raw", "--print-units", "base"};
}

std::string lastLine(const std::string& path) {
    std::ifstream file(path);
    std::string last;
    for (std::string line; std::getline(file, line);) {
        if (!line.empty()) last = line;
    }
    return last;
}

}  // namespace

bool isVendorReport(std::string_view head) {
    return head.starts_with(systemsMagic) || head.starts_with(computeMagic);
}

Status importVendorReport(ByteSource& source, const std::string& plainPath, ImportContext& context) {
    const bool systems = source.peek(systemsMagic.size()) == systemsMagic;
    const std::string extension = systems ? ".nsys-rep" : ".ncu-rep";
    const std::string shown = plainPath.empty() ? "report" + extension : plainPath;
    const std::string shownOutput = fs::path(shown).replace_extension(systems ? ".sqlite" : ".csv").string();
    const std::vector<std::string> words = conversion(systems, shown, shownOutput);
    const std::string command = joinWords(words) + (systems ? "" : " > " + quoteWord(shownOutput));
    const std::vector<std::string> programs = findVendorTools(words.front());
    if (programs.empty()) {
        return fail(
            fmt::format("{} is an Nsight {} report, which only {} can read, and that is neither on PATH nor "
                        "in its usual folders. Run this where it is installed, and open {}:\n  {}",
                        context.fileName, systems ? "Systems" : "Compute", words.front(), shownOutput, command));
    }

    const auto folder = TemporaryFolder::create();
    if (!folder) return fail(folder.error());
    // The tools go by the extension.
    const fs::path given = fs::path(plainPath).extension();
    const bool named = given == extension || (systems && given == ".qdrep");
    const std::string report = named ? os::fullPath(plainPath).string() : folder->file("report" + extension);
    if (!named) {
        if (Status copied = spool(source, report, context.progress); !copied) return copied;
    }
    // A release cannot read the reports of later ones, so each copy gets a try.
    std::string firstFailure;
    for (std::size_t attempt = 0; attempt < programs.size(); ++attempt) {
        const auto file = [&](std::string_view name) { return folder->file(fmt::format("{}-{}", attempt, name)); };
        const std::string printed = file("printed"), errors = file("errors");
        const std::string output = systems ? file("report.sqlite") : printed;
        std::vector<std::string> arguments = conversion(systems, report, output);
        arguments.front() = programs[attempt];
        const Result<int> status = runProgram(arguments, printed, errors, context.progress);
        if (context.progress.isCancelled()) return cancelled();
        if (const auto converted = Input::open(output); status && *status == 0 && converted)
            return systems ? importSqlite(**converted, output, context) : importText(**converted, context);
        if (attempt > 0) continue;
        const std::string said = lastLine(errors).empty() ? lastLine(printed) : lastLine(errors);
        firstFailure = !status ? status.error().message
                               : fmt::format(
                                     "{} could not convert {} (exit status {}): {}\n  It must be at least as new as "
                                     "the release that wrote the report. The command is:\n  {}",
                                     programs.front(), context.fileName, *status, printable(said), command);
    }
    return fail(firstFailure);
}

}  // namespace kt
