#include "model/session/session.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

#include "model/base/draft_file.h"
#include "model/base/os/paths.h"
#include "model/base/shell_words.h"
#include "model/session/json_limits.h"
#include "model/session/nvvp_session.h"
#include "model/session/run_files.h"

namespace kt {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* versionKey = "kerneltrail_session";
constexpr int formatVersion = 1;
constexpr std::size_t largestSessionBytes = std::size_t{16} << 20;

/// The library's messages start with "[json.exception.name.id] ".
std::string_view plainWords(const std::exception& error) {
    const std::string_view what = error.what();
    return what.starts_with('[') ? what.substr(what.find(']') + 2) : what;
}

/// JSON holds only UTF-8, so other text is an object: {"escaped": "$'caf\\xe9'"}.
Json fromBytes(const std::string& bytes) {
    if (simdjson::validate_utf8(bytes.data(), bytes.size())) return bytes;
    return {{"escaped", quoteWord(bytes)}};
}

std::string toBytes(const Json& json) {
    if (!json.is_object()) return json.get<std::string>();
    const auto words = splitWords(json.at("escaped").get<std::string>());
    if (!words || words->size() != 1) throw std::runtime_error("\"escaped\" must hold one quoted word");
    return words->front();
}

Json fromList(const std::vector<std::string>& texts) {
    Json list = Json::array();
    for (const std::string& text : texts) list.push_back(fromBytes(text));
    return list;
}

/// Gives what `read` does, and puts the key into its error.
template <class Read>
auto reading(std::string_view key, const Read& read) try {
    return read();
} catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("in \"{}\", {}", key, plainWords(error)));
}

std::string textAt(const Json& object, const char* key) {
    return reading(key, [&] { return toBytes(object.value(key, Json(""))); });
}

std::int64_t integerAt(const Json& object, const char* key) {
    if (std::abs(reading(key, [&] { return object.at(key).get<double>(); })) >= 0x1p63)
        throw std::runtime_error(fmt::format("\"{}\" is out of range", key));
    return object.at(key).get<std::int64_t>();
}

Json objectAt(const Json& parent, const char* key) {
    Json object = parent.value(key, Json::object());
    if (!object.is_object()) throw std::runtime_error(fmt::format("\"{}\" must be an object", key));
    return object;
}

Json::array_t arrayAt(const Json& object, const char* key) {
    return reading(key, [&] { return object.value(key, Json::array_t()); });
}

std::vector<std::string> listAt(const Json& object, const char* key) {
    std::vector<std::string> texts;
    for (const Json& item : arrayAt(object, key)) texts.push_back(reading(key, [&] { return toBytes(item); }));
    return texts;
}

/// A misspelt key would otherwise run the program without its arguments, and say nothing.
void remarkOnKeys(const Json& object, std::string_view place, std::initializer_list<std::string_view> known,
                  std::vector<std::string>& remarks) {
    for (const auto& [key, value] : object.items())
        if (std::ranges::find(known, key) == known.end())
            remarks.push_back(
                fmt::format("The key '{}' has no effect; {} takes {}.", key, place, fmt::join(known, ", ")));
}

Json fromSettings(const Settings& settings) {
    Json object = Json::object();
    for (const SettingSpec& spec : settingSpecs()) {
        Json& value = object[std::string(spec.key)];
        const std::string text = settingText(settings, spec);
        if (spec.type == SettingType::Switch) {
            value = text == "on";
        } else {
            value = spec.type == SettingType::Count ? Json::parse(text) : fromBytes(text);
        }
    }
    return object;
}

/// Most such keys are flags of `record` that are written otherwise here.
std::string remarkOnSetting(const std::string& key) {
    const SettingSpec* negated = key.starts_with("no-") ? findSetting(key.substr(std::strlen("no-"))) : nullptr;
    if (negated && negated->type == SettingType::Switch)
        return fmt::format(R"(The setting '{}' has no effect; write "{}": false.)", key, negated->key);
    if (key == "profile-from-start")
        return fmt::format(R"(The setting '{}' has no effect; for "off", write "start-paused": true.)", key);
    return fmt::format("The setting '{}' is unknown to this version and has no effect.", key);
}

