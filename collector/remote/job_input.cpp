#include "collector/remote/job_input.h"

#include <cstdlib>

#include "model/base/child_process.h"
#include "model/base/files.h"

namespace kt::remote {
namespace {

Status sendFile(const Link& link, std::uint64_t offset) {
    std::string chunk(chunkBytes, '\0');
    while (os::takeSignal() == 0) {
        const std::optional<std::size_t> size = os::readAt(os::standardInput, chunk, offset);
        if (!size) return failWithErrno("cannot read standard input");
        Status sent = link.send({Kind::StoreInput, {chunk.substr(0, *size)}});
        if (!sent || size == 0U) return sent;
        offset += *size;
    }
    return cancelled();
}

}  // namespace

Status InputSender::begin(const Link& link) {
    m_fileStart = os::positionIn(os::standardInput);
    if (m_fileStart) return sendFile(link, *m_fileStart);
    m_state = State::Ready;
    return {};
}

Status InputSender::step(const Link& link) {
    if (m_state != State::Ready || !os::mayReadNow(os::standardInput)) return {};
    const std::optional<std::string> bytes = os::readReady(os::standardInput, chunkBytes);
    if (!bytes) return {};
    m_state = bytes->empty() ? State::EndSent : State::Sent;
    return link.send({Kind::Input, {*bytes}});
}

void InputSender::noteTaken() {
    m_state = m_state == State::Sent ? State::Ready : State::Done;
}

void InputSender::finish(const std::string& position) const {
    if (m_fileStart) os::seekTo(os::standardInput, *m_fileStart + std::strtoull(position.c_str(), nullptr, 10));
}

}  // namespace kt::remote
