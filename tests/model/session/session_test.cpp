#include "model/session/session.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/base/os/system.h"
#include "model/base/shell_words.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace kt::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<std::string> awkwardWords{"", "two words", "it's", "\"$HOME\"", "a\\b", "caf\xe9", "é\n", "*", "-x"};

Session fullSession(const std::string& folder) {
    return {.name = "Solver <b>",
            .target = {"/opt/solver", {"--size", "two words", "", "caf\xe9"}, "/data", {{"MODE", "a=b"}}},
            .remote = {"gpu-box", "srun --gres=gpu:1", {"/data/input.bin"}},
            .settings = {.transferSize = false, .metricLaunches = 7, .delayNs = 1'500'000'000},
            .runs = {{{folder + "/runs/1.ktrace", "/elsewhere/2.ktrace"},
                      "2026-01-02T03:04:05Z",
                      "exit status 0",
                      "before the fix",
                      {{"slow step", 1'700'000'000'000'000'001}}}}};
}

std::string errorOf(std::string_view content) {
    const ScratchFolder folder;
    const auto session = loadSession(folder.write("bad.ktsession", content));
    return session ? "loaded" : session.error().message;
}

TEST(Session, IsSavedAsTheGoldenFile) {
    const ScratchFolder folder;
    ASSERT_TRUE(saveSession(fullSession(folder.path().generic_string()), folder.file("a.ktsession")));
    // Settings that later versions add are appended, and do not change the format.
    const std::string saved = readFile(folder.file("a.ktsession"));
    const std::string golden = readFile(sourcePath("tests/model/session/version1.ktsession"));
    EXPECT_THAT(saved, testing::StartsWith(golden.substr(0, golden.find("\"copies\""))));
    const std::string runs = golden.substr(0, golden.rfind("\n}")).substr(golden.find("\"runs\""));
    EXPECT_THAT(saved, testing::EndsWith(runs + ",\n  \"saved_in\": \"" + folder.path().generic_string() + "\"\n}\n"));
    EXPECT_EQ(loadSession(folder.file("a.ktsession")).value(), fullSession(folder.path().generic_string()));
}

TEST(Session, LoadsTheGoldenFileWithRunsBesideIt) {
    const auto path = std::filesystem::absolute(sourcePath("tests/model/session/version1.ktsession"));
    EXPECT_TRUE(isSessionFile(path));
    EXPECT_EQ(loadSession(path).value(), fullSession(path.parent_path().generic_string()));
}

TEST(Session, KeepsHowATableWasImported) {
    const ScratchFolder folder;
    const Session session{.name = "a", .runs = {{.table = {'\t', ',', {{"duration", "Dauer"}}, "us", "KiB"}}}};
    ASSERT_TRUE(saveSession(session, folder.file("a.ktsession")));
    EXPECT_EQ(loadSession(folder.file("a.ktsession")).value(), session);
}

TEST(Session, KeepsWhatWasDoneToTheRows) {
    const ScratchFolder folder;
    const RowChoices rows{{{"device 0", true}, {"process 1", false}}, {"p"}, {"h"}, {{"tall", 60}}};
    const Session session{.name = "a", .runs = {{.rows = rows}}};
    ASSERT_TRUE(saveSession(session, folder.file("a.ktsession")));
    EXPECT_EQ(loadSession(folder.file("a.ktsession")).value(), session);
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1, "runs": [{"rows": {"pinned": 3}}]})"),
                HasSubstr("damaged session"));
}

TEST(Session, SavingReplacesTheFileAndLeavesNothingElse) {
    const ScratchFolder folder;
    const std::string path = folder.write("a.ktsession", "old");
    std::filesystem::create_hard_link(path, folder.file("reader"));
    ASSERT_TRUE(saveSession({.name = "new"}, path));
    EXPECT_EQ(readFile(folder.file("reader")), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
    EXPECT_THAT(saveSession({}, folder.file("no/a.ktsession")).error().message, HasSubstr("No such file"));
}

TEST(Session, BadFilesNameTheCause) {
    EXPECT_THAT(errorOf("{\"kerneltrail_session\": 1,"), HasSubstr("bad.ktsession: damaged session: parse error"));
    EXPECT_THAT(errorOf("[]"), HasSubstr("no KernelTrail session"));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 2})"), HasSubstr("newer KernelTrail"));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1e61})"), HasSubstr("out of range"));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1, "runs": [{"bookmarks": [{"time_ns": 1e30}]}]})"),
                HasSubstr("\"time_ns\" is out of range"));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1, "target": {"arguments": "a b"}})"),
                HasSubstr("in \"arguments\", type must be array"));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1, "target": {"arguments": [4]}})"), HasSubstr("in \"arguments\""));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1, "settings": {"capture-range": false}})"),
                HasSubstr("'capture-range' takes a value"));
    EXPECT_THAT(errorOf("SQLite format 3"), HasSubstr("no KernelTrail session"));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1, "settings": {"api": "some"}})"), HasSubstr("none, work, all"));
    EXPECT_THAT(errorOf(R"({"kerneltrail_session": 1, "target": {"environment": ["A"]}})"), HasSubstr("NAME=VALUE"));
    EXPECT_THAT(errorOf("<?xml version=\"1.0\"?><session><executable"), HasSubstr("damaged XML"));
    EXPECT_THAT(loadSession(sourcePath("tests")).error().message, HasSubstr("Is a directory"));
}

