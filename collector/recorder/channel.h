#pragma once

#include <memory>
#include <optional>

#include "collector/wire/chunk_reader.h"
#include "collector/wire/socket.h"
#include "model/base/result.h"

namespace kt::recorder {

/// The recorder's end of one process's shared memory.
class Channel {
public:
    /// Makes the memory and hands it over through `socket`.
    static Result<std::unique_ptr<Channel>> offer(int socket, const wire::Settings& settings, std::uint32_t command,
                                                  std::int64_t delayEndNs);
    Channel(OpenFile file, wire::SharedMemory& memory) : m_file(std::move(file)), m_memory(memory), m_reader(memory) {}
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();

    wire::Control& control() const { return m_memory.control; }
    wire::ChunkReader& reader() { return m_reader; }

    /// When it was first seen that the process has exited or called exec. What it wrote can still be read.
    std::optional<std::int64_t> goneNs();

private:
    OpenFile m_file;
    wire::SharedMemory& m_memory;
    wire::ChunkReader m_reader;
    std::optional<std::int64_t> m_goneNs;
};

}  // namespace kt::recorder
