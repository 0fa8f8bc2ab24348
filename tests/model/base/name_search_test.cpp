#include "model/base/name_search.h"

#include <gmock/gmock.h>

namespace kt::test {
namespace {

using testing::ElementsAre;

TEST(NameSearch, ALabelFindsItsName) {
    const std::vector<std::string> names{"void f<1, 2>(int)", "void f<2, 1>(int)", "void f<2, 2>(int)",
                                         "void at::reduce<4, at::sum_functor<float> >(int)"};
    for (const auto find : {namesHolding, namesCalled}) {
        EXPECT_THAT(find(names, "f (1)"), ElementsAre(true, false, false, false));
        EXPECT_THAT(find(names, "f (2, 1)"), ElementsAre(false, true, false, false));
        EXPECT_THAT(find(names, "f (2, ..."), ElementsAre(false, true, true, false));
        EXPECT_THAT(find(names, "reduce<sum_functor>"), ElementsAre(false, false, false, true));
        EXPECT_THAT(find(names, "Reduce<sum_f..."), ElementsAre(false, false, false, true));
        EXPECT_THAT(find(names, "f (3)"), testing::Each(false));
        EXPECT_THAT(find(names, "..."), testing::Each(false));
    }
}

TEST(NameSearch, ALabelFromATableWithOtherNamesIsFoundToo) {
    const std::vector<std::string> names{"void saxpy<c10::Half, 2048>(int)", "other(int)"};
    for (const char* label : {"saxpy (2048)", "saxpy (Half, 2048)", "saxpy (c10::Half)", "saxpy (Half, 20..."})
        EXPECT_THAT(namesCalled(names, label), ElementsAre(true, false)) << label;
    EXPECT_THAT(namesCalled(names, "saxpy (204)"), testing::Each(false));
}

TEST(NameSearch, AChoicePrefersTheWholeName) {
    const std::vector<std::string> names{"void f<1>()", "void f<2>()", "fill()", "tab\there"};
    EXPECT_THAT(namesCalled(names, "f"), ElementsAre(true, true, false, false));
    EXPECT_THAT(namesHolding(names, "f"), ElementsAre(true, true, true, false));
    EXPECT_THAT(namesCalled(names, "tab\\x09here"), ElementsAre(false, false, false, true));
    EXPECT_THAT(namesCalled(names, ""), testing::Each(false));
}

}  // namespace
}  // namespace kt::test
