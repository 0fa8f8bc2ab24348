#include "model/base/os/posix/pseudo_terminal.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

namespace kt::os {

Result<TerminalEnds> openPseudoTerminal() {
    constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    const int reading = posix_openpt(flags);
    const int writing = reading >= 0 && unlockpt(reading) == 0 ? ::open(ptsname(reading), flags) : -1;
    if (writing < 0) {
        const std::string cause = std::generic_category().message(errno);
        if (reading >= 0) close(reading);
        return fail("cannot open a terminal for the program's output: " + cause);
    }
    termios modes{};
    tcgetattr(writing, &modes);
    cfmakeraw(&modes);
    tcsetattr(writing, TCSANOW, &modes);
    // Progress bars draw nothing on a terminal without columns.
    const winsize size{.ws_row = 40, .ws_col = 100};
    ioctl(writing, TIOCSWINSZ, &size);
    return TerminalEnds{reading, writing};
}

}  // namespace kt::os
