#include "gui/tables/column_widths.h"

#include <algorithm>
#include <numeric>

namespace kt::gui {
namespace {

constexpr int roomyPadding = 10;
constexpr int barRoom = 56;
constexpr int longText = 260;
constexpr int shortestText = 110;
constexpr int mostSpare = 800;  // On a wide screen, more would part the names from their figures.

struct Plan {
    int padding = roomyPadding;
    bool bars = true;
    int widestText = 0;
};

std::vector<int> widthsBy(const Plan& plan, std::span<const ColumnNeed> needs) {
    std::vector<int> widths;
    for (const ColumnNeed& need : needs) {
        const int widest = need.isMain ? plan.widestText * 3 / 2 : plan.widestText;
        const int cells =
            (need.isText ? std::min(need.text, widest) : need.text) + (need.hasBar && plan.bars ? barRoom : 0);
        widths.push_back(std::max(cells, need.title) + plan.padding);
    }
    return widths;
}

}  // namespace

std::vector<int> columnWidths(std::span<const ColumnNeed> needs, int room) {
    Plan plan{.widestText = std::max(room, longText)};
    const auto spare = [&] {
        const std::vector<int> widths = widthsBy(plan, needs);
        return room - std::accumulate(widths.begin(), widths.end(), 0);
    };
    while (spare() < 0 && plan.padding > 0) --plan.padding;
    while (spare() < 0 && plan.widestText > longText * 2 / 3) plan.widestText -= 4;
    if (spare() < 0) plan = {.padding = 0, .bars = false, .widestText = longText};
    while (spare() < 0 && plan.widestText > shortestText) plan.widestText -= 4;

    std::vector<int> widths = widthsBy(plan, needs);
    const auto main = std::ranges::find_if(needs, &ColumnNeed::isMain);
    if (main != needs.end() && main->isText) widths[main - needs.begin()] += std::clamp(spare(), 0, mostSpare);
    return widths;
}

}  // namespace kt::gui
