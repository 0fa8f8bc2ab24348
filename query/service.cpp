#include "query/service.h"

#include <charconv>
#include <exception>

#include <fmt/format.h>

#include "model/base/message.h"
#include "model/base/out_of_memory.h"
#include "model/base/slab_memory.h"
#include "model/base/text.h"
#include "model/export/export.h"
#include "model/report/analysis/analysis_output.h"
#include "model/report/analysis/run_comparison.h"
#include "model/report/extract.h"
#include "model/report/reports.h"
#include "model/report/trace_info.h"
#include "query/batch_sender.h"
#include "query/parquet.h"
#include "query/protocol.h"

namespace kt::query {
namespace {

std::vector<std::string> splitWords(std::string_view request) {
    std::vector<std::string> words;
    for (std::size_t end = 0; (end = request.find('\0')) != std::string_view::npos; request.remove_prefix(end + 1))
        words.emplace_back(request.substr(0, end));
    return words;
}

std::string jsonText(std::string_view text) {
    std::string json;
    appendJsonString(json, text);
    return json;
}

template <class Items, class Json>
std::string jsonArray(const Items& items, const Json& jsonOf) {
    std::string json;
    for (const auto& item : items) json.append(json.empty() ? "" : ",").append(jsonOf(item));
    return "[" + json + "]";
}

std::string fieldsJson(const std::vector<Field>& fields) {
    return jsonArray(fields, [](const Field& field) {
        return fmt::format(R"([{},"{}",{}])", jsonText(field.name), static_cast<char>(field.type),
                           jsonText(field.meaning));
    });
}

std::string catalogJson(const Source& source) {
    const auto table = [&](const RelationSpec& spec) {
        return fmt::format("[{},{},{}]", jsonText(spec.name), jsonText(spec.meaning),
                           fieldsJson(spec.make(source)->fields()));
    };
    const auto report = [](const Report& it) {
        return fmt::format("[{},{}]", jsonText(it.name), fieldsJson(fieldsOfReport(it.name)));
    };
    return fmt::format(R"({{"tables":{},"reports":{}}})", jsonArray(relationSpecs(), table),
                       jsonArray(reports(), report));
}

TableStyle styleNamed(std::string_view name) {
    return {.format = name == "json" ? OutputFormat::Json : OutputFormat::Table};
}

/// FORMAT MARKER QUESTION...
Result<std::string> analysisOf(const Source& source, Words words, Progress& progress) {
    const Result<AnalysisPtr> analysis =
        analyze(source.trace, source.span, progress, words[1].empty() ? source.stepMarker : words[1]);
    if (!analysis) return fail(analysis.error());
    return whatIfs(*(*analysis)->graph, words.subspan(2)).and_then([&](const auto& answers) -> Result<std::string> {
        if (words[0] == "html") return analysisHtml(**analysis, answers);
        return analysisText(**analysis, answers, styleNamed(words[0]));
    });
}

/// FORMAT MARKER PERCENT
Result<std::string> comparisonOf(const Source& before, const Source& after, Words words, Progress& progress) {
    ComparisonOptions options{before.span, after.span, words[1].empty() ? before.stepMarker : words[1]};
    if (const std::string& limit = words[2]; !limit.empty())
        std::from_chars(limit.data(), limit.data() + limit.size(), options.limitPercent.emplace());
    return compareRuns(before.trace, after.trace, options, progress).map([&](const RunComparison& it) {
        return diffText(it.diff, it.steps, it.gate, styleNamed(words[0]));
    });
}

/// PATH FORCE TABLE RUN INPUT...
Status exportOf(const Source& source, Words words, Progress& progress) {
    const std::string& path = words[0];
    const bool force = !words[1].empty();
    if (isParquetPath(path))
        return exportParquet(source, {.path = path, .table = words[2], .run = words[3], .mayReplace = force}, progress);
    return checkExportPath(path, words.subspan(4), force).and_then([&] {
        return exportSpan(*source.trace, path, source.span, progress, force);
    });
}

}  // namespace

std::string Service::hold(Object object) {
    const std::scoped_lock lock(m_mutex);
    return m_objects.emplace(std::to_string(++m_lastHandle), std::move(object)).first->first;
}

void Service::release(const std::string& handle) {
    std::unique_lock lock(m_mutex);
    auto released = m_objects.extract(handle);
    lock.unlock();
    released = {};
    releaseSpareMemory();
}

template <class T>
Result<T> Service::find(const std::string& handle) const {
    const std::scoped_lock lock(m_mutex);
    const auto found = m_objects.find(handle);
    if (found == m_objects.end() || !std::holds_alternative<T>(found->second)) return fail("the trace is closed");
    return std::get<T>(found->second);
}

Result<std::string> Service::open(Words words, Progress& progress) {
    Result<Opened> opened = m_open(words, progress);
    if (!opened) return fail(opened.error());
    if (progress.isCancelled()) return cancelled();
    const Trace& trace = *opened->source.trace;
    return fmt::format(R"({{"handle":"{}","origin_ns":{},"events":{},"warnings":{}}})", hold(opened->source),
                       trace.originNs(), trace.eventCount(), jsonArray(opened->warnings, jsonText));
}

std::string Service::holdTable(const RelationPtr& table) {
    return fmt::format(R"({{"handle":"{}","fields":{}}})", hold(table), fieldsJson(table->fields()));
}

Result<std::string> Service::replyAbout(const Source& source, const std::string& verb, Words words,
                                        Progress& progress) {
    const auto is = [&](std::string_view name, std::size_t least) { return verb == name && words.size() >= least; };
    const auto held = [&](const RelationPtr& table) { return holdTable(table); };
    if (is("catalog", 0)) return catalogJson(source);
    if (is("table", 1)) return openRelation(source, words[0], words.subspan(1), progress).map(held);
    if (is("sql-table", 1)) {
        const Source unordered{source.trace, source.span, source.stepMarker, true};
        return openRelation(unordered, words[0], words.subspan(1), progress).map(held);
    }
    if (is("stats", 1)) return openReport(source, words[0], progress).map(held);
    if (is("info", 1)) return traceInfo(*source.trace, source.span, styleNamed(words[0]).format, progress);
    if (is("analyze", 2)) return analysisOf(source, words, progress);
    if (is("export", 4) && m_open) return exportOf(source, words, progress).map([] { return std::string(); });
    if (!is("diff", 4)) return fail(fmt::format("there is no request '{}'", verb));
    return find<Source>(words[0]).and_then(
        [&](const Source& after) { return comparisonOf(source, after, words.subspan(1), progress); });
}

Result<std::string> Service::reply(const std::string& verb, Words words, Progress& progress) {
    if (verb == "open" && m_open) return open(words, progress);
    if (verb == "release") {
        release(words[0]);
        return {};
    }
    return find<Source>(words[0]).and_then(
        [&](const Source& source) { return source.checked(replyAbout(source, verb, words.subspan(1), progress)); });
}

void Service::answer(int socket, Progress& progress) {
    const auto send = [&](const Result<std::string>& text) {
        return protocol::sendPiece(
            socket, text ? protocol::done + *text : protocol::refused + printableMessage(text.error().message));
    };
    bool streaming = false;
    try {
        const std::vector<std::string> words =
            splitWords(protocol::receivePiece(socket, [&] { return progress.isCancelled(); }).value_or(""));
        if (words.size() < 2) return;
        if (words[0] != "read") {
            send(withinMemory("answer", [&] { return reply(words[0], Words(words).subspan(1), progress); }));
            return;
        }
        const Result<RelationPtr> table = find<RelationPtr>(words[1]);
        streaming = send(table.map([](const RelationPtr&) { return std::string(); })) && table;
        if (streaming) sendBatches(**table, socket, progress);
    } catch (const std::exception& error) {
        if (!streaming) send(fail(error.what()));
        if (streaming && protocol::sendNumber(socket, protocol::failed)) protocol::sendPiece(socket, error.what());
    }
}

}  // namespace kt::query
