#include "model/base/distinct_labels.h"

#include <gmock/gmock.h>

#include "model/base/names.h"

namespace kt::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> labelsOf(const std::vector<std::string>& names) {
    return distinctLabels(names, shortName);
}

TEST(DistinctLabels, ShowEachPartThatTellsNamesApart) {
    EXPECT_THAT(labelsOf({"void f<int, 8u, 512u>(int)", "void f<int, 8u, 256u>(int)",
                          "void f<__half2, 8u, 512u>(__half2)", "g(int)", "void f<int, 8u, 512u>(int)"}),
                ElementsAre("f (int, 512u)", "f (int, 256u)", "f (__half2)", "g", "f (int, 512u)"));
    EXPECT_THAT(labelsOf({"f(float*)", "f(float const*)", "f(unsigned long)", "f()"}),
                ElementsAre("f (float*)", "f (float const*)", "f (unsigned long)", "f"));
}

TEST(DistinctLabels, ShowScopesOnlyWhereTheyAreTheDifference) {
    EXPECT_THAT(labelsOf({"void run<each<thrust::ptr<int> > >()", "void run<each<thrust::zip<int> > >()"}),
                ElementsAre("run<each> (ptr)", "run<each> (zip)"));
    EXPECT_THAT(labelsOf({"void a::f<1>()", "void b::f<1>()"}), ElementsAre("f (a::f)", "f (b::f)"));
}

TEST(DistinctLabels, NumberWhatNoPartTellsApart) {
    EXPECT_THAT(labelsOf({"f(a<b>, c)", "f [2]", "f(a<b, c>)"}), ElementsAre("f [2] [2]", "f [2]", "f"));
    EXPECT_THAT(labelsOf({"f(a<b, c>)", "f(a<b>, c)"}), ElementsAre("f", "f [2]"));
    EXPECT_THAT(labelsOf({"f(a<b>, c)", "f(a<b, c>)"}), ElementsAre("f [2]", "f"));
}

}  // namespace
}  // namespace kt::test
