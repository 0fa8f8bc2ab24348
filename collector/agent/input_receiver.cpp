#include "collector/agent/input_receiver.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "model/base/byte_output.h"

namespace kt::remote {

Status InputReceiver::store(const RunFolder& run, const std::string& bytes) {
    if (!m_stored) {
        m_stored = OpenFile(::open(run.input().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        if (!m_stored) return failWithErrno("cannot write " + run.input().string());
    }
    const Status written = writeToDescriptor(m_stored.get(), run.input())(bytes);
    if (written) return {};
    return fail(written.error().message + "; standard input from a pipe, unlike a file, needs no room there");
}

Result<int> InputReceiver::open(const RunFolder& run) {
    if (m_stored) {
        m_stored = OpenFile(::open(run.input().c_str(), O_RDONLY | O_CLOEXEC));
        if (!m_stored) return failWithErrno("cannot read " + run.input().string());
        return m_stored.get();
    }
    Result<os::Pipe> pipe = makePipe();
    if (!pipe) return fail(pipe.error());
    m_pipe = std::move(*pipe);
    fcntl(m_pipe.writing.get(), F_SETFL, O_NONBLOCK);
    return publishFile(run.inputOpen(), "").map([this] { return m_pipe.reading.get(); });
}

Status InputReceiver::feed(const RunFolder& run, const Link& link) {
    if (!m_pending) return {};
    if (m_pending->empty()) {
        unlink(run.inputOpen().c_str());
        m_pipe = {};
    } else if (const ssize_t size = write(m_pipe.writing.get(), m_pending->data(), m_pending->size()); size > 0) {
        m_pending->erase(0, static_cast<std::size_t>(size));
    }
    if (!m_pending->empty()) return {};
    m_pending.reset();
    return link.send({Kind::InputTaken});
}

std::string InputReceiver::position() const {
    return m_stored ? std::to_string(lseek(m_stored.get(), 0, SEEK_CUR)) : "";
}

bool InputReceiver::isOpenElsewhere(const RunFolder& run) const {
    return !m_pipe.writing && std::filesystem::exists(run.inputOpen());
}

void settleInput(const RunFolder& run) {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, 0) >= 0 && (input.revents & POLLHUP) == 0) unlink(run.inputOpen().c_str());
}

}  // namespace kt::remote
