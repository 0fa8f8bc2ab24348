#pragma once

#include <optional>
#include <utility>

#include <sys/types.h>

#include "model/base/os/processes.h"
#include "model/base/os/sockets.h"

namespace kt::os {

/// A child that waits before it becomes its program, so that its process id can be put to use first.
class HeldChild {
public:
    struct Failure {
        bool enteredFolder = true;
        int error = 0;  ///< As in `errno`.
    };

    static Result<HeldChild> fork(const ChildSpec& spec);

    pid_t pid() const { return m_pid; }
    /// Returns once the program runs. A child that cannot run it is reaped.
    std::optional<Failure> release();

private:
    HeldChild(pid_t pid, Socket line) : m_pid(pid), m_line(std::move(line)) {}

    pid_t m_pid;
    Socket m_line;
};

}  // namespace kt::os
