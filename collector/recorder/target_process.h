#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

#include "collector/recorder/signal_relay.h"
#include "model/base/child_process.h"
#include "model/base/os/posix/held_child.h"
#include "model/schema/records.h"
#include "model/session/session.h"

namespace kt::recorder {

/// Why a recording could not begin, and the exit status that says so.
struct LaunchError {
    std::string message;
    int status = 125;  ///< 126 and 127 as a shell gives them.
};

/// "SIGSEGV", or "signal 40".
std::string signalName(int signal);

/// The program under the recorder. It shares our terminal, streams and process group.
class TargetProcess {
public:
    /// Forks a child that waits for `release`, so that samplers can attach first.
    static Result<TargetProcess> fork(const Target& target, const SignalRelay& signals);

    pid_t pid() const { return m_child.pid(); }
    /// Lets the child exec the program.
    std::optional<LaunchError> release();

    /// Reaps the children that have ended, the adopted ones too. False once there are none left.
    bool reap();
    /// Stops this process too if the target has suspended itself at a terminal, so that the shell gets that back.
    void followSuspension();
    /// How it ended, once it has been reaped.
    const std::optional<Ending>& ending() const { return m_ending; }

private:
    TargetProcess(Target target, os::HeldChild child) : m_target(std::move(target)), m_child(std::move(child)) {}

    Target m_target;
    os::HeldChild m_child;
    std::optional<Ending> m_ending;
    std::optional<std::int64_t> m_suspendedNs;
};

}  // namespace kt::recorder
