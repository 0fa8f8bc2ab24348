// The files of a run on another machine: the copies that go there, and the traces and logs that come back.

#include <csignal>
#include <filesystem>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "model/base/child_process.h"
#include "model/session/session.h"
#include "tests/collector/local/ssh_fixture.h"

namespace kt::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::set<std::string> namesUnder(const fs::path& folder) {
    std::set<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(folder))
        names.insert(entry.path().lexically_relative(folder));
    return names;
}

TEST_F(Ssh, CopiesFilesAndKeepsWhatTheProgramWrote) {
    fs::create_directories(folder.file("inputs/deep"));
    folder.write("inputs/deep/a b", std::string(600'000, 'x'));
    fs::permissions(folder.write("solve", "#!/bin/sh\nwc -c <'inputs/deep/a b' | tee result"), fs::perms::owner_all);
    const Outcome outcome = run(recordThere({"--copy", "solve", "--copy", "inputs/", "./solve"}), here());
    EXPECT_EQ(outcome.out, "600000\n") << outcome.err;
    const std::vector<fs::path> left(fs::recursive_directory_iterator(runs()), {});
    ASSERT_EQ(left.size(), 3U);
    EXPECT_EQ(left[2].filename(), "result");
    EXPECT_THAT(outcome.err, HasSubstr(left[1]));
}

TEST_F(Ssh, KeepsTheCopiesThatTheProgramChanged) {
    fs::create_directories(folder.file("p/moved"));
    for (const char* name : {"state", "p/same", "p/flipped", "p/moved/a"}) folder.write(name, "old\n");
    const Outcome outcome =
        run(recordThere({"--copy", "state", "--copy", "p", "sh", "-c",
                         "echo RESULT >>state; echo new 1<>p/flipped; mv p/moved ~; ln -s ~/moved p"}),
            here());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const fs::path work = theRun() / "work";
    EXPECT_THAT(namesUnder(work), ElementsAre("p", "p/flipped", "p/moved", "state"));
    EXPECT_EQ(readFile(work / "state"), "old\nRESULT\n");
    EXPECT_EQ(readFile(work / "p/flipped"), "new\n");
    EXPECT_EQ(readFile(server->remotePath("moved/a")), "old\n");
    EXPECT_THAT(outcome.err, HasSubstr(work));
}

TEST_F(Ssh, CopiesEmptyFoldersAndLinks) {
    for (const char* name : {"p/empty", "p/v1", "q", "far"}) fs::create_directories(folder.file(name));
    folder.write("p/v1/a", "one ");
    folder.write("far/b", "two");
    fs::create_symlink("v1", folder.file("p/latest"));
    fs::create_symlink(folder.file("p/v1"), folder.file("p/absolute"));
    fs::create_symlink("../q", folder.file("p/beside"));
    fs::create_symlink("../far/b", folder.file("p/file"));
    fs::create_symlink("../far", folder.file("p/data"));
    fs::create_symlink("loop", folder.file("p/loop"));
    const std::string program =
        "cd p && test -d empty -a -d beside && readlink latest absolute beside data loop && cat latest/a file";
    const Outcome outcome = run(recordThere({"--copy", "p", "--copy", "q", "sh", "-c", program}), here());
    EXPECT_EQ(outcome.out, "v1\nv1\n../q\n../far\nloop\none two") << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("p/data is sent as a link to ../far"));
    EXPECT_TRUE(fs::is_empty(runs()));
}

TEST_F(Ssh, NeverCopiesThroughALink) {
    fs::create_directories(server->remotePath("outside"));
    putRemotely("outside/a", "precious");
    fs::create_directories(server->remotePath("project/p"));
    fs::create_symlink("../../outside/a", server->remotePath("project/p/a"));
    ASSERT_TRUE(
        saveSession({.target = {"true", {}, server->remotePath("project")}, .remote = {"gpu", "", {folder.file("p")}}},
                    folder.file("s.ktsession")));
    fs::create_directories(folder.file("p"));
    folder.write("p/a", "copy");
    fs::create_symlink(server->remotePath("outside"), folder.file("p/data"));
    ASSERT_EQ(kerneltrail({"record", "--session", "s.ktsession"}, here()).status, 0);
    EXPECT_EQ(readFile(server->remotePath("project/p/a")), "copy");

    fs::remove(folder.file("p/data"));
    fs::create_directories(folder.file("p/data"));
    folder.write("p/data/a", "copy");
    const Outcome outcome = kerneltrail({"record", "--session", "s.ktsession"}, here());
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, HasSubstr("p/data is a link"));
    EXPECT_EQ(readFile(server->remotePath("outside/a")), "precious");
}

