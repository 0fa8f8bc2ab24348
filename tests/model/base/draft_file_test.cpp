#include "model/base/draft_file.h"

#include <gmock/gmock.h>

#include "tests/support/paths.h"

namespace kt::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Draft : public testing::TestWithParam<bool> {
protected:
    DraftFile begin() const {
        DraftFile draft = DraftFile::create(path, {.needsName = GetParam()}).value();
        EXPECT_TRUE(draft.write("new"));
        return draft;
    }
    void expectOnly(const std::string& content) const {
        EXPECT_EQ(readFile(path), content);
        EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
    }

    ScratchFolder folder;
    const std::string path = folder.write("out", "old");
};

TEST_P(Draft, ShowsOnlyOnceCommitted) {
    begin();
    expectOnly("old");
    DraftFile draft = begin();
    EXPECT_EQ(readFile(path), "old");
    ASSERT_TRUE(draft.commit());
    expectOnly("new");
}

INSTANTIATE_TEST_SUITE_P(NamedOrNot, Draft, testing::Bool());

TEST(SaveFile, RefusesAFolder) {
    const ScratchFolder folder;
    EXPECT_THAT(saveFile(folder.path(), "").error().message, HasSubstr("Is a directory"));
}

TEST(CheckOutput, LetsOnlyAnEarlierOutputGoUnasked) {
    const ScratchFolder folder;
    const auto isOurs = [](std::string_view start) { return start.starts_with("ours"); };
    EXPECT_TRUE(checkOutput(folder.file("free"), {}));
    EXPECT_TRUE(fs::is_empty(folder.path()));
    EXPECT_TRUE(checkOutput(folder.write("a", "ours"), {false, isOurs}));
    EXPECT_THAT(checkOutput(folder.file("a"), {}).error().message, HasSubstr("--force"));
    EXPECT_THAT(checkOutput(folder.write("b", "theirs"), {false, isOurs}).error().message, HasSubstr("--force"));
    EXPECT_TRUE(checkOutput(folder.file("b"), {true}));
    EXPECT_EQ(readFile(folder.file("b")), "theirs");
}

}  // namespace
}  // namespace kt::test
