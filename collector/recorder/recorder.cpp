#include "collector/recorder/recorder.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <list>
#include <set>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/cpu/cpu_sampler.h"
#include "collector/recorder/closing_notices.h"
#include "collector/recorder/control.h"
#include "collector/recorder/cupti_search.h"
#include "collector/recorder/late_children.h"
#include "collector/recorder/liveness.h"
#include "collector/recorder/process_decoder.h"
#include "collector/recorder/run_setup.h"
#include "collector/recorder/schedule.h"
#include "collector/recorder/status_stream.h"
#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/schema/notices.h"

namespace kt::recorder {
namespace {

constexpr int drainPeriodMs = 20;
constexpr std::int64_t flushPeriodNs = 250'000'000;
constexpr std::int64_t segmentPeriodNs = 60'000'000'000;
constexpr std::int64_t obeyTimeoutNs = 2'000'000'000;

/// The loop that serves the socket, the signals and every process's shared memory.
class Recorder {
public:
    Recorder(const RunPlan& plan, OpenFile listener, TargetProcess& target, LateChildren& late, CpuSampler* cpu,
             std::int64_t startNs)
        : m_plan(plan),
          m_listener(std::move(listener)),
          m_target(target),
          m_late(late),
          m_cpu(cpu),
          m_run(plan.sink),
          m_schedule(plan.settings, startNs),
          m_command(m_schedule.recording() ? 1 : 0),
          m_flushedNs(startNs),
          m_segmentNs(startNs) {
        m_run.onSwitch = [this](bool recording, std::int64_t timeNs) {
            if (recording || !anyRecording()) switched(recording, timeNs);
        };
        m_run.onBlob = plan.onBlob;
        m_run.frames.storesSources = plan.settings.sources;
        tellSamplers(startNs);
        // A process with a collector is described in more detail.
        if (m_cpu)
            m_cpu->setProcessHandler([this](Process process) {
                process.host = os::hostName();
                if (!m_programsByPid.contains(*process.pid)) m_plan.sink.add(process);
            });
    }

    Ending run();

private:
    bool worthWaiting(bool childrenLeft, std::int64_t nowNs);
    void wait();
    void relaySignals();
    void passOn(int signal, const std::vector<pid_t>& pids);
    void endOrphans();
    void waitWhileAny(const std::function<bool(const wire::Control&)>& lags);
    void serveSocket();
    bool serve(int socket);
    void attach(int socket, std::uint32_t pid);
    Result<std::string> obey(std::string_view command);
    void order(bool recording);
    void switched(bool recording, std::int64_t timeNs);
    bool anyRecording() const { return std::ranges::any_of(m_processes, &ProcessDecoder::recording); }
    void tellSamplers(std::int64_t timeNs);
    void drain();
    void flush();