TEST_F(Ssh, ACopyReplacesNoNewerFile) {
    ASSERT_TRUE(saveSession({.target = {"cat", {"a"}, server->remotePath("project")}, .remote = {"gpu", "", {"a"}}},
                            folder.file("s.ktsession")));
    const auto write = [&](const char* content, int hoursAgo) {
        fs::last_write_time(folder.write("a", content),
                            fs::file_time_type::clock::now() - std::chrono::hours(hoursAgo));
    };
    const Words command{"record", "--session", "s.ktsession"};
    for (const auto& [content, hoursAgo] : {std::pair("first", 3), std::pair("second", 2), std::pair("second", 4)}) {
        write(content, hoursAgo);
        EXPECT_EQ(kerneltrail(command, here()).out, content);
    }
    putRemotely("project/a", "edited there");
    const Outcome refused = kerneltrail(command, here());
    EXPECT_EQ(refused.status, 125);
    EXPECT_THAT(refused.err, HasSubstr("project/a is newer"));
    EXPECT_EQ(readFile(server->remotePath("project/a")), "edited there");
    EXPECT_EQ(kerneltrail(command + Words{"--force"}, here()).out, "second");
}

TEST_F(Ssh, ATraceThatIsRemovedHereIsSavedAgain) {
    Subprocess recorder(recordThere(waitingProgram), here());
    ASSERT_TRUE(recorder.waitForOutput("ready"));
    ASSERT_EQ(kerneltrail({"control", "snapshot", std::to_string(recorder.pid())}).status, 0);
    ASSERT_TRUE(fs::remove(folder.file("run.ktrace")));
    putRemotely("go");
    EXPECT_THAT(recorder.wait().err, HasSubstr("was removed"));
    EXPECT_TRUE(isComplete("run.ktrace"));
}

TEST_F(Ssh, RefusesTwoCopiesOfOneName) {
    for (const std::string name : {"x", "y"}) {
        fs::create_directories(folder.file(name));
        folder.write(name + "/cfg", name);
    }
    const Outcome outcome = run(recordThere({"--copy", "x/cfg", "--copy", "y/cfg", "true"}), here());
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, HasSubstr("x/cfg and " + folder.file("y/cfg")));
    EXPECT_EQ(run(recordThere({"--copy", "x/cfg", "--copy", "./x/cfg", "cat", "cfg"}), here()).out, "x");
}

TEST_F(Ssh, TheLauncherStartsAmongTheCopies) {
    fs::permissions(folder.write("wrap", "#!/bin/sh\ncat hosts; exec \"$@\""), fs::perms::owner_all);
    folder.write("hosts", "node7 ");
    const Words flags{"-f", "--copy", "wrap", "--copy", "hosts", "--launcher", "./wrap"};
    const Outcome outcome = run(recordThere(flags + Words{"cat", "hosts"}), here());
    EXPECT_EQ(outcome.out, "node7 node7 ") << outcome.err;
    EXPECT_TRUE(fs::is_empty(runs()));

    // A relative directory starts where ssh logs in, which is not the test's home folder.
    const std::string login = run(recordThere({"-f", "sh", "-c", "printf %s \"$(pwd -P)\""}), here()).out;
    ASSERT_FALSE(login.empty());
    const fs::path project = server->remotePath("project").lexically_relative(login);
    ASSERT_TRUE(saveSession({.target = {"cat", {"hosts"}, project}}, folder.file("s.ktsession")));
    const Outcome named = run(recordThere(flags + Words{"--session", "s.ktsession"}), here());
    EXPECT_EQ(named.out, "node7 node7 ") << named.err;
    EXPECT_TRUE(fs::exists(server->remotePath("project/hosts")));
}

