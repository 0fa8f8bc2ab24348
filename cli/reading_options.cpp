#include "cli/reading_options.h"

#include <cstdio>

#include <fmt/format.h>

#include "model/base/duration.h"
#include "model/base/os/descriptors.h"
#include "model/base/os/paths.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/import/text/text_import.h"
#include "model/load/open.h"
#include "model/tables/event_table.h"

namespace kt::cli {
namespace {

constexpr const char* tableGroup = "Tables (CSV and text), where guessing goes wrong";

bool printedSomething = false;

void declareTime(CLI::App& app, const std::string& flag, std::optional<std::int64_t>& timeNs, const std::string& help) {
    declareParsed(app, flag, timeNs, parseDuration, "time; write one such as 1.5s or 200ms", help)->type_name("TIME");
}

void declareCharacter(CLI::App& app, const std::string& flag, std::optional<char>& character, const std::string& help) {
    const auto read = [flag, &character](const std::string& given) {
        const std::string text = given == "tab" || given == "\\t" ? "\t" : given;
        if (text.size() != 1) throw CLI::ValidationError(flag, fmt::format("'{}' is not one character", given));
        character = text.front();
    };
    app.add_option_function<std::string>(flag, read, help)->type_name("CHAR")->group(tableGroup);
}

void declareTableFlags(CLI::App& app, TableOptions& table) {
    declareCharacter(app, "--separator", table.separator, "What stands between columns, such as ';' or tab");
    declareCharacter(app, "--decimal-mark", table.decimalMark, "'.' or ','");
    std::vector<std::string_view> roles;
    for (const ColumnRole& role : columnRoles()) roles.push_back(role.key);
    const auto readColumns = [&table](const std::vector<std::string>& pairs) {
        for (const std::string& pair : pairs) {
            const std::size_t sign = pair.find('=');
            if (sign == std::string::npos)
                throw CLI::ValidationError("--column", "write ROLE=HEADER, such as duration=Elapsed");
            table.columns[pair.substr(0, sign)] = pair.substr(sign + 1);
        }
    };
    app.add_option_function<std::vector<std::string>>(
           "--column", readColumns, fmt::format("Which column holds what. Roles: {}", fmt::join(roles, ", ")))
        ->type_name("ROLE=HEADER")
        ->allow_extra_args(false)
        ->group(tableGroup);
    app.add_option("--time-unit", table.timeUnit, fmt::format("Of time columns: {}", fmt::join(timeUnitNames(), ", ")))
        ->type_name(fmt::to_string(fmt::join(timeUnitNames(), "|")))
        ->option_text("UNIT")
        ->group(tableGroup);
    app.add_option("--size-unit", table.sizeUnit, fmt::format("Of size columns: {}", fmt::join(sizeUnitNames(), ", ")))
        ->type_name(fmt::to_string(fmt::join(sizeUnitNames(), "|")))
        ->option_text("UNIT")
        ->group(tableGroup);
}

Result<TimeSpan> spanOf(const Trace& trace, const ReadingOptions& options) {
    TimeSpan span = TimeSpan::all();
    if (!options.fromNs && !options.toNs) return span;
    if (trace.eventCount() == 0) return fail("--from and --to need events with times, and this trace has none");
    const std::int64_t lengthNs = trace.span().endNs - trace.originNs();
    if (options.fromNs > lengthNs)
        return fail(fmt::format("--from {} lies beyond the trace, which lasts {}", exactDuration(*options.fromNs),
                                formatDuration(lengthNs)));
    if (options.fromNs) span.startNs = trace.originNs() + *options.fromNs;
    if (options.toNs && *options.toNs <= lengthNs) span.endNs = trace.originNs() + *options.toNs;
    return span;
}

}  // namespace

void declareFiles(CLI::App& app, ReadingOptions& options) {
    const auto take = [&options](const std::vector<std::string>& words) {
        for (const std::string& word : words)
            std::ranges::copy(os::pathsMeantBy(word), std::back_inserter(options.files));
    };
    app.add_option_function<std::vector<std::string>>(
           "FILE", take, "Traces of any known format, folders of them, or - for standard input")
        ->required()
        ->type_name("");
}

void declareStepMarker(CLI::App& app, std::string& marker) {
    app.add_option("--step", marker, "The range, mark or kernel with which each step begins")->option_text("NAME");
}

void declareFormat(CLI::App& app, ReadingOptions& options) {
    const auto read = [&options](const std::string& name) {
        options.style.format =
            name == "json" ? OutputFormat::Json : (name == "csv" ? OutputFormat::Csv : OutputFormat::Table);
    };
    app.add_option_function<std::string>("--format", read, "For people, or in base units for programs")
        ->check(CLI::IsMember({"table", "csv", "json"}))
        ->option_text("table|csv|json");
    app.add_flag("--wide", options.style.wide, "Show full names and every column in a table");
}

void declareInputFlags(CLI::App& app, ReadingOptions& options) {
    declareTime(app, "--from", options.fromNs,
                "Leave out what ends before this time since the trace's start, such as 1.5s");
    declareTime(app, "--to", options.toNs, "Leave out what starts at this time or later");
    app.add_flag("--strict", options.import.strict, "Fail where the input would be repaired or partly skipped");
    declareTableFlags(app, options.import.table);
}

void declareReadingOptions(CLI::App& app, ReadingOptions& options) {
    declareFiles(app, options);
    declareFormat(app, options);
    declareInputFlags(app, options);
}

Result<Input> openInput(const ReadingOptions& options) {
    return openInput(options, options.files);
}

Result<Input> openInput(const ReadingOptions& options, std::span<const std::string> files) {
    Progress progress;
    return openInput(options, files, progress);
}

Result<Input> openInput(const ReadingOptions& options, std::span<const std::string> files, Progress& progress) {
    if (options.toNs && *options.toNs <= options.fromNs.value_or(0)) return fail("--to must be later than --from");
    const auto open = [&](EventUse use) -> Result<Input> {
        ImportOptions import = options.import;
        import.use = use;
        const Result<TracePtr> trace = openTrace(files, import, progress);
        if (!trace) return fail(trace.error());
        return spanOf(**trace, options).map([&](TimeSpan span) { return Input{*trace, span}; });
    };
    if (!options.fromNs && !options.toNs) return open(options.import.use);
    Result<Input> input = open(EventUse::TotalsOrPart);
    // Sorting and analysing go back and forth, which is slow where the pages of the span do not all stay in the cache.
    constexpr std::size_t mostCachedEvents = 15'000'000;
    const bool tooLong = input && input->trace->isPaged() &&
                         countEvents(lanePartsIn(*input->trace, std::nullopt, input->span)) > mostCachedEvents;
    return tooLong ? open(EventUse::All) : input;
}

std::vector<std::string> warningsOf(const Trace& trace) {
    constexpr std::size_t mostLines = 10;
    std::vector<std::string> lines;
    std::size_t count = 0;
    for (const Notice& notice : trace.notices())
        if (notice.severity == Severity::Warning && ++count <= mostLines)
            lines.push_back("warning: " + printable(notice.message));
    if (count > mostLines) lines.push_back("'kerneltrail info' lists " + countOf(count - mostLines, "more warning"));
    if (count == 0 && !trace.complete()) lines.emplace_back("warning: some of the run's data is missing");
    return lines;
}

void printWarnings(const Trace& trace) {
    for (const std::string& line : warningsOf(trace)) fmt::print(stderr, "kerneltrail: {}\n", line);
}

Status print(std::string_view text) {
    printedSomething = printedSomething || !text.empty();
    std::fflush(stdout);
    return writeToDescriptor(os::standardOutput, "the output")(text);
}

bool hasPrinted() {
    return printedSomething;
}

Status printTable(const Table& table, const TableStyle& style) {
    Progress progress;
    return writeTable(table, style, print, progress);
}

}  // namespace kt::cli
