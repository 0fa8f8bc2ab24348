#include "gui/common/trail.h"

#include <gtest/gtest.h>

namespace kt::gui {
namespace {

TEST(Trail, ANewStepEndsTheWayForward) {
    Trail<int> trail;
    trail.jumpFrom(1);
    trail.jumpFrom(2);
    EXPECT_EQ(trail.goBack(3), 2);
    EXPECT_EQ(trail.goForward(2), 3);
    EXPECT_EQ(trail.goBack(3), 2);
    trail.moveFrom(2);
    EXPECT_EQ(trail.goForward(4), std::nullopt);
    EXPECT_EQ(trail.goBack(4), 2);
    EXPECT_EQ(trail.goBack(2), 1);
    EXPECT_FALSE(trail.canGoBack());
}

TEST(Trail, AGestureIsOneStep) {
    Trail<int> trail;
    for (const int place : {1, 2, 3}) trail.moveFrom(place);
    trail.endGesture();
    trail.moveFrom(4);
    EXPECT_EQ(trail.goBack(5), 4);
    EXPECT_EQ(trail.goBack(4), 1);
}

}  // namespace
}  // namespace kt::gui
