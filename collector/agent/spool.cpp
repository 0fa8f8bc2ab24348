#include "collector/agent/spool.h"

#include <cerrno>

#include <fcntl.h>
#include <unistd.h>

#include "collector/remote/link.h"

namespace kt::remote {

namespace fs = std::filesystem;

void SpoolWriter::append(std::string_view bytes) {
    while (!bytes.empty()) {
        if (!m_file) m_file = OpenFile(open(m_spool.segment(m_number).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        const std::string_view part = bytes.substr(0, segmentBytes - m_sizeBytes);
        const ssize_t written = TEMP_FAILURE_RETRY(write(m_file.get(), part.data(), part.size()));
        if (written <= 0) break;
        bytes.remove_prefix(static_cast<std::size_t>(written));
        m_sizeBytes += static_cast<std::size_t>(written);
        if (m_sizeBytes < segmentBytes) continue;
        m_file = OpenFile();
        m_sizeBytes = 0;
        ++m_number;
    }
    m_lostBytes += bytes.size();
}

bool SpoolWriter::isFull() const {
    return m_number >= segmentLimit && access(m_spool.segment(m_number - segmentLimit).c_str(), F_OK) == 0;
}

void SpoolWriter::dropOldest() const {
    unlink(m_spool.segment(m_number - segmentLimit).c_str());
}

std::uint64_t SpoolReader::skipGap() {
    std::optional<int> next;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(m_spool.folder, ignored)) {
        const std::optional<int> number = numberIn(entry.path().filename().string());
        if (number && *number >= m_number && (!next || *number < *next)) next = number;
    }
    // A listing may miss a file that is made meanwhile.
    if (!next || fs::exists(m_spool.segment(m_number)) || *next == m_number) return 0;
    const std::uint64_t skippedBytes = static_cast<std::uint64_t>(*next - m_number) * segmentBytes - m_offset;
    m_number = *next;
    m_offset = 0;
    return skippedBytes;
}

Result<SpoolReader::Piece> SpoolReader::read() {
    Piece piece;
    if (!fs::exists(m_spool.segment(m_number))) piece.skippedBytes = skipGap();
    // Opened anew each time, because only that makes NFS show what another node has written.
    const fs::path path = m_spool.segment(m_number);
    const OpenFile file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno == ENOENT) return piece;
    if (!file) return failWithErrno("cannot read " + path.string());
    piece.bytes.resize(chunkBytes);
    const ssize_t size = pread(file.get(), piece.bytes.data(), chunkBytes, static_cast<off_t>(m_offset));
    if (size < 0) return failWithErrno("cannot read " + path.string());
    piece.bytes.resize(static_cast<std::size_t>(size));
    m_offset += piece.bytes.size();
    if (m_offset == segmentBytes) {
        piece.finishedSegment = m_number++;
        m_offset = 0;
    }
    return piece;
}

}  // namespace kt::remote
