#include "model/base/os/descriptors.h"

#include <thread>

#include <gtest/gtest.h>

#include "model/base/os/paths.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

TEST(Descriptors, ReadingAtAnOffsetLeavesTheWritersPlace) {
    const ScratchFolder folder;
    const OpenFile file = os::open(folder.file("é 文"), os::Open::New);
    ASSERT_TRUE(os::writeAll(file.get(), "one\n\x1a"));
    std::string bytes(9, '.');
    EXPECT_EQ(os::readAt(file.get(), std::span(bytes).first(2), 1), 2);
    EXPECT_EQ(os::readAt(file.get(), bytes, 7), 0);
    EXPECT_EQ(bytes, "ne.......");
    ASSERT_TRUE(os::writeAll(file.get(), "two"));
    EXPECT_EQ(readFile(folder.file("é 文")), "one\n\x1atwo");
    EXPECT_FALSE(os::open(folder.file("é 文"), os::Open::New));
    EXPECT_EQ(errno, EEXIST);
}

TEST(Descriptors, ReachPastFourGigabytes) {
    const ScratchFolder folder;
    const OpenFile file = os::open(folder.file("sparse"), os::Open::New);
    constexpr std::uint64_t offset = 5'000'000'000;
    os::seekTo(file.get(), offset);
    ASSERT_TRUE(os::writeAll(file.get(), "end"));
    std::string bytes(3, '.');
    EXPECT_EQ(os::readAt(file.get(), bytes, offset), 3);
    EXPECT_EQ(bytes, "end");
    EXPECT_EQ(std::filesystem::file_size(folder.file("sparse")), offset + 3);
}

TEST(Descriptors, ALockedFileCanBeReadAndMoved) {
    const ScratchFolder folder;
    const std::string path = folder.write("a", "text");
    const OpenFile first = os::open(path, os::Open::Update), second = os::open(path, os::Open::Update);
    EXPECT_FALSE(os::isLockedByAnother(first.get()));
    EXPECT_TRUE(os::isLockedByAnother(second.get()));
    EXPECT_EQ(readFile(path), "text");
    ASSERT_TRUE(os::moveOver(path, folder.file("b")));
    EXPECT_FALSE(os::isAt(first.get(), path));
    EXPECT_TRUE(os::isAt(first.get(), folder.file("b")));
}

TEST(Descriptors, APipeTellsWaitingFromItsEnd) {
    os::Pipe pipe = os::openPipe().value();
    EXPECT_EQ(os::readReady(pipe.reading.get(), 9), std::nullopt);
    ASSERT_TRUE(os::writeAll(pipe.writing.get(), "a\r\n"));
    pipe.writing = OpenFile();
    EXPECT_EQ(os::readReady(pipe.reading.get(), 9, -1), "a\r\n");
    EXPECT_EQ(os::readReady(pipe.reading.get(), 9), "");
}

TEST(FolderLock, HasOneHolderAndLeavesNothing) {
    const ScratchFolder folder;
    OpenFile lock = os::lockFolder(folder.path());
    ASSERT_TRUE(lock);
    EXPECT_FALSE(os::lockFolder(folder.path()));
    EXPECT_EQ(errno, EWOULDBLOCK);
    lock = OpenFile();
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(ThreadLocal, IsWholeWhenItIsDestroyed) {
    struct Witness {
        ~Witness() { *report = text; }
        std::string text = "whole";
        std::string* report = nullptr;
    };
    std::string reported;
    std::thread([&] {
        thread_local Witness witness;
        witness.report = &reported;
    }).join();
    EXPECT_EQ(reported, "whole");
}

}  // namespace
}  // namespace kt::test