TEST(Session, AValueOfTheWrongTypeIsNamedByItsKey) {
    for (const auto& [members, key] : {std::pair(R"("settings": [])", "settings"),
                                       {R"("remote": 1)", "remote"},
                                       {R"("name": {"escaped": "a b"})", "name"},
                                       {R"("runs": [1])", "runs"},
                                       {R"("runs": [{"table": 1}])", "table"},
                                       {R"("runs": [{"table": {"columns": {"start": 1}}}])", "start"},
                                       {R"("runs": [{"rows": {"pinned": 3}}])", "pinned"},
                                       {R"("runs": [{"bookmarks": [{"time_ns": "a"}]}])", "time_ns"}})
        EXPECT_THAT(errorOf(std::string(R"({"kerneltrail_session": 1, )") + members + "}"),
                    HasSubstr('"' + std::string(key) + '"'));
}

TEST(Session, AFileBeyondTheLimitsIsRefusedAndCanBeSavedOver) {
    const std::string start = R"({"kerneltrail_session": 1, "target": )";
    const std::string deep = start + std::string(100'000, '[') + std::string(100'000, ']') + "}";
    EXPECT_THAT(errorOf(deep), HasSubstr("in \"target\", values are nested deeper than 100 levels"));
    std::string keys;
    for (int key = 0; key < 20'000; ++key) keys += '"' + std::to_string(key) + "\":0,";
    EXPECT_THAT(errorOf(start + "{" + keys + "\"a\":0}}"), HasSubstr("too many keys"));
    EXPECT_THAT(errorOf(start + std::string(17 << 20, ' ') + "{}}"), HasSubstr("16 MiB"));
    const ScratchFolder folder;
    EXPECT_TRUE(saveSession({}, folder.write("a.ktsession", deep)));
}

TEST(Session, UnknownSettingsAreRemarkedOn) {
    const ScratchFolder folder;
    std::vector<std::string> remarks;
    const auto path = folder.write("a.ktsession", R"({"kerneltrail_session": 1, "settings": {"warp": 9}})");
    EXPECT_EQ(loadSession(path, &remarks).value().name, "a");
    EXPECT_THAT(remarks, ElementsAre(HasSubstr("'warp'")));
}

TEST(Session, AFlagThatIsNoKeyIsToldItsKey) {
    const ScratchFolder folder;
    std::vector<std::string> remarks;
    const auto path = folder.write(
        "a.ktsession", R"({"kerneltrail_session": 1, "settings": {"no-nvtx": true, "profile-from-start": "off"}})");
    ASSERT_TRUE(loadSession(path, &remarks));
    EXPECT_THAT(remarks, ElementsAre(HasSubstr(R"("nvtx": false)"), HasSubstr(R"("start-paused": true)")));
}

TEST(Session, TheManualListsEverySetting) {
    const std::string page = readFile(sourcePath("docs/workbench.md"));
    for (const SettingSpec& spec : settingSpecs()) EXPECT_THAT(page, HasSubstr('`' + std::string(spec.key) + '`'));
}

TEST(Session, MisspeltKeysAreRemarkedOn) {
    const ScratchFolder folder;
    std::vector<std::string> remarks;
    const auto path =
        folder.write("a.ktsession", R"({"kerneltrail_session": 1, "setting": {}, "target": {"args": []}})");
    ASSERT_TRUE(loadSession(path, &remarks));
    EXPECT_THAT(remarks, ElementsAre(HasSubstr("'setting'"),
                                     HasSubstr("'args' has no effect; target takes program, arguments")));
}

TEST(Session, AVisualProfilerSessionKeepsItsWindowsPaths) {
    const ScratchFolder folder;
    const auto path = folder.write(
        "a.nvvp",
        R"(<?xml version="1.0"?><session><executable file="a" args='C:\data\in.bin "D:\my data\x" a\ b \\srv\'/></session>)");
    EXPECT_THAT(loadSession(path).value().target.arguments,
                ElementsAre(R"(C:\data\in.bin)", R"(D:\my data\x)", "a b", R"(\\srv\)"));
}

TEST(Session, OpensAVisualProfilerSession) {
    const auto path = sourcePath("tests/model/session/settings-only.nvvp");
    EXPECT_TRUE(isSessionFile(path));
    EXPECT_FALSE(isSessionFile(sourcePath("CMakePresets.json")));
    EXPECT_EQ(loadSession(path).value(),
              (Session{.name = "solver",
                       .target = {"/home/user/código/solver", {"n=400", "out=result.bin"}, "/home/user/código"},
                       .settings = {.allocations = false, .unifiedMemory = true, .startPaused = true}}));
}

TEST(Session, BecomesACommand) {
    Session session{.target = {"./app", {"a b"}, "/my data", {{"N", "1"}}}, .settings = {.transferSize = false}};
    EXPECT_EQ(recordCommand(session), "cd '/my data' && env N=1 kerneltrail record --no-transfer-size -- ./app 'a b'");
    session.remote = {"box", "srun -n1", {"app"}};
    EXPECT_EQ(recordCommand(session),
              "kerneltrail record --host box --launcher 'srun -n1' --copy app --no-transfer-size -- "
              "env -C '/my data' N=1 ./app 'a b'");
}

TEST(ShellWords, BashAndWeReadBackWhatWeQuote) {
    const std::string line = joinWords(awkwardWords);
    EXPECT_EQ(splitWords(line).value(), awkwardWords);
    if (os::isWindows) GTEST_SKIP() << "Windows has no bash";
    std::string expected;
    for (const std::string& word : awkwardWords) expected += "[" + word + "]";
    EXPECT_EQ(run({"bash", "-c", "printf '[%s]' " + line}).out, expected);
}

TEST(ShellWords, ReadsWhatPeopleType) {
    EXPECT_THAT(splitWords(R"( a\ b  "c \"d\" \e"'f' $HOME )").value(), ElementsAre("a b", "c \"d\" \\ef", "$HOME"));
    EXPECT_THAT(splitWords("it's").error().message, HasSubstr("single quote is not closed"));
}

}  // namespace
}  // namespace kt::test
