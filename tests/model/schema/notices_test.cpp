#include "model/schema/notices.h"

#include <set>

#include <gmock/gmock.h>
#include <re2/re2.h>

#include "model/schema/named_fields.h"

namespace kt::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Notices, EachRowHasACodeOfItsOwnAndASoundSentence) {
    std::set<std::string_view> codes;
    for (const NoticeInfo& info : noticeTable) {
        EXPECT_TRUE(codes.insert(info.code).second) << info.code;
        EXPECT_TRUE(RE2::FullMatch(std::string(info.code), "[a-z]+(-[a-z]+)*")) << info.code;
        EXPECT_TRUE(RE2::FullMatch(std::string(info.sentence),
                                   R"(([^{}<>]|\{([a-z_]+|#[^{}]+)\}|<[^{}<>]*\{[a-z_]+\}[^{}<>]*>)+)"))
            << info.sentence;
    }
}

TEST(Notices, TheSentenceComesFromTheCountAndTheFields) {
    const Notice notice = makeNotice("flight-recorder-window", {{"kept_ns", 2'000'000'000}, {"start_ns", 850}}, 1200);
    EXPECT_EQ(
        notice.message,
        "The flight recorder kept the last 2.000 s, and left out 1,200 earlier events. The trace begins 850 ns into "
        "the run.");
    EXPECT_EQ(notice.code, "flight-recorder-window");
    EXPECT_EQ(notice.severity, Severity::Info);
    EXPECT_THAT(notice.fields, ElementsAre(Pair("kept_ns", "2000000000"), Pair("start_ns", "850")));
    EXPECT_FALSE(makesIncomplete(notice));
}

TEST(Notices, TheTextOfAFieldStaysText) {
    const Notice notice = makeNotice("input-damaged", {{"file", "<a>{cause}.gz"}, {"cause", "{#it} ends <early>"}});
    EXPECT_EQ(notice.message, "<a>{cause}.gz: {#it} ends <early>");
    EXPECT_EQ(notice.file, "<a>{cause}.gz");
    EXPECT_TRUE(makesIncomplete(notice));
}

Notice exportedNotice(std::string_view message, std::optional<std::string_view> code = {}) {
    Record record = Notice{.file = "a.csv"};
    readFields(record, [&](std::string_view name) {
        return name == "message" ? message : name == "code" ? code : std::nullopt;
    });
    return std::get<Notice>(record);
}

TEST(Notices, OnlyThoseWithoutACodeAreKnownByTheirWording) {
    EXPECT_EQ(exportedNotice("skipped: it is empty").code, "file-skipped");
    const Notice range = exportedNotice(
        R"(This extract cuts through the work of the range "a "b"", whose GPU time is therefore unknown.)");
    EXPECT_EQ(fieldOf(range, "range"), R"(a "b")");
    EXPECT_EQ(exportedNotice("skipped: it is empty", "from-a-later-release").code, "from-a-later-release");
    EXPECT_EQ(exportedNotice("anything else").code, "");
}

}  // namespace
}  // namespace kt::test
