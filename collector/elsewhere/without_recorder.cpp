// What a system that cannot run a program under the recorder says in its place.

#include <fmt/format.h>

#include "collector/agent/agent.h"
#include "collector/check/check.h"
#include "collector/cpu/cpu_sampler.h"
#include "collector/debug/debug.h"
#include "collector/debug/program_start.h"
#include "collector/recorder/cupti_search.h"
#include "collector/recorder/doctor.h"
#include "collector/recorder/messages.h"
#include "collector/recorder/other_ranks.h"
#include "collector/recorder/record.h"
#include "collector/recorder/status_stream.h"
#include "model/base/child_process.h"
#include "model/base/os/system.h"

namespace kt {
namespace {

constexpr const char* hostRemedy = "name a Linux machine with a GPU as the host";

Error needsLinux(std::string_view what, std::string_view remedy = hostRemedy) {
    return {fmt::format("KernelTrail on {} cannot {} here: {}", os::systemName, what, remedy)};
}

tl::unexpected<Error> noAgent() {
    return fail(needsLinux("serve another machine", "that needs Linux"));
}

}  // namespace

int recorder::record(const RecordRequest& /*request*/) {
    const std::string message = needsLinux("record a program", "record on another machine with --host").message;
    printMessage(message);
    reportError(message);
    return 125;
}

recorder::Diagnosis recorder::diagnose(const Settings& /*settings*/) {
    const std::optional<std::string> ssh = findProgram("ssh");
    return {.summary = fmt::format("KernelTrail on {} records on a Linux machine, through ssh.", os::systemName),
            .checks = {{"Collector", false, "it runs on Linux only", hostRemedy},
                       {"ssh", ssh.has_value(), ssh.value_or("not found"), ssh ? "" : "install the OpenSSH client"}}};
}

recorder::CuptiChoice recorder::chooseCupti(const std::string& /*chosen*/, const std::string& /*program*/) {
    return {};
}

std::string recorder::ownCupti(const std::string& /*chosen*/, const std::string& /*program*/) {
    return {};
}

/// No launcher starts several of us here.
Status recorder::checkNotAnotherRanks(const std::string& /*path*/) {
    return {};
}

tl::expected<std::string, Refusal> CpuSampler::probe() {
    return tl::unexpected(Refusal{"it needs Linux", hostRemedy});
}

Result<CheckReport> runCheck(const CheckRequest& /*request*/) {
    return fail(needsLinux("check a program"));
}

Result<int> debug::runDebug(const DebugRequest& /*request*/) {
    return fail(needsLinux("debug a kernel", "debug on the Linux machine that has the GPU"));
}

Error debug::becomeProgram(int /*descriptor*/) {
    return runDebug({}).error();
}

Status remote::runAgent(const std::filesystem::path& /*runs*/) {
    return noAgent();
}

Status remote::runKeeper(const RunFolder& /*run*/) {
    return noAgent();
}

Result<int> remote::runTask(const RunFolder& /*run*/) {
    return noAgent();
}

}  // namespace kt
