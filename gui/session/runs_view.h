#pragma once

#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>
#include <QWidget>

#include "gui/session/session_document.h"

namespace kt::gui {

/// A run's number and date, such as "Run 3, 25 Dec 14:02".
QString runTitle(const Session& session, std::size_t index);

/// The runs of a session, newest first, with their notes and what they take on disk.
class RunsView : public QWidget {
    Q_OBJECT

public:
    explicit RunsView(SessionDocument* document, QWidget* parent = nullptr);

private:
    void fill();
    void showState();
    void measure();
    void confirmForgetting();
    void confirmDeletion(const DeletionPlan& plan);
    std::optional<std::size_t> chosenRun() const;
    /// In their order, without one that is being recorded.
    std::vector<std::size_t> selectedRuns() const;

    SessionDocument* m_document;
    QTreeWidget* m_list;
    QPushButton* m_show;
    QPushButton* m_compare;
    QPushButton* m_note;
    QPushButton* m_pack;
    QPushButton* m_forget;
    QPushButton* m_delete;
    QLabel* m_diskUse;
    Job m_measuring;
};

}  // namespace kt::gui
