#pragma once

#include "gui/code/code_page.h"

namespace kt::gui {

class TotalsBar;

/// The models as trees, each level with the most GPU time first. Or only their innermost modules, as one list.
class ModulesPage : public CodePage {
    Q_OBJECT

public:
    enum class Shape : std::uint8_t { Trees, Layers };
    explicit ModulesPage(Shape shape);

    void setFacts(const CodeFactsPtr& facts) override;
    void reveal(std::uint32_t work) override;
    bool chooseByName(const QString& line, const QString& module) override;

private:
    Shape m_shape;
    CodeFactsPtr m_facts;
    QTreeWidget* m_tree;
    TotalsBar* m_totals;
    std::vector<QTreeWidgetItem*> m_items;  ///< As `CodeFacts::modules`.
};

}  // namespace kt::gui
