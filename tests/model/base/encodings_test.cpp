#include "model/base/os/encodings.h"

#include <gtest/gtest.h>

namespace kt::test {
namespace {

using namespace std::string_view_literals;

/// What was converted, then "|" or, at an illegal unit, "!", and then the number of bytes left.
std::string converted(std::string_view text, os::Encoding encoding) {
    std::string utf8;
    const bool legal = os::moveAsUtf8(text, encoding, utf8);
    return utf8 + (legal ? "|" : "!") + std::to_string(text.size());
}

TEST(Encodings, StopAtTheSamePlacesOnEverySystem) {
    using enum os::Encoding;
    EXPECT_EQ(converted("\xb5s \x80", Windows1252), "µs €|0");
    EXPECT_EQ(converted("a\x81z", Windows1252), "a!2");
    EXPECT_EQ(converted("a\0\x3d\xd8\x00\xde"sv, Utf16Little), "a😀|0");
    EXPECT_EQ(converted("\0a\xd8\x3d\xde"sv, Utf16Big), "a|3");
    EXPECT_EQ(converted("\0a\xde\x00\0z"sv, Utf16Big), "a!4");
    EXPECT_EQ(converted("\xd8\x3d\0z"sv, Utf16Big), "!4");
    EXPECT_EQ(converted(std::string(9000, '\xe9'), Windows1252).size(), 18'002);
}

}  // namespace
}  // namespace kt::test
