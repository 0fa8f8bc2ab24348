#include "model/base/os/paths.h"

#include <gtest/gtest.h>

namespace kt::test {
namespace {

TEST(WindowsPaths, AStrangersNameStaysOnePlainFile) {
    EXPECT_EQ(os::plainFileName("ранг 0.json"), "ранг 0.json");
    EXPECT_EQ(os::plainFileName(R"(..\C:a)"), "..%5CC%3Aa");
    EXPECT_EQ(os::plainFileName(".. "), "..%20");
    EXPECT_EQ(os::plainFileName("con.json"), "%63on.json");
    EXPECT_EQ(os::plainFileName("console"), "console");
    EXPECT_EQ(os::plainFileName("caf\xe9"), "caf%E9");
}

TEST(WindowsPaths, SharesAreKnownWithoutAsking) {
    for (const char* path : {R"(\\host\share\a.py)", "//host/share/a.py", R"(\??\UNC\host\a.py)"})
        EXPECT_TRUE(os::namesAnotherMachine(path)) << path;
    for (const char* path : {"/home/a.py", R"(C:\a.py)", ""}) EXPECT_FALSE(os::namesAnotherMachine(path)) << path;
}

TEST(WindowsPaths, AMachineThatTheUserChoseIsTrusted) {
    os::trustMachineOf("//mine/share/run.ktsession");
    os::trustMachineOf(R"(\\?\C:\run.ktsession)");
    EXPECT_FALSE(os::namesAnotherMachine(R"(\\mine\other\a.py)"));
    EXPECT_TRUE(os::namesAnotherMachine("//mine.example/share/a.py"));
    EXPECT_TRUE(os::namesAnotherMachine(R"(\\?\UNC\host\a.py)"));
}

TEST(WindowsPaths, AreUtf8BothWays) {
    EXPECT_EQ(std::filesystem::path("é след 🙂").wstring(), L"é след 🙂");
    EXPECT_EQ(std::filesystem::path(L"é след 🙂").string(), "é след 🙂");
}

TEST(WindowsPaths, AShareKeepsItsTwoSlashes) {
    EXPECT_EQ(os::portableText(os::normalPath(R"(\\host\share\a\..\b.ktrace)")), "//host/share/b.ktrace");
}

}  // namespace
}  // namespace kt::test