    const RunPlan& m_plan;
    OpenFile m_listener;
    std::list<OpenFile> m_callers;  ///< Connected, but their request has not come yet.
    TargetProcess& m_target;
    LateChildren& m_late;
    CpuSampler* m_cpu;  ///< Null without CPU sampling.
    RunState m_run;
    Schedule m_schedule;
    std::list<ProcessDecoder> m_processes;
    std::map<std::uint32_t, std::uint32_t> m_programsByPid;
    std::uint32_t m_command;
    std::int64_t m_flushedNs;
    std::int64_t m_segmentNs;
    std::optional<int> m_passedOn;     ///< The last signal that the target got from us.
    std::map<pid_t, pid_t> m_parents;  ///< Of the target's descendants at that time.
    bool m_interrupted = false;
    bool m_behind = false;  ///< The last drain left records unread.
};

Ending Recorder::run() {
    while (true) {
        relaySignals();
        const bool childrenLeft = m_target.reap();
        m_target.followSuspension();
        m_run.targetEnded = m_target.ending().has_value();
        serveSocket();
        drain();
        endOrphans();
        const std::int64_t nowNs = wire::nowNs();
        if (m_target.ending() && (m_interrupted || !worthWaiting(childrenLeft, nowNs))) break;
        if (const auto recording = m_schedule.due(nowNs)) order(*recording);
        if (nowNs - m_flushedNs >= flushPeriodNs) flush();
        reportState(m_schedule.recording());
        wait();
    }

    Ending ending = *m_target.ending();
    ending.endNs = wire::nowNs();
    if (m_target.reap()) nameSurvivors(m_run, m_late.survivors(), m_interrupted);
    for (ProcessDecoder& process : m_processes) process.finish(*ending.endNs);
    if (m_cpu) m_cpu->finish(m_plan.sink);
    m_run.events.setOpenEvents({});
    explainEmptiness(m_run, m_schedule, m_plan);
    ending.complete = ending.complete && m_run.complete;
    explainIncompleteness(m_run, ending);
    return ending;
}

bool Recorder::worthWaiting(bool childrenLeft, std::int64_t nowNs) {
    if (m_processes.empty()) return childrenLeft && m_late.worthWaiting(nowNs);
    m_late.restart();
    return true;
}

void Recorder::wait() {
    std::vector<pollfd> watched{{m_listener.get(), POLLIN}, {m_plan.signals.descriptor(), POLLIN}};
    for (const OpenFile& caller : m_callers) watched.push_back({caller.get(), POLLIN});
    poll(watched.data(), watched.size(), m_behind ? 0 : drainPeriodMs);
}

void Recorder::relaySignals() {
    while (const auto arrival = m_plan.signals.take()) {
        const bool asksToEnd = arrival->signal != SIGUSR1 && arrival->signal != SIGUSR2 && arrival->signal < SIGRTMIN;
        if (m_plan.onInterrupt && asksToEnd) m_plan.onInterrupt();
        if (m_target.ending()) {
            m_interrupted |= asksToEnd;
        } else if (!arrival->targetHasIt) {
            m_parents = descendantsOf(m_target.pid());
            passOn(m_passedOn.emplace(arrival->signal), {m_target.pid()});
        }
    }
}

// Only a forced flush gets the work that has finished behind a hung kernel. It costs unfinished work its times, so a
// program that may live on gets none.
void Recorder::passOn(int signal, const std::vector<pid_t>& pids) {
    for (const ProcessDecoder& process : m_processes) {
        const auto pid = static_cast<pid_t>(*process.process().pid);
        wire::Control& control = process.channel().control();
        if (control.cuptiVersion != 0 && std::ranges::count(pids, pid) > 0 && diesOf(pid, signal))
            control.lastFlushDue = 1;
    }
    waitWhileAny([](const wire::Control& control) { return control.lastFlushDue != 0; });
    for (const pid_t pid : pids) kill(pid, signal);
}

// A wrapper script dies of a signal without passing it on, and whoever stops a recording means the program behind it.
// That is each recorded process with its launchers, and not a `tee` that they still need; before any has reached CUDA,
// it is all. A daemon has left our session, and lives on.
void Recorder::endOrphans() {
    if (!m_passedOn || !m_target.ending() || m_target.ending()->signal != m_passedOn) return;
    std::set<pid_t> pids;
    for (const ProcessDecoder& process : m_processes) {
        auto pid = static_cast<pid_t>(*process.process().pid);
        if (process.channel().goneNs() || pid == m_target.pid()) continue;
        while (pid != m_target.pid() && pids.insert(pid).second && m_parents.contains(pid)) pid = m_parents.at(pid);
    }
    if (pids.empty())
        for (const auto& [pid, parent] : m_parents) pids.insert(pid);
    std::erase_if(pids, [](pid_t pid) { return getsid(pid) != getsid(0); });
    passOn(*std::exchange(m_passedOn, std::nullopt), {pids.begin(), pids.end()});
}

/// Drains meanwhile, and gives up on a process that does not answer.
void Recorder::waitWhileAny(const std::function<bool(const wire::Control&)>& lags) {
    const auto control = [](const ProcessDecoder& process) -> const auto& { return process.channel().control(); };
    for (const std::int64_t untilNs = wire::nowNs() + obeyTimeoutNs;
         std::ranges::any_of(m_processes, lags, control) && wire::nowNs() < untilNs; drain())
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

void Recorder::serveSocket() {
    while (OpenFile caller{accept4(m_listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
        if (wire::peerOf(caller.get()).sameUser)
            m_callers.push_back(std::move(caller));
        else
            m_run.warn(makeNotice("process-of-another-user"));
    }
    m_callers.remove_if([&](const OpenFile& caller) { return serve(caller.get()); });
}

/// Says whether this caller is done with.
bool Recorder::serve(int socket) {
    const auto request = wire::receive(socket);
    if (!request) return errno != EAGAIN;
    if (request->text == wire::attachRequest) {
        attach(socket, wire::peerOf(socket).pid);
    } else {
        const Result<std::string> reply = obey(request->text);
        wire::send(socket, reply ? replyDone + *reply : replyRefused + reply.error().message);
    }
    return true;
}

void Recorder::attach(int socket, std::uint32_t pid) {
    // After an exec the same pid counts its streams and calls anew, so it is a new process here. Pids have 22 bits.
    const Process process{.id = ProcessId{pid + (m_programsByPid[pid]++ << 22U)},
                          .pid = pid,
                          .name = processName(pid),
                          .host = os::hostName()};
    if (auto channel = Channel::offer(socket, m_plan.collector, m_command, m_schedule.delayEndNs()))
        m_processes.emplace_back(process, std::move(*channel), m_run);
    else
        m_run.warn(makeNotice("process-not-recorded", {{"pid", pid}, {"cause", channel.error().message}}));
}

Result<std::string> Recorder::obey(std::string_view command) {
    if (command == "snapshot" && m_plan.onSnapshot) {
        drain();
        if (m_cpu) m_cpu->drainAll(m_plan.sink);
        flush();
        return m_plan.onSnapshot(namePendingKernels(m_processes));
    }
    if (command == "status") {
        drain();
        return m_schedule.recording() ? "recording" : "paused";
    }
    if (command != "start" && command != "stop") return fail(fmt::format("this recording cannot {}.", command));
    order(command == "start");
    if (m_plan.onSteered) m_plan.onSteered();
    // The caller may rely on the change once we answer. A process without CUDA obeys at its next NVTX call.
    waitWhileAny(
        [&](const wire::Control& control) { return control.cuptiVersion != 0 && control.obeyedCommand != m_command; });
    return command == "start" ? "recording" : "paused";
}

void Recorder::order(bool recording) {
    m_command = ((m_command + 2) & ~1U) | (recording ? 1 : 0);
    for (const ProcessDecoder& process : m_processes) process.channel().control().command = m_command;
    switched(recording, wire::nowNs());
}

void Recorder::switched(bool recording, std::int64_t timeNs) {
    m_schedule.switched(recording, timeNs);
    tellSamplers(timeNs);
}

void Recorder::tellSamplers(std::int64_t timeNs) {
    if (m_cpu) m_cpu->setRecording(m_schedule.recording(), timeNs);
    if (m_plan.onSwitch) m_plan.onSwitch(m_schedule.recording(), timeNs);
}

void Recorder::drain() {
    m_behind = false;
    const std::size_t ended = m_processes.remove_if([&](ProcessDecoder& process) {
        const std::optional<std::int64_t> goneNs = process.channel().goneNs();
        const bool more = process.drain();
        m_behind |= more;
        if (goneNs && !more) process.finish(*goneNs);
        return goneNs && !more;
    });
    // The last process that its own trigger had started may have ended within that stretch.
    if (ended > 0 && !m_processes.empty() && (m_command & 1U) == 0 && !anyRecording()) switched(false, wire::nowNs());
    if (m_cpu) m_cpu->drain(m_plan.sink);
    m_run.events.flush();
}

void Recorder::flush() {
    m_flushedNs = wire::nowNs();
    const std::int64_t keptNs = m_plan.settings.keepLastNs;
    if (m_flushedNs - m_segmentNs >= (keptNs > 0 ? std::min(keptNs, segmentPeriodNs) : segmentPeriodNs)) {
        m_run.events.forgetDescriptors();
        m_segmentNs = m_flushedNs;
    }
    std::vector<DecodedEvent> open;
    for (ProcessDecoder& process : m_processes) process.listOpen(m_flushedNs, open);
    m_run.events.setOpenEvents(std::move(open));
    if (m_plan.onFlush) m_plan.onFlush();
}

}  // namespace

tl::expected<Ending, LaunchError> recordRun(const RunPlan& plan) {
    const auto refuse = [](const Error& error) { return tl::unexpected(LaunchError{error.message}); };
    const std::string socketName = newSocketName();
    OpenFile listener = wire::listenOn(socketName);
    if (!listener) return refuse(failWithErrno("cannot open a socket for the collector").value());

    Target target = plan.target;
    if (const auto collector = findCollector())
        target.environment.insert(target.environment.end(), {{"CUDA_INJECTION64_PATH", *collector},
                                                             {"NVTX_INJECTION64_PATH", *collector},
                                                             {wire::socketVariable, socketName}});
    else if (!plan.settings.cpuSampling)
        return refuse(collector.error());

    LateChildren late(plan.settings.wait == "all");
    auto process = TargetProcess::fork(target, plan.signals);
    if (!process) return refuse(process.error());
    raiseDescriptorLimit();
    Result<std::unique_ptr<CpuSampler>> cpu;
    if (plan.settings.cpuSampling) cpu = CpuSampler::attach(process->pid(), plan.settings.cpuRateHz);
    Run run = describeRun(plan.target, plan.settings);
    run.collected.add(Feature::CpuSamples, cpu && *cpu);
    // The program runs before the recorder's loop does, and must not be sampled meanwhile if it starts paused.
    if (cpu && *cpu) (*cpu)->setRecording(Schedule(plan.settings, *run.startNs).recording(), 0);
    if (const auto error = process->release()) return tl::unexpected(*error);

    if (plan.onStarted) plan.onStarted();
    plan.sink.add(run);
    if (!cpu) plan.sink.add(makeNotice("cpu-sampling-refused", {{"cause", cpu.error().message}}));
    if (plan.onFlush) plan.onFlush();
    return Recorder(plan, std::move(listener), *process, late, cpu ? cpu->get() : nullptr, *run.startNs).run();
}

}  // namespace kt::recorder
