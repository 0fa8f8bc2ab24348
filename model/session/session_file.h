#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "model/base/result.h"
#include "model/session/session.h"

namespace kt {

/// A session's file, which other windows and editors may change while it is open.
class SessionFile {
public:
    /// `stored` is what the file held when it was read.
    SessionFile(std::filesystem::path path, Session stored) : m_path(std::move(path)), m_stored(std::move(stored)) {}

    const std::filesystem::path& path() const { return m_path; }
    /// Whether the session has no change that the file lacks.
    bool holds(const Session& session) const { return session == m_stored; }

    /// On what has no effect in the file, as it was last taken in.
    const std::vector<std::string>& remarks() const { return m_remarks; }

    /// Merges into `session` what has changed in the file; `overruled` is as for `mergeSessions`. A file that is gone
    /// has no changes. Fails, and changes nothing, where it has become unreadable.
    Status takeIn(Session& session, std::vector<std::string>& overruled);

    /// Takes in, and then writes. An unreadable file is left as it is: until a save succeeds, the session is kept in a
    /// spare file beside it, which the error names.
    Status save(Session& session, std::vector<std::string>& overruled);

    /// Writes over whatever `path` holds, and goes on with that file.
    Status replace(const std::filesystem::path& path, const Session& session);

private:
    std::filesystem::path m_path;
    Session m_stored;
    std::vector<std::string> m_remarks;
    std::filesystem::path m_spare;  ///< Empty while there is none.
};

}  // namespace kt
