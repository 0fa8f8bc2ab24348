#include "collector/recorder/control.h"

#include <vector>

#include <fmt/format.h>

#include "model/base/files.h"

namespace kt::recorder {

bool isListening(std::uint32_t recorderPid) {
    return runningRecorders().contains(recorderPid);
}

Result<std::string> sendCommand(std::string_view command, std::optional<std::uint32_t> recorderPid) {
    const auto recorders = runningRecorders();
    if (recorders.empty()) return fail("no recording of yours is running on this machine.");
    const auto chosen = recorderPid ? recorders.find(*recorderPid) : recorders.begin();
    if (chosen == recorders.end() || (!recorderPid && recorders.size() > 1)) {
        std::vector<std::uint32_t> pids;
        pids.reserve(recorders.size());
        for (const auto& [pid, name] : recorders) pids.push_back(pid);
        return fail(fmt::format(
            "{}; give one of these process ids: {}.",
            recorderPid ? fmt::format("{} is no running recorder", *recorderPid) : "several recordings are running",
            fmt::join(pids, ", ")));
    }
    constexpr int timeoutSeconds = 60;
    const auto reply = askRecorder(chosen->second, command, timeoutSeconds);
    if (!reply) return failWithErrno(fmt::format("the recorder {} did not answer", chosen->first));
    if (reply->front() != replyDone) return fail(reply->substr(1));
    return reply->substr(1);
}

}  // namespace kt::recorder
