#include "collector/recorder/signal_relay.h"

#include <array>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/base/child_process.h"

namespace kt::recorder {
namespace {

[[noreturn]] void runWitness(int line) {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    prctl(PR_SET_NAME, "kt-witness");  // Out of the reach of `pkill kerneltrail`.
    for (int signal = 0; recv(line, &signal, sizeof signal, 0) == sizeof signal;) {
        sigemptyset(&signals);
        sigaddset(&signals, signal);
        // A sender that goes through the processes one by one may not have reached this one yet.
        const timespec grace{.tv_nsec = 20'000'000};
        const int answer = sigtimedwait(&signals, nullptr, &grace);
        send(line, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

}  // namespace

SignalRelay::SignalRelay() {
    sigset_t taken;
    sigemptyset(&taken);
    // SIGPIPE and SIGXFSZ come from our own writes, which then fail with a message.
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ}) sigaddset(&taken, signal);
    for (const int signal : os::otherSignals()) sigaddset(&taken, signal);
    sigprocmask(SIG_BLOCK, &taken, &m_originalMask);
    const struct sigaction byDefault{};  // Were SIGCHLD ignored, the target's exit status would be thrown away.
    sigaction(SIGCHLD, &byDefault, &m_originalChildAction);

    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0) {
        // A fork with no exit signal: waitpid(-1) does not count such a child, so `--wait all` can end.
        m_witness = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0));
        if (m_witness == 0) {
            close(ends[0]);
            runWitness(ends[1]);
        }
        close(ends[1]);
        m_witnessLine = OpenFile(ends[0]);
    }
    m_signals = OpenFile(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
}

// The signals stay blocked: a second Ctrl-C must not cut the writing of the trace short.
SignalRelay::~SignalRelay() {
    if (m_witness <= 0) return;
    kill(m_witness, SIGKILL);
    waitpid(m_witness, nullptr, __WALL);
}

std::optional<SignalRelay::Arrival> SignalRelay::take() {
    for (signalfd_siginfo info{}; read(m_signals.get(), &info, sizeof info) == sizeof info;) {
        const auto signal = static_cast<int>(info.ssi_signo);
        if (signal != SIGCHLD && signal != SIGPIPE && signal != SIGXFSZ) return Arrival{signal, witnessHas(signal)};
    }
    return std::nullopt;
}

bool SignalRelay::witnessHas(int signal) const {
    pollfd line{m_witnessLine.get(), POLLIN};
    int answer = 0;
    return send(line.fd, &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal && poll(&line, 1, 5000) == 1 &&
           recv(line.fd, &answer, sizeof answer, 0) == sizeof answer && answer == signal;
}

void SignalRelay::restoreInChild() const {
    sigaction(SIGCHLD, &m_originalChildAction, nullptr);
    sigprocmask(SIG_SETMASK, &m_originalMask, nullptr);
}

void dieBySignal(int signal) {
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(signal, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
}

}  // namespace kt::recorder
