// `--host` and `fetch`, through a real sshd on loopback.

#include <csignal>
#include <cstring>
#include <filesystem>
#include <iterator>
#include <string>
#include <tuple>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "collector/agent/spool.h"
#include "model/base/shell_words.h"
#include "model/base/version.h"
#include "model/session/session.h"
#include "tests/collector/local/ssh_fixture.h"

namespace kt::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

TEST_F(Ssh, ArgumentsStreamsAndStatusAreTheTargets) {
    const std::string input = std::string(700'000, 'x') + '\0' + "\n~.\n";
    const Outcome outcome =
        run(recordThere({"--", "sh", "-c", R"(printf '[%s]' "$@"; cat; echo complaint >&2; exit 42)", "sh", "", "a b",
                         "$HOME `id`;*", "'\"\\\n!", "\xff\xfe", "--host"}),
            here(input));
    EXPECT_EQ(outcome.status, 42) << outcome.err;
    EXPECT_TRUE(outcome.out == "[][a b][$HOME `id`;*]['\"\\\n!][\xff\xfe][--host]" + input)
        << outcome.out.substr(0, 99);
    EXPECT_THAT(outcome.err, HasSubstr("complaint\n"));
    EXPECT_THAT(outcome.err, HasSubstr(folder.file("run.ktrace")));
    EXPECT_TRUE(isComplete("run.ktrace"));
    EXPECT_TRUE(fs::is_empty(runs()));
}

TEST_F(Ssh, TheTraceGrowsHereWhileTheProgramRuns) {
    Subprocess recorder(recordThere({"--launcher", "env " + joinWords(gpuOptions().environment),
                                     testProgram("scripted"), "launch=5", "sync", gate("go"), "launch=2", "sync"}),
                        here());
    ASSERT_TRUE(waitForEvents(EventKind::Kernel, 5));
    open("go");
    EXPECT_EQ(finish(recorder).timedKernels(), 7U);
}

TEST_F(Ssh, InstallsOnceAndRunsDoctorThere) {
    const Outcome first = kerneltrail({"doctor", "--host", "gpu", "--format", "json"}, here());
    EXPECT_THAT(first.err, HasSubstr("installing"));
    const nlohmann::json diagnosis = nlohmann::json::parse(first.out);
    EXPECT_THAT(first.out, HasSubstr(server->remotePath(".cache/kerneltrail")));

    const Outcome second = kerneltrail({"record", "--host", "gpu", "--csv", "true"}, here());
    EXPECT_THAT(second.err, Not(HasSubstr("installing")));
    EXPECT_EQ(second.err.find(diagnosis.at("summary")) == std::string::npos, diagnosis.at("can_record_gpu"))
        << second.err;
    EXPECT_TRUE(isComplete("true.ktrace"));
}

TEST_F(Ssh, ListsTheMetricsOfTheOtherMachine) {
    const Outcome outcome =
        kerneltrail({"record", "--host", "gpu", "--list-metrics", "--metrics", "ipc", "--format", "json"}, here());
    EXPECT_THAT(outcome.err, HasSubstr("installing"));
    EXPECT_EQ(nlohmann::json::parse(outcome.out).at(0).at("name"), "ipc");
}

TEST_F(Ssh, InstallsAnotherVersionBesideTheFirst) {
    RunOptions options = here();
    options.environment.push_back("KERNELTRAIL_BUNDLE=" + folder.file("bundle.tar.gz"));
    fs::create_directories(folder.file("top/bin"));
    for (const std::string version : {"one", "two"}) {
        fs::permissions(folder.write("top/bin/kerneltrail", "#!/bin/sh\necho I am " + version + " >&2"),
                        fs::perms::owner_all);
        ASSERT_EQ(run({"tar", "-czf", "bundle.tar.gz", "top"}, options).status, 0);
        const Outcome outcome = run(recordThere({"true"}), options);
        EXPECT_THAT(outcome.err, HasSubstr("I am " + version));
        EXPECT_THAT(outcome.err, HasSubstr("does not start on gpu"));
    }
}

TEST_F(Ssh, SendsOnlyProgramsForTheOtherMachinesProcessor) {
#if defined(__aarch64__)
    const std::string other = "x86_64";
    const std::string name = fmt::format("kerneltrail-headless-{}.tar.gz", version());
#else
    const std::string other = "aarch64";
    const std::string name = fmt::format("kerneltrail-headless-{}-aarch64.tar.gz", version());
#endif
    putRemotely("uname", "#!/bin/sh\necho riscv64");
    EXPECT_THAT(run(recordThere({"true"}), here()).err, HasSubstr("processor is riscv64"));
    putRemotely("uname", "#!/bin/sh\necho " + other);
    const Outcome refused = run(recordThere({"true"}), here());
    EXPECT_NE(refused.status, 0);
    EXPECT_THAT(refused.err, HasSubstr("set KERNELTRAIL_BUNDLE to " + name));
    EXPECT_FALSE(fs::exists(server->remotePath(".cache/kerneltrail")));

    for (const char* made : {"top/bin", "installed/bin", "installed/share/kerneltrail"})
        fs::create_directories(folder.file(made));
    fs::permissions(folder.write("top/bin/kerneltrail", "#!/bin/sh\necho I am carried >&2"), fs::perms::owner_all);
    ASSERT_EQ(run({"tar", "-czf", "installed/share/kerneltrail/" + name, "top"}, here()).status, 0);
    fs::copy_file(buildPath("bin/kerneltrail"), folder.file("installed/bin/kerneltrail"));
    EXPECT_THAT(run({folder.file("installed/bin/kerneltrail"), "doctor", "--host", "gpu"}, here()).err,
                HasSubstr("I am carried"));
}

TEST_F(Ssh, FollowsASessionWithALauncher) {
    putRemotely("launch", "#!/bin/sh\nexport NODE=\"$1\"; shift; exec \"$@\"");
    const Session session{
        .target = {"sh", {"-c", "echo $NODE $MODE; cat data"}, server->remotePath("project"), {{"MODE", "fast"}}},
        .remote = {"gpu", "launch 'node 7'", {folder.write("data", "copied")}}};
    ASSERT_TRUE(saveSession(session, folder.file("s.ktsession")));
    const Outcome outcome = kerneltrail({"record", "--session", "s.ktsession"}, here());
    EXPECT_EQ(outcome.out, "node 7 fast\ncopied") << outcome.err;
    EXPECT_EQ(readFile(server->remotePath("project/data")), "copied");
}

TEST_F(Ssh, ControlAndSignalsReachTheJob) {
    for (const int signal : {SIGINT, SIGTERM}) {
        Subprocess recorder(recordThere(Words{"--force", "--keep-last", "10s"} + waitingProgram), here());
        ASSERT_TRUE(recorder.waitForOutput("ready"));
        const std::string pid = std::to_string(recorder.pid());
        EXPECT_EQ(kerneltrail({"control", "stop", pid}).out, "paused\n");
        EXPECT_EQ(kerneltrail({"control", "start", pid}).out, "recording\n");
        const std::string snapshot = folder.file(signal == SIGINT ? "run-snapshot.ktrace" : "run-snapshot-2.ktrace");
        EXPECT_EQ(kerneltrail({"control", "snapshot", pid}).out, snapshot + "\n");
        EXPECT_EQ(kerneltrail({"info", snapshot}).status, 0);
        kill(signal == SIGINT ? -recorder.pid() : recorder.pid(), signal);  // A terminal signals ssh too.
        EXPECT_EQ(recorder.wait().status, 128 + signal);
        EXPECT_THAT(kerneltrail({"info", folder.file("run.ktrace")}).out,
                    HasSubstr(signal == SIGINT ? "SIGINT" : "SIGTERM"));
    }
}

TEST_F(Ssh, ControlAnswersOnceEveryRankHasObeyed) {
    putLauncher();
    const std::string launcher = "env LD_LIBRARY_PATH=" + buildPath("tests/stand-in").string() + " launch";
    const Words flags{"--host", "gpu",         "--launcher",     launcher,
                      "-o",     "r.%r.ktrace", "--start-paused", "--keep-last=1000s"};
    const Words steps{"launch=1", "say=a", gate("1"), "launch=2", "sync", "say=b", gate("2"), "launch=4", "sync"};
    Subprocess recorder(Words{buildPath("bin/kerneltrail"), "record"} + flags + Words{testProgram("scripted")} + steps,
                        here());
    const std::string pid = std::to_string(recorder.pid());
    ASSERT_TRUE(recorder.waitForOutput("a\na\na\n"));
    EXPECT_EQ(kerneltrail({"control", "start", pid}).out, "recording\n");
    open("1");
    ASSERT_TRUE(recorder.waitForOutput("b\nb\nb\n"));
    EXPECT_EQ(kerneltrail({"control", "snapshot", pid}).out,
              fmt::format("{0}.0-snapshot.ktrace\n{0}.1-snapshot.ktrace\n{0}.2-snapshot.ktrace\n", folder.file("r")));
    EXPECT_EQ(kerneltrail({"control", "stop", pid}).out, "paused\n");
    open("2");
    ASSERT_EQ(recorder.wait().status, 0);
    for (const char* name : {"r.0.ktrace", "r.1.ktrace", "r.2.ktrace"})
        EXPECT_EQ(kerneltrailJson({"info", folder.file(name)}).at("kernel_count"), 2) << name;
}

TEST_F(Ssh, ASignalEndsALauncherThatStillWaits) {
    putRemotely("queue", "#!/bin/sh\necho queued; exec sleep 100");
    Subprocess recorder(recordThere({"--launcher", "queue", "true"}), here());
    ASSERT_TRUE(recorder.waitForOutput("queued"));
    EXPECT_THAT(kerneltrail({"control", "stop", std::to_string(recorder.pid())}).err, HasSubstr("not started"));
    kill(recorder.pid(), SIGUSR1);
    kill(recorder.pid(), SIGTERM);
    const Outcome outcome = recorder.wait();
    EXPECT_EQ(outcome.status, 128 + SIGTERM);
    EXPECT_THAT(outcome.err, HasSubstr("SIGUSR1 is dropped"));
}

TEST_F(Ssh, PassesOnTheSignalsThatALocalRecorderDoes) {
    const std::vector<int> signals{SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGQUIT, SIGRTMIN + 1};
    std::string traps;
    for (const int signal : signals) traps += fmt::format("trap 'echo got {0}.' {0}; ", signal);
    Subprocess recorder(recordThere({"sh", "-c", "ulimit -c 0; " + traps + waitingProgram.back()}), here());
    ASSERT_TRUE(recorder.waitForOutput("ready"));
    std::string expected = "ready\n";
    for (const int signal : signals) {
        kill(-recorder.pid(), signal);  // ssh gets it too.
        expected += fmt::format("got {}.\n", signal);
        ASSERT_TRUE(recorder.waitForOutput(expected)) << recorder.outSoFar();
    }
    putRemotely("go");
    const Outcome outcome = recorder.wait();
    EXPECT_EQ(outcome.status, 7) << outcome.err;
    EXPECT_EQ(outcome.out, expected + "finished\n");
}

TEST_F(Ssh, AProgramWhoseReaderHasGoneGetsSigpipe) {
    for (const std::string redirection : {"", ">&2"}) {
        const std::string script = redirection.empty() ? R"({ "$@"; echo $? >status; } | head -1)"
                                                       : R"({ "$@" 2>&1; echo $? >status; } | grep -m1 -x y)";
        const Outcome outcome =
            run(Words{"sh", "-c", script, "sh"} + recordThere({"-f", "sh", "-c", "exec yes " + redirection}), here());
        EXPECT_EQ(outcome.out, "y\n") << outcome.err;
        EXPECT_EQ(std::stoi(readFile(folder.file("status"))), 128 + SIGPIPE);
        EXPECT_THAT(kerneltrail({"info", folder.file("run.ktrace")}).out, HasSubstr("SIGPIPE"));
        EXPECT_TRUE(fs::is_empty(runs()));
    }
}

TEST_F(Ssh, AFollowedConsoleArrivesWholeAndIsFreed) {
    // The program ends only once every segment is gone from the other machine.
    const std::size_t sizeBytes = (remote::segmentLimit + 4) * remote::segmentBytes;
    const std::string program =
        fmt::format("head -c {} /dev/zero; while ls {}/*/stdout | grep -qx '[0-9]*' && [ -d ~ ]; do sleep 0.05; done",
                    sizeBytes, runs().string());
    const Outcome outcome =
        run(Words{"sh", "-c", R"("$@" | wc -c)", "sh"} + recordThere({"timeout", "120", "sh", "-c", program}), here());
    EXPECT_EQ(outcome.out, fmt::format("{}\n", sizeBytes));
    EXPECT_THAT(outcome.err, HasSubstr("exit status 0"));
}

TEST_F(Ssh, AConsoleThatNobodyFollowsKeepsItsEnd) {
    const std::string program = fmt::format("({}); head -c {} /dev/zero; echo last", waitingProgram.back(),
                                            (remote::segmentLimit + 2) * remote::segmentBytes);
    Subprocess recorder(recordThere({"sh", "-c", program}), here());
    ASSERT_TRUE(recorder.waitForOutput("ready"));
    server->dropConnection();
    ASSERT_EQ(recorder.wait().status, 125);
    putRemotely("go");
    const fs::path left = theRun();
    ASSERT_EQ(run({"timeout", "120", "sh", "-c", R"(until [ -e "$0" ]; do sleep 0.05; done)", left / "status"}).status,
              0);
    EXPECT_LE(std::distance(fs::directory_iterator(left / "stdout"), {}), remote::segmentLimit + 1);

    const Outcome fetched = kerneltrail({"fetch", "gpu", left.filename(), "--force"}, here());
    EXPECT_TRUE(fetched.out.ends_with("last\n"));
    const std::size_t writtenBytes =
        (remote::segmentLimit + 2) * remote::segmentBytes + std::strlen("ready\nfinished\nlast\n");
    EXPECT_THAT(fetched.err,
                HasSubstr(fmt::format(" {} bytes of stdout are left out", writtenBytes - fetched.out.size())));
}

TEST_F(Ssh, TheJobOutlivesTheConnection) {
    Subprocess recorder(recordThere(waitingProgram), here());
    ASSERT_TRUE(recorder.waitForOutput("ready"));
    ASSERT_EQ(kerneltrail({"control", "snapshot", std::to_string(recorder.pid())}).status, 0);
    server->dropConnection();
    const Outcome dropped = recorder.wait();
    const std::string id = theRun().filename();
    EXPECT_EQ(dropped.status, 125);
    EXPECT_THAT(dropped.err, HasSubstr("kerneltrail fetch gpu " + id));
    EXPECT_FALSE(isComplete("run.ktrace"));

    EXPECT_THAT(kerneltrail({"fetch", "gpu"}, here()).out, testing::StartsWith(id + "  started"));
    EXPECT_THAT(kerneltrail({"fetch", "gpu", id}, here()).err, HasSubstr("run.ktrace exists"));
    putRemotely("go");
    const Outcome fetched = kerneltrail({"fetch", "gpu", id, "--force"}, here());
    EXPECT_EQ(fetched.status, 7) << fetched.err;
    EXPECT_EQ(fetched.out, "ready\nfinished\n");
    EXPECT_TRUE(isComplete("run.ktrace"));
    EXPECT_THAT(kerneltrail({"fetch", "gpu", id}, here()).err, HasSubstr("there is no run"));
}

TEST_F(Ssh, FetchCanEndAJobThatWasLeftRunning) {
    Subprocess recorder(recordThere(waitingProgram), here());
    ASSERT_TRUE(recorder.waitForOutput("ready"));
    kill(recorder.pid(), SIGHUP);
    EXPECT_EQ(recorder.wait().status, 125);
    const std::string id = theRun().filename();
    EXPECT_EQ(kerneltrail({"fetch", "gpu", id, "--force", "--end"}, here()).status, 128 + SIGTERM);
}

TEST_F(Ssh, ChecksThere) {
    putRemotely("compute-sanitizer",
                "#!/bin/sh\ncp '" + sourcePath("tests/data/check/storm.memcheck.txt").string() + "' \"$4\"");
    const Outcome outcome =
        kerneltrail({"check", "--host", "gpu", "--format", "json", "-o", "run.ktrace", "true"}, here());
    ASSERT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_EQ(nlohmann::json::parse(outcome.out),
              kerneltrailJson({"stats", "--report", "faults", folder.file("run.ktrace")}));
}

TEST_F(Ssh, NamesTheCauseOfAFailure) {
    folder.write("old.ktrace", "precious");
    const std::vector<std::tuple<Words, int, std::string>> cases{
        {{"--host=-V"}, 125, "is not a host"},
        {{"--host", "gpu; true"}, 125, "is not a host"},
        {{"--host", "stranger"}, 125, "Host key verification failed"},
        {{"--launcher", "srun"}, 125, "need --host"},
        {{"--host", "gpu", "--copy", "missing"}, 125, "cannot copy"},
        {{"--host", "gpu", "-o", "old.ktrace"}, 125, "--force"},
        {{"--host", "gpu", "-o", "a.csv"}, 125, "must end in .ktrace"},
        {{"--host", "gpu", "--log-file", "missing/log"}, 125, "cannot write missing/log"},
        {{"--host", "gpu", "-o", "a.ktrace", "--log-file", "./a.ktrace"}, 125, "the same file"},
        {{"--host", "gpu", "-o", "%h/x.ktrace"}, 125, "%h may stand in the file's name but not in its folder"},
        {{"--host", "gpu", "-o", "missing/%h.ktrace"}, 125, "cannot write in missing"},
        {{"--host", "gpu", "-o", "j.%q{NO_JOB}.ktrace"}, 125, "on gpu ("},
        {{"--host", "gpu", "--log-file", "%q{NO_JOB}"}, 125, "NO_JOB is not set"},
        {{"--host", "gpu", "-f", "-o", "old.ktrace"}, 127, "no-program"},
        {{"--host", "gpu", "--log-file", "old.ktrace"}, 125, "--force"},
        {{"--host", "gpu", "-f", "--log-file", "old.ktrace"}, 127, "no-program"},
        {{"--host", "gpu", "--launcher", "no-launcher"}, 127, "no-launcher"},
        {{"--host", "gpu"}, 127, "no-program"},
    };
    for (const auto& [flags, status, cause] : cases) {
        const Outcome outcome = kerneltrail(Words{"record"} + flags + Words{"no-program"}, here());
        EXPECT_EQ(outcome.status, status) << cause;
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
    EXPECT_EQ(readFile(folder.file("old.ktrace")), "precious");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace kt::test
