#include "model/session/run_deletion.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "model/base/files.h"
#include "model/session/run_files.h"

namespace kt {

void OtherSessions::load() {
    namespace fs = std::filesystem;
    std::error_code ignored;
    std::set<fs::path> files;
    for (const fs::path& path : std::exchange(stored, {})) {
        files.insert(path);
        std::error_code error;
        for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error))
            files.insert(entry->path());
    }
    for (const fs::path& file : files) {
        if (file.extension() != ".ktsession" || !fs::is_regular_file(file, ignored) ||
            fs::equivalent(file, ownFile, ignored))
            continue;
        Result<Session> session = loadSession(file);
        if (!session) {
            unreadable.emplace_back(file.filename().string(), readWholeFile(file).value_or(""));
            continue;
        }
        if (file.parent_path() == draftFolder && session->target.program.empty())
            std::erase_if(session->runs, [](const SessionRun& run) { return run.outcome == "opened"; });
        open.push_back(std::move(*session));
    }
}

std::string OtherSessions::userOf(const std::filesystem::path& file) const {
    for (const Session& session : open)
        if (usesFile(session, file)) return session.name.empty() ? "Untitled" : session.name;
    for (const auto& [name, text] : unreadable)
        if (text.find(file.filename().string()) != std::string::npos) return name;
    return {};
}

DeletionPlan planDeletion(const Session& session, std::span<const std::size_t> chosen,
                          std::span<const std::filesystem::path> runsFolders, OtherSessions others) {
    others.load();
    Session rest;
    for (std::size_t index = 0; index < session.runs.size(); ++index)
        if (std::ranges::count(chosen, index) == 0 || !isOwnRun(session.runs[index], runsFolders))
            rest.runs.push_back(session.runs[index]);

    DeletionPlan plan;
    for (const std::size_t index : chosen) {
        const SessionRun& run = session.runs.at(index);
        const auto keep = [&](const std::string& why) {
            plan.kept.push_back(fmt::format("Run {} {}.", index + 1, why));
        };
        const std::optional<std::uint64_t> bytes = diskBytesOf(run);
        if (!bytes) {
            keep("has no file here");
        } else if (!isOwnRun(run, runsFolders)) {
            keep("stays, because this session did not make its file");
        } else if (usesFile(rest, run.files.front())) {
            keep("stays, because another run has the same file");
        } else if (const std::string user = others.userOf(run.files.front()); !user.empty()) {
            keep(fmt::format("stays, because \"{}\" uses it too", user));
        } else {
            plan.traces.push_back(run.files.front());
            plan.bytes += *bytes;
        }
    }
    return plan;
}

}  // namespace kt
