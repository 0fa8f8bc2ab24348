// Takes the place of ssh.exe, which Wine lacks. It hands its arguments and its streams to conftest.py on the Linux
// side.

#include <array>
#include <cstdlib>
#include <string>
#include <thread>

#include <winsock2.h>

namespace {

void sendWhole(SOCKET peer, const std::string& bytes) {
    send(peer, bytes.data(), static_cast<int>(bytes.size()), 0);
}

void passInputOn(SOCKET peer) {
    std::array<char, 1 << 16> part{};
    DWORD size = 0;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), part.data(), part.size(), &size, nullptr) != FALSE && size > 0)
        sendWhole(peer, {part.data(), size});
    shutdown(peer, SD_SEND);
}

}  // namespace

int main(int argc, char** argv) {
    constexpr int cannotLogIn = 255;
    const char* port = std::getenv("STAND_IN_SSH_PORT");
    const char* key = std::getenv("STAND_IN_SSH_KEY");
    WSADATA library;
    if (port == nullptr || key == nullptr || WSAStartup(MAKEWORD(2, 2), &library) != 0) return cannotLogIn;
    const SOCKET peer = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET,
                        .sin_port = htons(static_cast<u_short>(std::strtoul(port, nullptr, 10)))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (connect(peer, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return cannotLogIn;

    std::string words = key;
    for (int index = 1; index < argc; ++index) (words += '\0') += argv[index];
    sendWhole(peer, words + '\n');
    std::thread(passInputOn, peer).detach();
    std::array<char, 1 << 16> part{};
    DWORD written = 0;
    for (int size = 0; (size = recv(peer, part.data(), part.size(), 0)) > 0;)
        WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), part.data(), size, &written, nullptr);
    ExitProcess(0);
}
