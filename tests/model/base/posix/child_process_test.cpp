#include "model/base/child_process.h"

#include <gmock/gmock.h>

#include "model/base/os/posix/held_child.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

TEST(ChildProcess, IsLookedUpInItsOwnPathAndGetsItsSurroundings) {
    const ScratchFolder folder;
    std::filesystem::permissions(folder.write("tool", "#!/bin/sh\necho \"$1 $HOME\" >out; exit 3"),
                                 std::filesystem::perms::owner_all);
    const Result<pid_t> child =
        os::startChild({.arguments = {"tool", "word"},
                        .folder = folder.path(),
                        .environment = {{"HOME", "first"}, {"PATH", folder.path()}, {"HOME", "last"}}});
    EXPECT_EQ(os::waitForChild(child.value()), 3);
    EXPECT_EQ(readFile(folder.file("out")), "word last\n");
}

TEST(ChildProcess, SaysWhyItCannotRun) {
    EXPECT_EQ(os::startChild({.arguments = {"/absent"}}).error().message,
              "cannot run /absent: No such file or directory");
    EXPECT_EQ(os::startChild({.arguments = {"true"}, .folder = "/absent"}).error().message,
              "the working directory /absent does not exist");
}

TEST(ChildProcess, OneThatIsNeverReleasedEndsWithoutRunning) {
    const pid_t pid = os::HeldChild::fork({.arguments = {"true"}}).value().pid();
    EXPECT_EQ(os::waitForChild(pid), 127);
}

}  // namespace
}  // namespace kt::test
