#include "cli/json_schemas.h"

#include <functional>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collector/counters/metric_list.h"
#include "model/analysis/diff.h"
#include "model/report/analysis/step_tables.h"
#include "model/report/reports.h"
#include "model/trace/trace_builder.h"

namespace kt::cli {
namespace schema {
namespace {

using Json = nlohmann::ordered_json;
using Members = std::vector<std::pair<std::string, Json>>;

Json typed(const char* type, std::string_view description) {
    Json value{{"type", type}};
    if (!description.empty()) value["description"] = description;
    return value;
}
Json text(std::string_view description = {}) {
    return typed("string", description);
}
Json integer(std::string_view description = {}) {
    return typed("integer", description);
}
Json number(std::string_view description = {}) {
    return typed("number", description);
}
Json boolean(std::string_view description = {}) {
    return typed("boolean", description);
}

Json oneOf(const std::vector<std::string>& words, std::string_view description = {}) {
    Json value = text(description);
    value["enum"] = words;
    return value;
}

/// Null stands for what is unknown, or was not collected.
Json orNull(Json value) {
    if (!value["type"].is_array()) value["type"] = Json::array({value["type"]});
    value["type"].push_back("null");
    return value;
}

Json listOf(const Json& item, std::string_view description = {}) {
    Json value = typed("array", description);
    value["items"] = item;
    return value;
}

/// It allows further members, since later releases may add some.
Json object(const Members& required, const Members& optional = {}, std::string_view description = {}) {
    Json value = typed("object", description);
    value["required"] = Json::array();
    for (const auto& [key, member] : required) value["required"].push_back(key);
    for (const Members* members : {&required, &optional})
        for (const auto& [key, member] : *members) value["properties"][key] = member;
    return value;
}

Json textsByName(std::string_view description) {
    Json value = typed("object", description);
    value["additionalProperties"] = text();
    return value;
}

Json cellOf(const Column& column) {
    const auto in = [&](const char* unit) { return fmt::format("{}, in {}", column.title, unit); };
    switch (column.unit) {
    case Unit::Text:
    case Unit::Name:
    case Unit::LongText: return text(column.title);
    case Unit::Count:
    case Unit::Id: return integer(column.title);
    case Unit::Number: return {{"type", {"number", "string"}}, {"description", column.title}};
    case Unit::Nanoseconds: return number(in("nanoseconds"));
    case Unit::Timestamp: return integer(in("nanoseconds since the trace's start"));
    case Unit::Bytes: return number(in("bytes"));
    case Unit::BytesPerSecond: return number(in("bytes a second"));
    case Unit::FlopsPerSecond: return number(in("floating-point operations a second"));
    case Unit::Percent: return number(in("percent"));
    }
    return Json::object();
}

Json rowsOf(std::span<const Column> columns, std::string_view description = {}) {
    Members required, optional;
    for (const Column& column : columns) {
        required.emplace_back(column.key, orNull(cellOf(column)));
        if (column.key == "p95_ns")
            optional.emplace_back("quantile_error_percent", orNull(number("Only where the percentiles are estimates")));
    }
    return listOf(object(required, optional), description);
}

Json rowsOf(const TablePtr& table, std::string_view description = {}) {
    return rowsOf(table->columns(), description);
}

Result<Json> ofReport(std::string_view name) {
    Progress progress;
    return makeReport(name, TraceBuilder().snapshot(), TimeSpan::all(), progress).map([&](const TablePtr& table) {
        return rowsOf(table, findReport(name)->title);
    });
}

Json ofQuery() {
    Json row = typed("object", "A row, by the query's columns");
    row["additionalProperties"] = {
        {"type", {"number", "string", "null"}},
        {"description", "An integer is exact at any size, true and false are 1 and 0, and a list is JSON text"}};
    return listOf(row);
}

Json ofInfo() {
    const Json versions = textsByName("The versions of libraries and tools");
    const Json run = object({{"file", orNull(text())},
                             {"format", orNull(text("For people"))},
                             {"host", orNull(text())},
                             {"rank", orNull(integer())},
                             {"command", listOf(text())},
                             {"versions", versions},
                             {"complete", boolean()},
                             {"exit_code", orNull(integer())},
                             {"signal", orNull(integer())},
                             {"ending", orNull(text("For people"))},
                             {"alignment_ns", orNull(integer("What was added to this run's times"))},
                             {"alignment_error_ns", orNull(integer())}});
    const Json process = object({{"pid", orNull(integer())},
                                 {"name", orNull(text())},
                                 {"host", orNull(text())},
                                 {"rank", orNull(integer())},
                                 {"versions", versions}});
    const Json device = object({{"ordinal", orNull(integer())},
                                {"name", orNull(text())},
                                {"uuid", orNull(text())},
                                {"host", orNull(text())},
                                {"sm_count", orNull(integer())},
                                {"memory_bytes", orNull(integer())}});
    const Json notice = object({{"message", text("For people; its wording can change")},
                                {"severity", oneOf({"note", "warning"})},
                                {"count", integer()},
                                {"file", orNull(text())},
                                {"line", orNull(integer())},
                                {"code", orNull(text("Stable, for programs"))},
                                {"fields", textsByName("The values in the message")}});
    return object({{"kernel_count", orNull(integer("Without graphs that were traced as a whole"))},
                   {"kernel_time_ns", orNull(integer("Overlapping time counts twice"))},
                   {"memcpy_count", orNull(integer("Without unified-memory migrations"))},
                   {"memcpy_time_ns", orNull(integer())},
                   {"memcpy_bytes", orNull(integer())},
                   {"memset_count", orNull(integer())},
                   {"api_count", orNull(integer())},
                   {"range_count", orNull(integer("Without framework operators"))},
                   {"device_count", orNull(integer("Devices that did work"))},
                   {"process_count", orNull(integer("Processes that did work"))},
                   {"duration_ns", orNull(integer("From the trace's start to the end of its last event"))},
                   {"complete", boolean("False if data is known to be missing")},
                   {"time_base", oneOf({"measured", "order-only", "replayed"})},
                   {"fault_count", integer()},
                   {"runs", listOf(run)},
                   {"processes", listOf(process)},
                   {"devices", listOf(device)},
                   {"notices", listOf(notice, "What was dropped, repaired, guessed or skipped")}});
}

Json ofSteps(const Analysis& empty) {
    return object({{"name", text("The range or kernel with which each step begins")},
                   {"source", oneOf({"ranges", "kernels"})},
                   {"count", integer()},
                   {"median_ns", integer()},
                   {"durations_ns", listOf(integer())},
                   {"outliers", rowsOf(outliersTable(empty), "The slow steps")},
                   {"warm_up", integer("How many of the first steps are not steady")},
                   {"idle_ns", integer("The GPU's idle time in a steady step")},
                   {"profiler_ns", integer("What the profiler added to a steady step")},
                   {"flops", orNull(number("Floating-point operations in a steady step"))},
                   {"flops_utilisation_percent", orNull(number())},
                   {"kinds", rowsOf(stepKindsTable(empty))},
                   {"phases", rowsOf(phasesTable(empty))},
                   {"work", rowsOf(stepWorkTable(empty), "The GPU work of a steady step")}});
}

Json ofAnalysis(const Analysis& empty) {
    const auto findings = [&](std::string_view which) { return rowsOf(findingsTable(empty, {}), which); };
    const Json path = rowsOf(pathTable(empty.path), "What the length of the run depends on");
    const Json startUp = object({{"duration_ns", orNull(integer())},
                                 {"critical_path", path},
                                 {"findings", findings("What would save time once")}});
    const Json whatIf = object({{"kernels", listOf(text())},
                                {"speed_up", number()},
                                {"launches", integer()},
                                {"kernel_ns", integer()},
                                {"new_run_ns", integer()},
                                {"saving_ns", integer()}});
    return object(
        {{"run_ns", orNull(integer("From the first to the last GPU work"))},
         {"findings", findings("What to fix, the greatest saving first")},
         {"folded", findings("Minor findings")},
         {"start_up", startUp},
         {"critical_path", path},
         {"breakdown", rowsOf(breakdownTable(empty.trace(), empty.devices), "By device")},
         {"idle_causes", rowsOf(idleCausesTable(empty))},
         {"longest_gaps", rowsOf(longestGapsTable(empty))},
         {"steps", orNull(ofSteps(empty))},
         {"what_if", listOf(whatIf, "One for each --what-if")},
         {"lacks", listOf(object({{"data", text()}, {"consequence", text()}}), "What the trace does not say")}});
}

Result<Json> ofAnalyze() {
    Progress progress;
    return analyze(TraceBuilder().snapshot(), TimeSpan::all(), progress).map([](const AnalysisPtr& empty) {
        return ofAnalysis(*empty);
    });
}

Json ofDiff() {
    const Json total = object(
        {{"before_ns", orNull(integer())}, {"after_ns", orNull(integer())}, {"delta_percent", orNull(number())}});
    const Json changes = rowsOf(diffTable({}), "What appeared, vanished, or became slower or faster");
    const Json steps = object({{"before_count", integer()},
                               {"after_count", integer()},
                               {"median", total},
                               {"mean", total},
                               {"idle", total},
                               {"changes", changes}},
                              {}, "For one steady step");
    return object({{"steps", orNull(steps)},
                   {"run", total},
                   {"gpu_time", total},
                   {"changes", changes},
                   {"notes", listOf(text())},
                   {"gate", orNull(object({{"passed", boolean()}, {"reason", text()}}, {}, "With --fail-above"))}});
}

Json ofDoctor() {
    const Json check =
        object({{"name", text()}, {"ok", boolean()}, {"detail", text()}, {"remedy", text("Empty where all is well")}});
    return object({{"can_record_gpu", boolean()}, {"summary", text()}, {"checks", listOf(check)}});
}

Json ofExport() {
    const Json event = object({{"ph", text("The phase, as in Chrome's Trace Event Format")},
                               {"name", text()},
                               {"pid", integer("A group of rows")}},
                              {{"tid", integer("A row")},
                               {"ts", number("Microseconds since the trace's start")},
                               {"dur", number("Microseconds")},
                               {"cat", text()},
                               {"id", integer("Joins the two ends of an arrow")},
                               {"bp", text()},
                               {"s", text()},
                               {"args", typed("object", "Named as the columns of the SQLite export")}});
    return object(
        {{"kerneltrail", object({{"version", integer()}, {"origin_ns", text("The trace's start, in digits")}})},
         {"displayTimeUnit", text()},
         {"traceEvents", listOf(event)}});
}

Json ofStatus() {
    Json line = object(
        {{"event", text("Such as started, output, recording, paused, ended, error or detached; more may be added")}},
        {{"path", text("Of the trace")},
         {"exit_code", orNull(integer())},
         {"signal", orNull(integer())},
         {"ending", text("For people")},
         {"complete", boolean()},
         {"message", text("For people")},
         {"host", text()},
         {"run", text("What to give to kerneltrail fetch")},
         {"task", text("Only from the tasks of a remote job")}});
    const auto needs = [&](const char* event, const std::vector<std::string>& keys) {
        Json& rule = line["allOf"].emplace_back();
        rule["if"]["properties"]["event"]["const"] = event;
        rule["then"]["required"] = keys;
    };
    needs("output", {"path"});
    needs("ended", {"exit_code", "signal", "ending", "complete"});
    needs("error", {"message"});
    needs("detached", {"host", "run"});
    return line;
}

Json ofError() {
    return object({{"error", object({{"kind", oneOf({"usage", "failure"}, "Whether the arguments were not understood")},
                                     {"message", text("For people; its wording can change")},
                                     {"exit_code", integer()}})}});
}

struct Entry {
    std::string name;
    std::string title;
    std::function<Result<Json>()> make;
};

std::vector<Entry> entries() {
    std::vector<Entry> all{
        {"info", "kerneltrail info --format json", ofInfo},
        {"analyze", "kerneltrail analyze --format json", ofAnalyze},
        {"diff", "kerneltrail diff --format json", ofDiff},
        {"query", "kerneltrail query --format json", ofQuery},
        {"check", "kerneltrail check --format json", [] { return ofReport("faults"); }},
        {"doctor", "kerneltrail doctor --format json", ofDoctor},
        {"record", "kerneltrail record --list-metrics --format json", [] { return rowsOf(counters::metricColumns()); }},
        {"export", "kerneltrail export -o FILE.json", ofExport},
        {"status", "One line of --status-fd", ofStatus},
        {"error", "Any command that fails under --format json", ofError}};
    for (const Report& report : reports()) {
        all.push_back({fmt::format("stats-{}", report.name),
                       fmt::format("kerneltrail stats --report {} --format json", report.name),
                       [&report] { return ofReport(report.name); }});
    }
    return all;
}

}  // namespace
}  // namespace schema

std::vector<std::string> schemaNames() {
    std::vector<std::string> names;
    for (const schema::Entry& entry : schema::entries()) names.push_back(entry.name);
    return names;
}

Result<std::string> schemaText(std::string_view name) {
    for (const schema::Entry& entry : schema::entries()) {
        if (entry.name != name) continue;
        return entry.make().map([&](const schema::Json& body) {
            schema::Json whole{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                               {"$id", "urn:kerneltrail:schema:" + entry.name},
                               {"title", entry.title}};
            whole.update(body);
            return whole.dump(2) + '\n';
        });
    }
    return fail(fmt::format("there is no schema '{}'; 'kerneltrail schema' lists them", name));
}

}  // namespace kt::cli
