#include "model/export/export.h"

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/parquet_export.h"
#include "cli/reading_options.h"
#include "model/base/draft_file.h"
#include "model/load/open.h"
#include "model/pack/pack.h"
#include "model/report/extract.h"

namespace kt::cli {
namespace {

struct ExportOptions {
    ReadingOptions reading;
    std::string output;
    std::string table;
    std::string run;
    std::string stepMarker;
    bool force = false;
};

/// Packs a session with all of its runs, or else the files as one run.
Status exportPack(const ExportOptions& options) {
    const ReadingOptions& reading = options.reading;
    if (reading.fromNs || reading.toNs || reading.import.strict)
        return fail(
            "a pack holds whole runs as they open, so it takes neither --from, --to nor --strict; export to a .ktrace "
            "first");
    if (Status usable = checkOutput(options.output, {options.force}); !usable) return usable;
    const bool isSession = reading.files.size() == 1 && isSessionFile(reading.files.front());
    const Result<Session> session =
        isSession ? loadSession(reading.files.front())
                  : Session{.name = std::filesystem::path(options.output).stem().string(),
                            .runs = {{.files = reading.files, .outcome = "opened", .table = reading.import.table}}};
    Progress progress;
    return session.and_then([&](const Session& loaded) { return writePack(loaded, options.output, progress); });
}

Result<int> runExport(const ExportOptions& options) {
    if (query::isParquetPath(options.output)) {
        const query::ParquetOptions parquet{options.output, options.table, options.run, options.force};
        return exportToParquet(options.reading, options.stepMarker, parquet).map([] { return exitDone; });
    }
    if (!(options.table + options.run + options.stepMarker).empty())
        return fail("--table, --run and --step are for Parquet: give -o a name that ends in .parquet or in a slash");
    if (options.output.ends_with(packExtension)) return exportPack(options).map([] { return exitDone; });
    if (const Status usable = checkExportPath(options.output, filesOf(options.reading.files), options.force); !usable)
        return fail(usable.error());
    const Result<Input> input = openInput(options.reading);
    if (!input) return fail(input.error());
    printWarnings(*input->trace);
    Progress progress;
    return exportSpan(*input->trace, options.output, input->span, progress, options.force).map([] { return exitDone; });
}

}  // namespace

Action declareExport(CLI::App& app) {
    const auto options = std::make_shared<ExportOptions>();
    declareFiles(app, options->reading);
    std::string extensions;
    for (const ExportFormat& format : exportFormats()) extensions.append(" ").append(format.extension);
    extensions.append(" ").append(packExtension);
    extensions += " .parquet; or FOLDER/, for Parquet files by run and rank";
    app.add_option("-o,--output", options->output, "The file to write, in the format of its extension:" + extensions)
        ->type_name("FILE")
        ->required();
    app.add_flag("-f,--force", options->force, "Replace the file if it exists");
    app.add_option("--table", options->table, "For Parquet: the table to write; events, or all in a folder, by default")
        ->type_name("NAME");
    app.add_option("--run", options->run, "For a folder: the run's name; that of the input by default")
        ->type_name("NAME");
    declareStepMarker(app, options->stepMarker);
    declareInputFlags(app, options->reading);
    return [options] { return runExport(*options); };
}

}  // namespace kt::cli
