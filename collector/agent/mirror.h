#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "collector/agent/agent.h"
#include "collector/remote/link.h"
#include "model/base/files.h"

namespace kt::remote {

/// Sends a run's console, status streams, traces and logs as they grow.
class Mirror {
public:
    Mirror(const Link& link, RunFolder run);

    /// Sends a chunk of what is new in each file, and says whether there was anything.
    Result<bool> step();

private:
    struct Position {
        OpenFile file;  ///< Held so that a file which replaces this one cannot get its inode.
        std::uint64_t inode = 0;
        std::int64_t offset = 0;
    };
    struct News {
        std::string bytes;
        bool afresh = false;  ///< The file is new, or a flight recorder has replaced it.
    };

    Result<News> read(const std::filesystem::path& path);
    Status readConsole(std::vector<Message>& messages);
    Status readStatusStreams(std::vector<Message>& messages);
    Status readFiles(Kind kind, const std::filesystem::path& folder, std::vector<Message>& messages);
    std::string freeStemOf(const std::filesystem::path& trace) const;

    const Link& m_link;
    RunFolder m_run;
    bool m_userNamed;
    SpoolReader m_output;
    SpoolReader m_errors;
    std::map<std::filesystem::path, Position> m_positions;
};

}  // namespace kt::remote