TEST_F(Ssh, TasksThatShareANameAreToldWhatHelps) {
    putLauncher();
    putRemotely("twice", "#!/bin/sh\n\"$@\"; \"$@\"");
    putRemotely("compute-sanitizer", "#!/bin/sh\n");
    for (const auto& [command, launcher, remedy] :
         {std::tuple("record", "launch", "put %r in the name"), std::tuple("record", "twice", "put %h and %p"),
          std::tuple("check", "twice", "leave out -o")}) {
        const Outcome outcome =
            kerneltrail({command, "--host", "gpu", "-f", "-o", "r.ktrace", "--launcher", launcher, "true"}, here());
        EXPECT_THAT(outcome.err, HasSubstr(std::string("another one writes r.ktrace: ") + remedy));
        EXPECT_THAT(outcome.err, testing::Not(HasSubstr("--force")));
        EXPECT_TRUE(fs::remove(folder.file("r.ktrace")));
    }
}

TEST_F(Ssh, BringsBackATraceForEachTaskOfTheLauncher) {
    putLauncher();
    const Outcome outcome =
        kerneltrail({"record", "--host", "gpu", "--launcher", "launch", "-o", "a.%r.ktrace", "true"}, here());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    for (const char* trace : {"a.0.ktrace", "a.1.ktrace", "a.2.ktrace"}) EXPECT_TRUE(isComplete(trace));
}

TEST_F(Ssh, EachRankGetsAFreeNameByDefault) {
    putLauncher();
    folder.write("true.1.ktrace", "precious");
    const Outcome outcome = kerneltrail({"record", "--host", "gpu", "--launcher", "launch", "-f", "true"}, here());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    for (const char* trace : {"true.0.ktrace", "true.1-2.ktrace", "true.2.ktrace"}) {
        EXPECT_TRUE(isComplete(trace));
        EXPECT_THAT(outcome.err, HasSubstr(folder.file(trace)));
    }
    EXPECT_EQ(readFile(folder.file("true.1.ktrace")), "precious");
}

TEST_F(Ssh, TasksWithoutRanksGetATraceEach) {
    putRemotely("twice", "#!/bin/sh\n\"$@\" & \"$@\"; wait");
    const Outcome outcome = kerneltrail({"record", "--host", "gpu", "--launcher", "twice", "true"}, here());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(namesUnder(folder.path()), ElementsAre("true-2.ktrace", "true.ktrace"));
}

TEST_F(Ssh, ANameThatTurnsOutToBeTakenCostsNoRun) {
    const std::string taken = os::hostName() + ".ktrace";
    folder.write(taken, "precious");
    const Outcome outcome = kerneltrail({"record", "--host", "gpu", "-o", "%h.ktrace", "true"}, here());
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(taken + " exists, so"));
    EXPECT_TRUE(isComplete(os::hostName() + "-2.ktrace"));
    EXPECT_EQ(readFile(folder.file(taken)), "precious");
}

