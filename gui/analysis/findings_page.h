#pragma once

#include <span>
#include <vector>

#include "gui/analysis/analysis_page.h"

class QLabel;
class QPushButton;
class QTreeWidget;
class QTreeWidgetItem;

namespace kt::gui {

/// The ranked findings, and the chosen one in full. Choosing one shows it on the timeline.
class FindingsPage : public AnalysisPage {
    Q_OBJECT

public:
    explicit FindingsPage(TraceContext* context);

private:
    void fill() override;
    QTreeWidgetItem* addGroup(const QString& title, const QString& explanation);
    void addFindings(QTreeWidgetItem* parent, std::span<const Finding> findings);
    const Finding* findingOf(const QTreeWidgetItem* item) const;
    /// Turns to the finding that the timeline shows, wherever that was chosen.
    void followShown();
    void describe(const QTreeWidgetItem* item);
    void reveal(const QTreeWidgetItem* item);

    QTreeWidget* m_list;
    QLabel* m_title;
    QLabel* m_place;
    QLabel* m_evidence;
    QLabel* m_advice;
    QLabel* m_link;
    QPushButton* m_kernelButton;
    QPushButton* m_codeButton;
    std::vector<const Finding*> m_findings;  ///< Owned by the analysis.
};

}  // namespace kt::gui