Status readSettings(const Json& object, Settings& settings, std::vector<std::string>& remarks) {
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        const auto spec = std::ranges::find(settingSpecs(), key, &SettingSpec::key);
        if (spec == settingSpecs().end()) {
            remarks.push_back(remarkOnSetting(key));
            continue;
        }
        std::string text;
        if (value.is_boolean()) {
            if (spec->type != SettingType::Switch)
                return fail(fmt::format("the setting '{}' takes a value, not true or false", key));
            text = value.get<bool>() ? "on" : "off";
        } else {
            text = value.is_number() ? value.dump() : textAt(object, key.c_str());
        }
        if (Status set = setSetting(settings, *spec, text); !set) return set;
    }
    return {};
}

Json fromTableOptions(const TableOptions& table) {
    const auto letter = [](std::optional<char> byte) { return fromBytes(byte ? std::string(1, *byte) : ""); };
    Json columns = Json::object();
    for (const auto& [role, header] : table.columns) columns[role] = fromBytes(header);
    return {{"separator", letter(table.separator)},
            {"decimal_mark", letter(table.decimalMark)},
            {"columns", columns},
            {"time_unit", fromBytes(table.timeUnit)},
            {"size_unit", fromBytes(table.sizeUnit)}};
}

TableOptions toTableOptions(const Json& json) {
    const auto letter = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text[0]); };
    TableOptions table{letter(textAt(json, "separator")),
                       letter(textAt(json, "decimal_mark")),
                       {},
                       textAt(json, "time_unit"),
                       textAt(json, "size_unit")};
    const Json columns = objectAt(json, "columns");
    for (const auto& [role, header] : columns.items())
        table.columns[role] = reading(role, [&text = header] { return toBytes(text); });
    return table;
}

void putSpan(Json& json, const char* key, const std::optional<RunSpan>& span) {
    if (span) json[key] = {{"from_ns", span->fromNs}, {"to_ns", span->toNs}};
}

std::optional<RunSpan> spanAt(const Json& json, const char* key) {
    if (!json.contains(key)) return std::nullopt;
    return reading(key, [&] { return RunSpan{integerAt(json[key], "from_ns"), integerAt(json[key], "to_ns")}; });
}

Json fromView(const RunView& view) {
    Json json{{"tab", fromBytes(view.tab)}};
    putSpan(json, "zoom", view.zoom);
    putSpan(json, "selection", view.selection);
    if (view.finding) {
        json["finding"] = {{"rule", fromBytes(view.finding->rule)}, {"title", fromBytes(view.finding->title)}};
        putSpan(json["finding"], "span", view.finding->span);
    }
    return json;
}

RunView toView(const Json& json) {
    RunView view{spanAt(json, "zoom"), spanAt(json, "selection"), textAt(json, "tab")};
    if (const Json finding = objectAt(json, "finding"); !finding.empty())
        view.finding = RunFinding{textAt(finding, "rule"), textAt(finding, "title"), spanAt(finding, "span")};
    return view;
}

Json fromRun(const SessionRun& run, const fs::path& folder) {
    std::vector<std::string> files;
    for (const std::string& file : run.files) {
        const fs::path relative = fs::path(file).lexically_relative(folder);
        files.push_back(relative.empty() || *relative.begin() == ".." ? file : relative.generic_string());
    }
    Json bookmarks = Json::array();
    for (const Bookmark& mark : run.bookmarks)
        bookmarks.push_back({{"name", fromBytes(mark.name)}, {"time_ns", mark.timeNs}});
    Json json{{"files", fromList(files)},
              {"date", fromBytes(run.date)},
              {"outcome", fromBytes(run.outcome)},
              {"note", fromBytes(run.note)},
              {"bookmarks", bookmarks}};
    if (run.table != TableOptions{}) json["table"] = fromTableOptions(run.table);
    if (!run.remoteRun.empty()) json["remote_run"] = fromBytes(run.remoteRun);
    if (run.rows != RowChoices{})
        json["rows"] = {{"folded", run.rows.folded}, {"pinned", run.rows.pinned}, {"hidden", run.rows.hidden}};
    if (!run.rows.heightsPx.empty()) json["rows"]["heights_px"] = run.rows.heightsPx;
    if (run.view != RunView{}) json["view"] = fromView(run.view);
    return json;
}

