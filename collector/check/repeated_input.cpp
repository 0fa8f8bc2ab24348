#include "collector/check/repeated_input.h"

#include <cerrno>
#include <optional>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace kt {

constexpr std::size_t pipefulBytes = std::size_t{64} << 10;
constexpr int patienceMs = 1;

RepeatedInput::RepeatedInput()
    : m_start(lseek(STDIN_FILENO, 0, SEEK_CUR)), m_relays(m_start < 0 && errno == ESPIPE && !isatty(STDIN_FILENO)) {}

Result<int> RepeatedInput::beginRun() {
    if (m_start >= 0 && lseek(STDIN_FILENO, m_start, SEEK_SET) < 0) return failWithErrno("its input cannot be rewound");
    if (!m_relays) return STDIN_FILENO;
    if (m_forgot)
        return fail(fmt::format("over {} MiB of input from a pipe cannot be given twice: redirect it from a file",
                                limitBytes >> 20));
    Result<os::Pipe> pipe = makePipe();
    if (!pipe) return fail(pipe.error());
    m_pipe = std::move(*pipe);
    fcntl(m_pipe.writing.get(), F_SETFL, O_NONBLOCK);
    m_fedBytes = 0;
    m_lentBytes = 0;
    return m_pipe.reading.get();
}

// Input that the program never touches belongs to whoever reads next, such as the shell's loop around us.
bool RepeatedInput::isWanted() {
    if (m_wanted) return true;
    if (m_lentBytes <= 0) m_lentBytes = tee(STDIN_FILENO, m_pipe.writing.get(), pipefulBytes, SPLICE_F_NONBLOCK);
    if (m_lentBytes < 0 && errno == EAGAIN) return false;
    if (m_lentBytes > 0) {
        int unreadBytes = 0;
        if (ioctl(m_pipe.reading.get(), FIONREAD, &unreadBytes) == 0 && unreadBytes == m_lentBytes) return false;
        m_bytes = os::readReady(STDIN_FILENO, static_cast<std::size_t>(m_lentBytes), 0).value_or("");
        m_fedBytes = m_bytes.size();
    }
    m_wanted = true;
    return true;
}

bool RepeatedInput::readMore() {
    const std::optional<std::string> bytes = m_ended ? "" : os::readReady(STDIN_FILENO, pipefulBytes, patienceMs);
    if (!bytes) return false;
    m_ended = bytes->empty();
    if (m_ended) m_pipe.writing = OpenFile();
    m_forgot = m_forgot || m_bytes.size() + bytes->size() > limitBytes;
    if (m_forgot) {
        m_bytes.clear();
        m_fedBytes = 0;
    }
    m_bytes += *bytes;
    return !m_ended;
}

void RepeatedInput::feed() {
    constexpr int mostRounds = 64;  // The caller has other duties.
    for (int round = 0; round < mostRounds && m_pipe.writing && isWanted(); ++round) {
        pollfd room{m_pipe.writing.get(), POLLOUT};
        if (poll(&room, 1, patienceMs) != 1 || (m_fedBytes == m_bytes.size() && !readMore())) return;
        const ssize_t written = write(room.fd, m_bytes.data() + m_fedBytes, m_bytes.size() - m_fedBytes);
        if (written > 0) m_fedBytes += static_cast<std::size_t>(written);
    }
}

}  // namespace kt
