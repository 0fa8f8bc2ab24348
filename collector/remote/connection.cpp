#include "collector/remote/connection.h"

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "collector/remote/bundle.h"
#include "model/base/child_process.h"
#include "model/base/text.h"

namespace kt::remote {
namespace {

constexpr std::string_view processorTold = "kerneltrail-processor ";
constexpr std::string_view bundleWanted = "kerneltrail-bundle-wanted";
constexpr int sshFailure = 255;

/// ssh takes a leading dash for an option, and pastes the name into the shell command of a ProxyCommand.
bool isHostName(std::string_view host) {
    const auto isAllowed = [](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
               (letter >= '0' && letter <= '9') ||
               std::string_view("._-@:/%+[]").find(letter) != std::string_view::npos;
    };
    return !host.empty() && !host.starts_with('-') && host.find("@-") == std::string_view::npos &&
           std::ranges::all_of(host, isAllowed);
}

/// The only text that the remote login shell sees. It holds nothing of the user's, and as one quoted line with no
/// backslash or exclamation mark it means the same to sh, csh and fish. It tells its processor, and then reads the
/// id of the bundle for that.
std::string loginCommand() {
    return fmt::format(R"(sh -c 'cache="${{XDG_CACHE_HOME:-$HOME/.cache}}/kerneltrail"; echo; )"
                       R"(echo {}$(uname -m); read id || exit; bundle="$cache/$id"; )"
                       R"(test -x "$bundle/bin/kerneltrail" || {{ )"
                       R"(mkdir -p "$cache" && part=$(mktemp -d "$cache/part.XXXXXX") || exit; echo {}; read size && )"
                       R"(head -c "$size" >"$part/archive" && mkdir "$part/top" && )"
                       R"(tar -xzof "$part/archive" -C "$part/top" --strip-components 1 && )"
                       R"(mv -T "$part/top" "$bundle" 2>/dev/null; rm -rf "$part"; }}; )"
                       R"(exec "$bundle/bin/kerneltrail" agent --runs "$cache/runs"')",
                       processorTold, bundleWanted);
}

Status sendBundle(const Link& link, const Bundle& bundle, const std::string& host) {
    const Result<std::string> archive = packBundle(bundle);
    if (!archive) return fail(archive.error());
    fmt::print(stderr, "kerneltrail: installing KernelTrail in the cache on {}\n", host);
    Status sent = link.sendBytes(fmt::format("{}\n", archive->size()));
    for (std::size_t offset = 0; sent && offset < archive->size(); offset += chunkBytes) {
        if (os::takeSignal() != 0) return cancelled();
        sent = link.sendBytes(std::string_view(*archive).substr(offset, chunkBytes));
    }
    return sent;
}

}  // namespace

Result<std::unique_ptr<Connection>> Connection::open(const std::string& host) {
    if (!isHostName(host))
        return fail(fmt::format("'{}' is not a host: give [USER@]HOST or a name from ~/.ssh/config", printable(host)));
    Result<os::Pipe> up = makePipe();
    Result<os::Pipe> down = makePipe();
    if (!up || !down) return fail(up ? down.error() : up.error());
    // ssh keeps the terminal and our process group, and must outlive the signals that are meant for the job.

    std::vector<std::string> command{"ssh", "-T", "-o", "ServerAliveInterval=15", "-o", "RemoteCommand=none"};
    if (os::consoleIsHidden()) command.insert(command.end(), {"-o", "BatchMode=yes"});
    command.insert(command.end(), {"--", host, loginCommand()});
    const Result<os::ProcessId> ssh = os::startChild({.arguments = std::move(command),
                                                      .input = up->reading.get(),
                                                      .output = down->writing.get(),
                                                      .outlivesInterrupts = true});

    if (!ssh) return fail(ssh.error().message + "; install OpenSSH's client");
    os::surviveBrokenPipes();
    up->reading = OpenFile();
    down->writing = OpenFile();
    auto connection = std::make_unique<Connection>(*ssh, std::move(down->reading), std::move(up->writing));

    Link& link = connection->link();
    Bundle bundle;
    std::string processor = "unknown";
    while (link.wait(100)) {
        if (os::takeSignal() != 0) return cancelled();
        while (const std::optional<std::string> line = link.takeLine()) {
            if (*line == agentGreeting) return connection;
            if (line->starts_with("kerneltrail-agent "))
                return fail(bundle.archive.string() + " holds another version of KernelTrail than this one");
            if (line->starts_with(processorTold)) {
                processor = line->substr(processorTold.size());
                const Result<Bundle> found = findBundle(processor);
                if (!found) return fail(found.error());
                bundle = *found;
                if (const Status sent = link.sendBytes(bundle.id + '\n'); !sent) return fail(sent.error());
            }
            if (*line != bundleWanted) continue;
            if (const Status sent = sendBundle(link, bundle, host); !sent) return fail(sent.error());
        }
    }
    if (connection->close() == sshFailure)
        return fail(fmt::format("cannot log in to {0}: try 'ssh {0}' by itself", host));
    return fail(fmt::format("KernelTrail does not start on {}, whose processor is {}: {}", host, printable(processor),
                            bundle.archive.empty()
                                ? "if its C library is older than ours, set KERNELTRAIL_BUNDLE to the headless bundle"
                                : "it needs Linux on the bundle's processor, glibc 2.28, tar, and room in ~/.cache"));
}

Connection::Connection(os::ProcessId ssh, OpenFile fromAgent, OpenFile toAgent)
    : m_ssh(ssh),
      m_fromAgent(std::move(fromAgent)),
      m_toAgent(std::move(toAgent)),
      m_link(m_fromAgent.get(), m_toAgent.get()) {}

Connection::~Connection() {
    if (m_ssh == 0) return;
    os::sendSignal(m_ssh, SIGTERM);
    close();
}

int Connection::close() {
    m_toAgent = OpenFile();
    m_fromAgent = OpenFile();
    return os::waitForChild(std::exchange(m_ssh, 0));
}

}  // namespace kt::remote