SessionRun toRun(const Json& json, const fs::path& folder, const fs::path& savedIn) {
    SessionRun run{listAt(json, "files"), textAt(json, "date"), textAt(json, "outcome"), textAt(json, "note")};
    for (std::string& file : run.files) file = os::portableText(findRunFile(file, folder, savedIn));
    for (const Json& mark : arrayAt(json, "bookmarks"))
        reading("bookmarks", [&] { run.bookmarks.push_back({textAt(mark, "name"), integerAt(mark, "time_ns")}); });
    run.table = toTableOptions(objectAt(json, "table"));
    run.remoteRun = textAt(json, "remote_run");
    run.view = reading("view", [&] { return toView(objectAt(json, "view")); });
    const Json rows = objectAt(json, "rows");
    const auto read = [&](const char* key, auto& choice) { reading(key, [&] { choice = rows.value(key, choice); }); };
    read("folded", run.rows.folded);
    read("pinned", run.rows.pinned);
    read("hidden", run.rows.hidden);
    read("heights_px", run.rows.heightsPx);
    return run;
}

std::vector<std::string> assignments(const Target& target) {
    std::vector<std::string> all;
    all.reserve(target.environment.size());
    for (const auto& [name, value] : target.environment) all.push_back(fmt::format("{}={}", name, value));
    return all;
}

Json fromSession(const Session& session, const fs::path& folder) {
    Json runs = Json::array();
    for (const SessionRun& run : session.runs) runs.push_back(fromRun(run, folder));
    Json json{{versionKey, formatVersion},
              {"name", fromBytes(session.name)},
              {"target",
               {{"program", fromBytes(session.target.program)},
                {"arguments", fromList(session.target.arguments)},
                {"working_directory", fromBytes(session.target.workingDirectory)},
                {"environment", fromList(assignments(session.target))}}},
              {"remote",
               {{"host", fromBytes(session.remote.host)},
                {"launcher", fromBytes(session.remote.launcher)},
                {"files", fromList(session.remote.files)}}},
              {"settings", fromSettings(session.settings)},
              {"runs", runs}};
    if (session.shownRun) json["shown_run"] = *session.shownRun + 1;
    if (!folder.empty() && !session.runs.empty()) json["saved_in"] = fromBytes(os::portableText(folder));
    return json;
}

Result<Session> parseSession(const std::string& text, const fs::path& folder, std::vector<std::string>& remarks) try {
    const std::size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    if (first != std::string::npos && text[first] != '{') return fail("this is no KernelTrail session");
    if (text.size() > largestSessionBytes) return fail("a session may have at most 16 MiB");
    if (const Status small = checkJsonLimits(text); !small) return fail("damaged session: " + small.error().message);
    const Json json = Json::parse(text);
    if (!json.contains(versionKey)) return fail("this is no KernelTrail session");
    if (const std::int64_t version = integerAt(json, versionKey); version > formatVersion)
        return fail(fmt::format("this session has format {}, from a newer KernelTrail; upgrade to open it", version));

    remarkOnKeys(json, "a session",
                 {versionKey, "name", "target", "remote", "settings", "runs", "shown_run", "saved_in"}, remarks);
    const Json target = objectAt(json, "target");
    remarkOnKeys(target, "target", {"program", "arguments", "working_directory", "environment"}, remarks);
    const Json remote = objectAt(json, "remote");
    remarkOnKeys(remote, "remote", {"host", "launcher", "files"}, remarks);
    Session session{textAt(json, "name"),
                    {textAt(target, "program"), listAt(target, "arguments"), textAt(target, "working_directory")},
                    {textAt(remote, "host"), textAt(remote, "launcher"), listAt(remote, "files")}};
    for (const std::string& assignment : listAt(target, "environment")) {
        const std::size_t equals = assignment.find('=');
        if (equals == 0 || equals == std::string::npos)
            return fail(fmt::format("'{}' in the environment is not NAME=VALUE", assignment));
        session.target.environment.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
    if (Status read = readSettings(objectAt(json, "settings"), session.settings, remarks); !read)
        return fail(read.error());
    for (const Json& run : arrayAt(json, "runs"))
        session.runs.push_back(reading("runs", [&] { return toRun(run, folder, textAt(json, "saved_in")); }));
    if (json.contains("shown_run"))
        if (const std::int64_t number = integerAt(json, "shown_run"); number >= 1 && number <= std::ssize(session.runs))
            session.shownRun = number - 1;
    return session;
} catch (const std::exception& error) {
    return fail(fmt::format("damaged session: {}", plainWords(error)));
}

std::string lastError() {
    return std::generic_category().message(errno);
}

Result<std::string> readStart(const fs::path& path, std::size_t size) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) return fail(std::generic_category().message(EISDIR));
    std::ifstream file(path, std::ios::binary);
    if (!file) return fail(lastError());
    std::string text;
    for (char byte = 0; text.size() < size && file.get(byte);) text += byte;
    if (file.bad()) return fail(lastError());
    return text;
}