TEST_F(Ssh, ASnapshotNeverReplacesAnOlderOne) {
    folder.write("run-snapshot.ktrace", "precious");
    Subprocess recorder(recordThere(Words{"--force", "--keep-last", "5s"} + waitingProgram), here());
    ASSERT_TRUE(recorder.waitForOutput("ready"));
    for (const std::string name : {"run-snapshot-2.ktrace", "run-snapshot-3.ktrace"})
        EXPECT_EQ(kerneltrail({"control", "snapshot", std::to_string(recorder.pid())}).out, folder.file(name) + "\n");
    ASSERT_EQ(kerneltrail({"control", "status", std::to_string(recorder.pid())}).status, 0);
    server->dropConnection();
    ASSERT_EQ(recorder.wait().status, 125);

    putRemotely("go");
    EXPECT_EQ(kerneltrail({"fetch", "gpu", theRun().filename(), "--force"}, here()).status, 7);
    EXPECT_THAT(namesUnder(folder.path()),
                ElementsAre("run-snapshot-2.ktrace", "run-snapshot-3.ktrace", "run-snapshot.ktrace", "run.ktrace"));
    EXPECT_EQ(readFile(folder.file("run-snapshot.ktrace")), "precious");
}

TEST_F(Ssh, APercentSignCanBePartOfAName) {
    putRemotely("a%b", "#!/bin/sh\n");
    fs::create_directory(folder.file("50%"));
    EXPECT_EQ(kerneltrail({"record", "--host", "gpu", "a%b"}, here()).status, 0);
    const Words named{"record", "--host", "gpu", "-o", "50%%/c%%d.ktrace", "true"};
    EXPECT_EQ(kerneltrail(named, here()).status, 0);
    EXPECT_EQ(kerneltrail(named, here()).status, 125);
    EXPECT_THAT(namesUnder(folder.path()), ElementsAre("50%", "50%/c%d.ktrace", "a%b.ktrace"));
}

TEST_F(Ssh, TheLogOfEachRankArrives) {
    putLauncher();
    fs::create_directory(folder.file("logs"));
    folder.write("logs/1.csv", kerneltrail({"stats", "--format", "csv", sourcePath("resources/tour.ktrace")}).out);
    const Outcome outcome = kerneltrail({"record", "--host", "gpu", "--launcher", "launch", "--csv",
                                         "--print-gpu-trace", "--log-file", "logs/%r.csv", "true"},
                                        here());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(namesUnder(folder.file("logs")), ElementsAre("0.csv", "1.csv", "2.csv"));
    const Outcome table =
        kerneltrail({"stats", "--report", "gpu-trace", "--format", "csv", folder.file("true.1.ktrace")});
    EXPECT_THAT(table.out, HasSubstr(","));
    EXPECT_EQ(readFile(folder.file("logs/1.csv")), table.out);
}

TEST_F(Ssh, ALogReplacesNoProgramHere) {
    putLauncher();
    for (const auto& [pattern, name] : {std::pair("job.sh", "job.sh"), std::pair("%r.sh", "2.sh")}) {
        folder.write(name, "#!/bin/sh\n");
        const Words launcher = pattern[0] == '%' ? Words{"--launcher", "launch"} : Words{};
        const Outcome outcome =
            kerneltrail(Words{"record", "--host", "gpu", "--csv", "--print-gpu-trace", "--log-file", pattern} +
                            launcher + Words{"true"},
                        here());
        EXPECT_EQ(outcome.status, 125);
        EXPECT_THAT(outcome.err, HasSubstr(name));
        EXPECT_EQ(readFile(folder.file(name)), "#!/bin/sh\n");
    }
}

TEST_F(Ssh, FetchBringsTheLog) {
    Subprocess recorder(recordThere(Words{"--csv", "--log-file", "tables.csv"} + waitingProgram), here());
    ASSERT_TRUE(recorder.waitForOutput("ready"));
    kill(recorder.pid(), SIGHUP);
    ASSERT_EQ(recorder.wait().status, 125);
    putRemotely("go");
    EXPECT_EQ(kerneltrail({"fetch", "gpu", theRun().filename(), "--force"}, here()).status, 7);
    EXPECT_THAT(readFile(folder.file("tables.csv.log")), HasSubstr(","));
}

}  // namespace
}  // namespace kt::test
