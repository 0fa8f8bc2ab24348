// Saving files, where there are modes, links, signals and /dev/full.

#include <csignal>
#include <fstream>

#include <gmock/gmock.h>

#include "model/base/draft_file.h"
#include "model/base/files.h"
#include "model/session/session.h"
#include "model/store/ktrace_writer.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(Saving, KeepsTheMode) {
    const ScratchFolder folder;
    const std::string path = folder.write("out", "old");
    fs::permissions(path, fs::perms(0640));
    for (const bool needsName : {false, true}) {
        ASSERT_TRUE(saveFile(path, "new", {.needsName = needsName}));
        EXPECT_EQ(fs::status(path).permissions(), fs::perms(0640));
    }
}

TEST(Saving, MakesASessionPrivate) {
    const ScratchFolder folder;
    fs::permissions(folder.write("old.ktsession", "old"), fs::perms(0644));
    for (const char* name : {"old.ktsession", "new.ktsession"}) {
        ASSERT_TRUE(saveSession({}, folder.file(name)));
        EXPECT_EQ(fs::status(folder.file(name)).permissions(), fs::perms(0600));
    }
}

TEST(Saving, ASignalLeavesNothingBehind) {
    const ScratchFolder folder;
    const std::string path = folder.write("out", "old");
    const auto interrupted = [&](int signal, bool needsName) {
        std::signal(signal, SIG_DFL);
        const DraftFile draft = DraftFile::create(path, {.needsName = needsName}).value();
        static_cast<void>(draft.write("new"));
        setenv("TMPDIR", folder.path().c_str(), 1);
        const auto scratch = TemporaryFolder::create();
        std::ofstream(scratch.value().file("part")) << "part";
        raise(signal);
    };
    for (const bool needsName : {false, true}) {
        for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
            EXPECT_EXIT(interrupted(signal, needsName), testing::KilledBySignal(signal), "");
            EXPECT_EQ(readFile(path), "old");
            EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
        }
    }
}

TEST(Saving, WritesBehindALink) {
    const ScratchFolder folder;
    fs::create_symlink("real", folder.file("link"));
    for (const char* content : {"first", "second"}) {
        ASSERT_TRUE(saveFile(folder.file("link"), content));
        EXPECT_EQ(readFile(folder.file("real")), content);
    }
}

TEST(Saving, NamesTheCauseOfAWriteError) {
    const OpenFile full = os::open("/dev/full", os::Open::Append);
    if (!full) GTEST_SKIP() << "there is no /dev/full";
    EXPECT_THAT(saveFile("/dev/full", "a").error().message, HasSubstr("No space left"));
    EXPECT_EQ(KtraceWriter(writeToDescriptor(full.get(), "out.ktrace")).finish().error().message,
              "cannot write out.ktrace: No space left on device");
}

}  // namespace
}  // namespace kt::test
