#pragma once

// Requests to end. On Windows, Ctrl-C stands for SIGINT, a closed console for SIGHUP, and an event that `sendSignal`
// sets for SIGTERM.

#include <csignal>
#include <string>
#include <vector>

#include "model/base/os/processes.h"

namespace kt::os {

inline constexpr int hangUpSignal = 1;
inline constexpr int killSignal = 9;

/// From now on SIGINT, SIGTERM and SIGHUP do not end us, but interrupt system calls and wait in `takeSignal`.
void catchEndingSignals();
/// The last signal caught since the previous call, or 0.
int takeSignal();

/// The signals that a recorder passes on to its program, beyond those three.
const std::vector<int>& otherSignals();
/// From now on these do not end us, but wait in `takeOtherSignal`. One that is ignored stays so.
void catchOtherSignals();
/// One of those that have been caught and not yet taken, or 0.
int takeOtherSignal();

/// From now on, writing to a pipe that nobody reads fails and does not end us.
void surviveBrokenPipes();
/// On Windows, this ends at once a process that has not called `catchEndingSignals`.
void sendSignal(ProcessId process, int signal);

/// Signals travel to other machines by name, since their numbers differ.
std::string nameOfSignal(int signal);

}  // namespace kt::os
