#pragma once

#include <optional>
#include <string>

#include "gui/code/code_page.h"

class QPushButton;

namespace kt::gui {

class ElidedLabel;
class TotalsBar;

/// Fits "file.py:41  function" into `room`. The function gives way first, then the file, and the number never.
QString elidePlace(const QString& text, const QFontMetrics& metrics, int room);

/// The lines with the most time, beside the file of the chosen one.
class LinesPage : public CodePage {
    Q_OBJECT

public:
    LinesPage();

    void setFacts(const CodeFactsPtr& facts) override;
    void reveal(std::uint32_t work) override;
    bool chooseByName(const QString& line, const QString& module) override;

private:
    void choose(const QTreeWidgetItem* item);
    void showLine(std::size_t row);
    void showFile(std::string_view file);
    void addSourceRow(std::uint32_t number, const QString& text, std::optional<std::size_t> row);

    CodeFactsPtr m_facts;
    std::optional<std::string> m_file;
    QTreeWidget* m_lines;
    TotalsBar* m_totals;
    QTreeWidget* m_source;
    TotalsBar* m_fileTotals;
    ElidedLabel* m_path;
    QPushButton* m_locate;
};

}  // namespace kt::gui
