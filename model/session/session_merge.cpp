#include "model/session/session_merge.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "model/base/shell_words.h"

namespace kt {
namespace {

/// A path may come back from the session's file in another spelling.
std::vector<std::string> normalFiles(const SessionRun& run) {
    std::vector<std::string> files;
    files.reserve(run.files.size());
    for (const std::string& file : run.files)
        files.push_back((std::filesystem::path(file) / "").lexically_normal().string());
    return files;
}

/// The files, and how many earlier runs have the same.
using RunKey = std::pair<std::vector<std::string>, std::size_t>;
using RunPlaces = std::map<RunKey, std::size_t>;

std::vector<RunKey> keysOf(const Session& session) {
    std::map<std::vector<std::string>, std::size_t> seen;
    std::vector<RunKey> keys;
    for (const SessionRun& run : session.runs) {
        const std::vector<std::string> files = normalFiles(run);
        keys.emplace_back(files, seen[files]++);
    }
    return keys;
}

RunPlaces placesOf(const Session& session) {
    RunPlaces places;
    for (RunKey& key : keysOf(session)) places.emplace(std::move(key), places.size());
    return places;
}

const SessionRun* runAt(const Session& session, const RunPlaces& places, const RunKey& key) {
    const auto place = places.find(key);
    return place == places.end() ? nullptr : &session.runs[place->second];
}

template <class Value>
Value latest(const Value& base, const Value& ours, const Value& theirs) {
    return ours == base ? theirs : ours;
}

template <class Value>
bool clash(const Value& base, const Value& ours, const Value& theirs) {
    return ours != base && theirs != base && ours != theirs;
}

/// Theirs, without the items that we removed, and with those that we added.
template <class Items>
Items mergeItems(const Items& base, const Items& ours, const Items& theirs) {
    if (theirs == base) return ours;
    const auto has = [](const Items& items, const auto& item) { return std::ranges::count(items, item) > 0; };
    Items merged;
    std::ranges::copy_if(theirs, std::inserter(merged, merged.end()),
                         [&](const auto& item) { return has(ours, item) || !has(base, item); });
    std::ranges::copy_if(ours, std::inserter(merged, merged.end()),
                         [&](const auto& item) { return !has(base, item) && !has(theirs, item); });
    return merged;
}

std::string mergeNotes(const std::string& base, const std::string& ours, const std::string& theirs) {
    if (!clash(base, ours, theirs)) return latest(base, ours, theirs);
    return theirs + (ours.empty() || theirs.empty() ? "" : " / ") + ours;
}

SessionRun mergeRun(const SessionRun& base, const SessionRun& ours, const SessionRun& theirs) {
    return {ours.files,
            latest(base.date, ours.date, theirs.date),
            latest(base.outcome, ours.outcome, theirs.outcome),
            mergeNotes(base.note, ours.note, theirs.note),
            mergeItems(base.bookmarks, ours.bookmarks, theirs.bookmarks),
            latest(base.table, ours.table, theirs.table),
            {mergeItems(base.rows.folded, ours.rows.folded, theirs.rows.folded),
             mergeItems(base.rows.pinned, ours.rows.pinned, theirs.rows.pinned),
             mergeItems(base.rows.hidden, ours.rows.hidden, theirs.rows.hidden),
             mergeItems(base.rows.heightsPx, ours.rows.heightsPx, theirs.rows.heightsPx)},
            latest(base.remoteRun, ours.remoteRun, theirs.remoteRun),
            latest(base.view, ours.view, theirs.view)};
}

/// In their order, so that all who share a file give a run the same number.
std::vector<SessionRun> mergeRuns(const Session& base, const Session& ours, const Session& theirs) {
    const RunPlaces inBase = placesOf(base);
    const RunPlaces inOurs = placesOf(ours);
    const RunPlaces inTheirs = placesOf(theirs);
    const auto isNewOrChanged = [&](const RunKey& key, SessionRun run) {
        const SessionRun* former = runAt(base, inBase, key);
        if (former) run.view = former->view;  // To look at a run is not to change it.
        return !former || *former != run;
    };
    std::vector<SessionRun> runs;
    for (const RunKey& key : keysOf(theirs)) {
        const SessionRun& run = *runAt(theirs, inTheirs, key);
        if (const SessionRun* own = runAt(ours, inOurs, key)) {
            const SessionRun* former = runAt(base, inBase, key);
            runs.push_back(mergeRun(former ? *former : SessionRun{}, *own, run));
        } else if (isNewOrChanged(key, run)) {
            runs.push_back(run);
        }
    }
    for (const RunKey& key : keysOf(ours)) {
        const std::size_t index = inOurs.at(key);
        if (inTheirs.contains(key) || !isNewOrChanged(key, ours.runs[index])) continue;
        // A new run goes last, but the first stays first: it is the opened files, where the session is of such.
        const bool isLatest = index > 0 && !inBase.contains(key);
        const std::size_t place = isLatest ? runs.size() : std::min(index, runs.size());
        runs.insert(runs.begin() + static_cast<std::ptrdiff_t>(place), ours.runs[index]);
    }
    return runs;
}

std::string textOf(const std::string& text) {
    return quoteWord(text);
}

std::string textOf(const std::vector<std::string>& words) {
    return words.empty() ? "none" : joinWords(words);
}

std::string textOf(const decltype(Target::environment)& environment) {
    std::vector<std::string> words;
    words.reserve(environment.size());
    for (const auto& [name, value] : environment) words.push_back(fmt::format("{}={}", name, value));
    return textOf(words);
}

}  // namespace

std::optional<std::size_t> findSameRun(const Session& from, std::size_t run, const Session& within) {
    const RunPlaces places = placesOf(within);
    const auto place = places.find(keysOf(from).at(run));
    return place == places.end() ? std::nullopt : std::optional(place->second);
}

bool differOnlyInViews(Session first, const Session& second) {
    for (std::size_t run = 0; run < std::min(first.runs.size(), second.runs.size()); ++run)
        first.runs[run].view = second.runs[run].view;
    return first == second;
}

Session mergeSessions(const Session& base, const Session& ours, const Session& theirs,
                      std::vector<std::string>& overruled) {
    const auto choose = [&](std::string_view key, const auto& valueOf) {
        if (clash(valueOf(base), valueOf(ours), valueOf(theirs)))
            overruled.push_back(fmt::format("'{}' was changed both here and elsewhere. The change here replaces: {}.",
                                            key, textOf(valueOf(theirs))));
        return latest(valueOf(base), valueOf(ours), valueOf(theirs));
    };
    Session merged{choose("name", [](const Session& it) { return it.name; }),
                   {choose("program", [](const Session& it) { return it.target.program; }),
                    choose("arguments", [](const Session& it) { return it.target.arguments; }),
                    choose("working_directory", [](const Session& it) { return it.target.workingDirectory; }),
                    choose("environment", [](const Session& it) { return it.target.environment; })},
                   {choose("host", [](const Session& it) { return it.remote.host; }),
                    choose("launcher", [](const Session& it) { return it.remote.launcher; }),
                    choose("files", [](const Session& it) { return it.remote.files; })},
                   ours.settings,
                   mergeRuns(base, ours, theirs),
                   ours.shownRun};
    for (const SettingSpec& spec : settingSpecs()) {
        const auto text = [&](const Session& it) { return settingText(it.settings, spec); };
        if (choose(spec.key, text) != text(ours))
            std::visit([&](auto member) { merged.settings.*member = theirs.settings.*member; }, spec.member);
    }
    return merged;
}

}  // namespace kt
