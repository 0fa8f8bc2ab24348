#include "model/base/os/signals.h"

#include <atomic>

#include "model/base/os/windows/calls.h"

namespace kt::os {
namespace {

std::atomic<int> lastEnding{0};
std::atomic<HANDLE> requestToEnd{nullptr};

std::wstring nameOfRequestTo(ProcessId process) {
    return LR"(Local\kerneltrail-end-)" + std::to_wstring(process);
}

BOOL WINAPI noteConsoleEvent(DWORD event) {
    const bool isKey = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    lastEnding = isKey ? SIGINT : hangUpSignal;
    // Windows ends us once this returns, or after five seconds.
    if (!isKey) Sleep(INFINITE);
    return TRUE;
}

}  // namespace

void catchEndingSignals() {
    if (requestToEnd != nullptr) return;
    requestToEnd = CreateEventW(nullptr, FALSE, FALSE, nameOfRequestTo(ownProcess()).c_str());
    SetConsoleCtrlHandler(noteConsoleEvent, TRUE);
}

int takeSignal() {
    if (requestToEnd != nullptr && WaitForSingleObject(requestToEnd, 0) == WAIT_OBJECT_0) return SIGTERM;
    return lastEnding.exchange(0);
}

const std::vector<int>& otherSignals() {
    static const std::vector<int> none;
    return none;
}

void catchOtherSignals() {}

int takeOtherSignal() {
    return 0;
}

void surviveBrokenPipes() {}

void sendSignal(ProcessId process, int signal) {
    const Handle request(OpenEventW(EVENT_MODIFY_STATE, FALSE, nameOfRequestTo(process).c_str()));
    if (signal != killSignal && request && SetEvent(request.get()) != FALSE) return;
    if (const Handle opened(OpenProcess(PROCESS_TERMINATE, FALSE, process)); opened)
        TerminateProcess(opened.get(), 128 + signal);
}

std::string nameOfSignal(int signal) {
    return signal == SIGINT ? "SIGINT" : "SIGTERM";
}

}  // namespace kt::os
