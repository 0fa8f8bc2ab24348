#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "collector/agent/agent.h"

namespace kt::remote {

/// A request of `kerneltrail control`, which is answered once for all tasks of a job.
class PendingAnswer {
public:
    /// Make it before the request is published. Tasks that start later obey too, but nobody waits for them.
    PendingAnswer(RunFolder run, int number);

    /// The reply, once every task has answered or ended: all refusals, or else all that the tasks said. A job is
    /// recording if any task is.
    std::optional<std::string> poll() const;

private:
    RunFolder m_run;
    int m_number;
    std::set<std::string> m_tasks;
    std::chrono::steady_clock::time_point m_deadline;
};

}  // namespace kt::remote
