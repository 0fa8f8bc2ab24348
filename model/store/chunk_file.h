#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/open_file.h"
#include "model/store/chunks.h"

namespace kt::ktrace {

/// A regular file from which chunks are read by their offsets. It stays open, so renaming or removing it does no harm.
/// Any number of threads may use it.
class ChunkFile {
public:
    struct Chunk {
        ChunkHeader header;
        std::string_view payload;  ///< Valid until the calling thread reads its next chunk.
    };

    /// None where it cannot be opened, or is no regular file.
    static std::optional<ChunkFile> open(const std::string& path);

    std::uint64_t size() const { return m_size; }
    /// Empty where the file does not have all of these bytes.
    std::string bytesAt(std::uint64_t offset, std::size_t count) const;
    /// None where there is no sound chunk.
    std::optional<Chunk> chunkAt(std::uint64_t offset) const;

private:
    std::shared_ptr<const OpenFile> m_file;
    std::uint64_t m_size = 0;
};

}  // namespace kt::ktrace
