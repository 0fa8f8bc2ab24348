// Commands reach a recorder through an abstract socket, which only Linux has.

#include <charconv>
#include <deque>
#include <fstream>
#include <random>

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/recorder/control.h"
#include "collector/wire/socket.h"
#include "model/base/os/descriptors.h"

namespace kt::recorder {
namespace {

std::string namePrefix() {
    return fmt::format("kerneltrail.{}.", geteuid());
}

class SocketListener final : public ControlListener {
public:
    std::optional<std::string> takeCommand() override {
        OpenFile caller(accept4(m_socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (!caller || !wire::peerOf(caller.get()).sameUser) return std::nullopt;
        std::optional<std::string> command = os::readReady(caller.get(), 8192, 5000);
        if (!command || command->empty()) return std::nullopt;
        m_callers.push_back(std::move(caller));
        return command;
    }

    void answer(std::string_view reply) override {
        if (m_callers.empty()) return;
        wire::send(m_callers.front().get(), reply);
        m_callers.pop_front();
    }

private:
    OpenFile m_socket = wire::listenOn(newSocketName());
    std::deque<OpenFile> m_callers;
};

}  // namespace

std::unique_ptr<ControlListener> ControlListener::open() {
    return std::make_unique<SocketListener>();
}

std::map<std::uint32_t, std::string> runningRecorders() {
    std::map<std::uint32_t, std::string> recorders;
    const std::string prefix = namePrefix();
    std::ifstream sockets("/proc/net/unix");
    for (std::string line; std::getline(sockets, line);) {
        const std::size_t at = line.find(" @" + prefix);
        if (at == std::string::npos) continue;
        const std::string name = line.substr(at + 2);
        std::uint32_t pid = 0;
        std::from_chars(name.data() + prefix.size(), name.data() + name.size(), pid);
        recorders[pid] = name;
    }
    return recorders;
}

std::string newSocketName() {
    std::random_device random;
    return fmt::format("{}{}.{:08x}{:08x}", namePrefix(), getpid(), random(), random());
}

std::optional<std::string> askRecorder(const std::string& address, std::string_view command, int timeoutSeconds) {
    const auto reply = wire::ask(address, command, timeoutSeconds);
    return reply ? std::optional(reply->text) : std::nullopt;
}

}  // namespace kt::recorder
