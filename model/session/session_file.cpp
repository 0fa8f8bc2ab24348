#include "model/session/session_file.h"

#include <cerrno>
#include <chrono>
#include <random>
#include <thread>

#include <fmt/format.h>

#include "model/base/os/paths.h"
#include "model/session/session_merge.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

/// Keeps two windows from both reading before either writes. It is on the folder, since a save replaces the file. A
/// file system without locks, or a stranger who holds this one, must not prevent the save.
OpenFile lockFolderOf(const fs::path& file) {
    constexpr int attempts = 200;
    std::error_code ignored;
    const fs::path folder = os::realPath(file, ignored).parent_path();
    for (int attempt = 1;; ++attempt, std::this_thread::sleep_for(std::chrono::milliseconds(10)))
        if (OpenFile lock = os::lockFolder(folder); lock || errno != EWOULDBLOCK || attempt == attempts) return lock;
}

fs::path spareNameFor(const fs::path& path) {
    return path.parent_path() /
           fmt::format("{}-unsaved-{:08x}.ktsession", path.stem().string(), std::random_device{}());
}

}  // namespace

Status SessionFile::takeIn(Session& session, std::vector<std::string>& overruled) {
    if (std::error_code ignored; fs::status(m_path, ignored).type() == fs::file_type::not_found) return {};
    m_remarks.clear();
    const Result<Session> theirs = loadSession(m_path, &m_remarks);
    if (!theirs) return fail(theirs.error());
    if (*theirs != m_stored) session = mergeSessions(m_stored, session, *theirs, overruled);
    m_stored = *theirs;
    return {};
}

Status SessionFile::save(Session& session, std::vector<std::string>& overruled) {
    const OpenFile lock = lockFolderOf(m_path);
    const Status read = takeIn(session, overruled);
    if (read) return replace(m_path, session);
    if (m_spare.empty()) m_spare = spareNameFor(m_path);
    const bool kept = saveSession(session, m_spare).has_value();
    return fail(fmt::format("{}. It was not overwritten; the changes made here are {}", read.error().message,
                            kept ? "kept in " + m_spare.string() : "not saved"));
}

Status SessionFile::replace(const fs::path& path, const Session& session) {
    if (Status saved = saveSession(session, path); !saved) return saved;
    if (std::error_code ignored; !m_spare.empty() && !fs::equivalent(m_spare, path, ignored))
        fs::remove(m_spare, ignored);
    m_spare.clear();
    m_path = path;
    m_stored = session;
    return {};
}

}  // namespace kt
