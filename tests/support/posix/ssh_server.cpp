#include "tests/support/ssh_server.h"

#include <csignal>
#include <stdexcept>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <unistd.h>

namespace kt::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* sshd = "/usr/sbin/sshd";

int freePort() {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const bool bound = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
    close(probe);
    if (!bound) throw std::runtime_error("no loopback port is free");
    return ntohs(address.sin_port);
}

}  // namespace

bool SshServer::isInstalled() {
    return fs::exists(sshd) && fs::exists("/usr/bin/ssh");
}

SshServer::SshServer() {
    for (const char* key : {"host", "user"})
        run({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", m_folder.file(key)});
    if (geteuid() == 0) fs::create_directories("/run/sshd");  // Only root's sshd needs it, and the service makes it.
    const int port = freePort();
    const std::string folder = m_folder.path();
    m_folder.write("sshd_config",
                   fmt::format("ListenAddress 127.0.0.1:{0}\nHostKey {1}/host\nPidFile none\n"
                               "AuthorizedKeysFile {1}/user.pub\nAuthenticationMethods publickey\n"
                               "StrictModes no\nPermitUserRC no\nSetEnv HOME={2} PATH={2}:/usr/bin:/bin\n",
                               port, folder, m_home.path().string()));
    m_folder.write("known_hosts", "gpu " + readFile(m_folder.file("host.pub")));
    m_folder.write("ssh_config",
                   fmt::format("Host gpu\nHostKeyAlias gpu\nRemoteCommand false\nHost *\nHostName 127.0.0.1\nPort {0}\n"
                               "BatchMode yes\nIdentityFile {1}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
                               "UserKnownHostsFile {1}/known_hosts\nGlobalKnownHostsFile none\n",
                               port, folder));
    m_folder.write("ssh",
                   fmt::format("#!/bin/sh\necho $$ >{0}/client\nexec /usr/bin/ssh -F {0}/ssh_config \"$@\"\n", folder));
    fs::permissions(m_folder.file("ssh"), fs::perms::owner_all);

    m_server = std::make_unique<Subprocess>(std::vector<std::string>{
        "sh", "-c", R"("$0" -D -e -f "$1" 2>&1; echo "Server failed")", sshd, m_folder.file("sshd_config")});
    m_server->waitForOutput("Server ");
    if (m_server->outSoFar().find("Server listening") == std::string::npos)
        throw std::runtime_error(m_server->outSoFar());
}

std::string SshServer::searchPath() const {
    return fmt::format("PATH={}:/usr/bin:/bin", m_folder.path().string());
}

void SshServer::dropConnection() const {
    kill(std::stoi(readFile(m_folder.file("client"))), SIGKILL);
}

}  // namespace kt::test