bool isNvvpSession(std::string_view text) {
    return text.substr(0, 8).find("<?xml") != std::string_view::npos && text.find("<session") != std::string_view::npos;
}

void addMissingKeys(Json& object, const Json& former) {
    if (!former.is_object()) return;
    for (const auto& [key, value] : former.items()) object.emplace(key, Json(value));
}

/// Keys that a later version or a person has put into the file mean nothing here, but are theirs to keep.
void keepUnknownKeys(Json& json, const fs::path& path) {
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return;
    const std::string text = readStart(path, largestSessionBytes).value_or("");
    if (!checkJsonLimits(text)) return;
    Json former = Json::parse(text, nullptr, false);
    if (!former.contains(versionKey) || former[versionKey] != formatVersion) return;
    for (const char* leftOutWhenEmpty : {"shown_run", "saved_in"}) former.erase(leftOutWhenEmpty);
    addMissingKeys(json, former);
    for (const char* key : {"target", "remote", "settings"}) addMissingKeys(json[key], former.value(key, Json()));
    for (Json run : former.value("runs", Json())) {
        if (!run.contains("files")) continue;
        for (const char* leftOutWhenEmpty : {"table", "rows", "view"}) run.erase(leftOutWhenEmpty);
        for (Json& same : json["runs"])
            if (same["files"] == run["files"]) addMissingKeys(same, run);
    }
}

fs::path folderOf(const fs::path& file) {
    return os::normalPath(file).parent_path();
}

}  // namespace

bool isSessionFile(const fs::path& path) {
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return false;
    const std::string start = readStart(path, 512).value_or("");
    if (start.starts_with("PK\x03\x04")) return false;  // A pack, or another archive that holds a session.
    return path.extension() == ".ktsession" || isNvvpSession(start) ||
           start.find(fmt::format("\"{}\"", versionKey)) != std::string::npos;
}

Result<Session> loadSession(const fs::path& path, std::vector<std::string>* remarks) {
    std::vector<std::string> unwanted;
    std::vector<std::string>& said = remarks ? *remarks : unwanted;
    Result<Session> session = readStart(path, largestSessionBytes + 1).and_then([&](const std::string& text) {
        return isNvvpSession(text) ? parseNvvpSession(text, said) : parseSession(text, folderOf(path), said);
    });
    if (!session) return fail(fmt::format("{}: {}", path.string(), session.error().message));
    if (session->name.empty()) session->name = path.stem().string();
    return session;
}

std::string sessionText(const Session& session) {
    return fromSession(session, {}).dump(2) + "\n";
}

Status saveSession(const Session& session, const fs::path& path) {
    Json json = fromSession(session, folderOf(path));
    keepUnknownKeys(json, path);
    // The arguments and the environment may hold secrets.
    return saveFile(path, json.dump(2) + "\n", {.isPrivate = true});
}

std::string recordCommand(const Session& session) {
    const Target& target = session.target;
    const Remote& remote = session.remote;
    std::vector<std::string> words;
    const auto add = [&](const std::vector<std::string>& more) { words.insert(words.end(), more.begin(), more.end()); };
    const bool local = remote.host.empty();

    if (local && !target.environment.empty()) {
        add({"env"});
        add(assignments(target));
    }
    add({"kerneltrail", "record"});
    if (!local) {
        add({"--host", remote.host});
        if (!remote.launcher.empty()) add({"--launcher", remote.launcher});
        for (const std::string& file : remote.files) add({"--copy", file});
    }
    add(settingFlags(session.settings));
    add({"--"});
    if (!local && !(target.workingDirectory.empty() && target.environment.empty())) {
        add({"env"});
        if (!target.workingDirectory.empty()) add({"-C", target.workingDirectory});
        add(assignments(target));
    }
    add({target.program});
    add(target.arguments);

    if (!local || target.workingDirectory.empty()) return joinWords(words);
    return fmt::format("cd {} && {}", quoteWord(target.workingDirectory), joinWords(words));
}

}  // namespace kt
