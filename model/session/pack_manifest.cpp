#include "model/session/pack_manifest.h"

#include <fstream>

#include <fmt/format.h>

#include "model/base/secrets.h"

namespace kt {

std::string packedRunName(std::size_t run) {
    return fmt::format("runs/{}.ktrace", run + 1);
}

bool isPackFile(const std::filesystem::path& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
    constexpr std::size_t firstNameOffset = 30;
    std::string start(firstNameOffset + packMarkName.size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return path.extension() == packExtension || (start.starts_with("PK\x03\x04") && start.ends_with(packMarkName));
}

bool holdsPack(const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(folder / packMarkName, ignored);
}

Session packedSession(const Session& session) {
    Session packed{.name = withoutSecrets(session.name), .runs = session.runs, .shownRun = session.shownRun};
    for (std::size_t index = 0; index < packed.runs.size(); ++index) {
        SessionRun& run = packed.runs[index];
        run.files = {packedRunName(index)};
        run.table = {};
        run.remoteRun.clear();
        // Its trace is now the pack's own, and no longer a file of the user's.
        if (run.outcome == "opened") run.outcome = "packed";
        run.note = withoutSecrets(run.note);
        if (run.view.finding) run.view.finding->title = withoutSecrets(run.view.finding->title);
        for (Bookmark& mark : run.bookmarks) mark.name = withoutSecrets(mark.name);
    }
    return packed;
}

Result<Session> loadPackedSession(const std::filesystem::path& folder) {
    int version = 0;
    if (!(std::ifstream(folder / packMarkName) >> version) || version < 1) return fail("this is no KernelTrail pack");
    if (version > packVersion)
        return fail(fmt::format("this pack has format {}, from a newer KernelTrail; upgrade to open it", version));
    const std::filesystem::path file = folder / packSessionName;
    const Result<Session> stored = loadSession(file);
    if (!stored) return fail(std::string(packSessionName) + stored.error().message.substr(file.string().size()));
    if (stored->runs.empty()) return fail("this pack holds no run");
    Session session = packedSession(*stored);
    for (SessionRun& run : session.runs) run.files.front() = (folder / run.files.front()).string();
    session.shownRun = session.shownRun.value_or(session.runs.size() - 1);
    return session;
}

}  // namespace kt
