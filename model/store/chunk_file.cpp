#include "model/store/chunk_file.h"

#include <filesystem>

#include "model/base/os/descriptors.h"

namespace kt::ktrace {

std::optional<ChunkFile> ChunkFile::open(const std::string& path) {
    std::error_code error;
    ChunkFile opened;
    opened.m_size = std::filesystem::file_size(path, error);
    OpenFile file = error ? OpenFile() : os::open(path, os::Open::Read);
    if (!file) return std::nullopt;
    opened.m_file = std::make_shared<OpenFile>(std::move(file));
    return opened;
}

std::string ChunkFile::bytesAt(std::uint64_t offset, std::size_t count) const {
    if (offset > m_size || count > m_size - offset) return {};
    std::string bytes(count, '\0');
    if (os::readAt(m_file->get(), bytes, offset) != count) return {};
    return bytes;
}

std::optional<ChunkFile::Chunk> ChunkFile::chunkAt(std::uint64_t offset) const {
    thread_local ChunkUnpacker unpacker;
    thread_local std::string stored;
    const std::optional<ChunkHeader> header = parseChunkHeader(bytesAt(offset, chunkHeaderSize));
    if (!header) return std::nullopt;
    stored = bytesAt(offset + chunkHeaderSize, header->storedBytes);
    const auto payload = stored.size() == header->storedBytes ? unpacker.unpack(*header, stored) : std::nullopt;
    return payload ? std::optional(Chunk{*header, *payload}) : std::nullopt;
}

}  // namespace kt::ktrace
