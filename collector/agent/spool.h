#pragma once

// One stream of a job's console on the remote disk: a folder of numbered segments, so that a part can be freed.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/files.h"

namespace kt::remote {

inline constexpr std::size_t segmentBytes = std::size_t{4} << 20;
inline constexpr int segmentLimit = 16;

struct Spool {
    std::filesystem::path folder;

    std::filesystem::path segment(int number) const { return folder / std::to_string(number); }
    /// Exists once nobody reads the stream at the near end.
    std::filesystem::path closed() const { return folder / "closed"; }
};

class SpoolWriter {
public:
    explicit SpoolWriter(Spool spool) : m_spool(std::move(spool)) {}

    const Spool& spool() const { return m_spool; }
    /// What the disk does not take is counted in `lostBytes`.
    void append(std::string_view bytes);
    std::uint64_t lostBytes() const { return m_lostBytes; }

    /// Whether `segmentLimit` whole segments wait.
    bool isFull() const;
    void dropOldest() const;

private:
    Spool m_spool;
    OpenFile m_file;
    int m_number = 0;
    std::size_t m_sizeBytes = 0;
    std::uint64_t m_lostBytes = 0;
};

class SpoolReader {
public:
    struct Piece {
        std::uint64_t skippedBytes = 0;  ///< What came before `bytes` and is no longer there.
        std::string bytes;
        std::optional<int> finishedSegment;
    };

    explicit SpoolReader(Spool spool) : m_spool(std::move(spool)) {}

    /// The next chunk; it has no bytes where nothing is new.
    Result<Piece> read();

private:
    std::uint64_t skipGap();

    Spool m_spool;
    int m_number = 0;
    std::size_t m_offset = 0;
};

}  // namespace kt::remote
