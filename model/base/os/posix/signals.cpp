#include "model/base/os/signals.h"

#include <array>
#include <atomic>
#include <utility>

#include "model/base/os/posix/calls.h"

namespace kt::os {
namespace {

static_assert(hangUpSignal == SIGHUP && killSignal == SIGKILL);

std::atomic<int> lastEnding{0};
std::array<std::atomic<bool>, NSIG> caughtOthers;

const std::vector<std::pair<int, std::string>>& namedSignals() {
    static const auto signals = [] {
        std::vector<std::pair<int, std::string>> all{{SIGINT, "SIGINT"},   {SIGTERM, "SIGTERM"}, {SIGQUIT, "SIGQUIT"},
                                                     {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}, {SIGALRM, "SIGALRM"},
                                                     {SIGXCPU, "SIGXCPU"}};
#ifdef SIGRTMIN
        all.emplace_back(SIGPWR, "SIGPWR");
        for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal)
            all.emplace_back(signal, "SIGRTMIN+" + std::to_string(signal - SIGRTMIN));
#endif
        return all;
    }();
    return signals;
}

/// One that is ignored stays so: under nohup, children must inherit that.
void catchUnlessIgnored(int signal, void (*handler)(int)) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) return;
    action = {};
    action.sa_handler = handler;
    sigaction(signal, &action, nullptr);
}

}  // namespace

void catchEndingSignals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        catchUnlessIgnored(signal, [](int number) { lastEnding = number; });
}

int takeSignal() {
    return lastEnding.exchange(0);
}

const std::vector<int>& otherSignals() {
    static const std::vector<int> signals = [] {
        std::vector<int> others;
        for (const auto& [signal, name] : namedSignals())
            if (signal != SIGINT && signal != SIGTERM) others.push_back(signal);
        return others;
    }();
    return signals;
}

void catchOtherSignals() {
    for (const int signal : otherSignals()) catchUnlessIgnored(signal, [](int number) { caughtOthers[number] = true; });
}

int takeOtherSignal() {
    for (const int signal : otherSignals())
        if (caughtOthers[signal].exchange(false)) return signal;
    return 0;
}

void surviveBrokenPipes() {
    std::signal(SIGPIPE, SIG_IGN);
}

void sendSignal(ProcessId process, int signal) {
    if (process > 0) kill(process, signal);
}

std::string nameOfSignal(int signal) {
    for (const auto& [number, name] : namedSignals())
        if (number == signal) return name;
    return {};
}

int signalNamed(std::string_view name) {
    for (const auto& [number, known] : namedSignals())
        if (known == name) return number;
    return 0;
}

}  // namespace kt::os
