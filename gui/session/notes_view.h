#pragma once

#include <QLabel>
#include <QPlainTextEdit>
#include <QTimer>
#include <QTreeWidget>
#include <QWidget>

#include "gui/session/session_document.h"

namespace kt::gui {

/// What the user has to say about the shown run: its note, and its bookmarks.
class NotesView : public QWidget {
    Q_OBJECT

public:
    explicit NotesView(SessionDocument* document, QWidget* parent = nullptr);

protected:
    void hideEvent(QHideEvent* event) override;

private:
    void showRun();
    void storeNote();
    void reveal(QTreeWidgetItem* bookmark);

    SessionDocument* m_document;
    QPlainTextEdit* m_note;
    QTreeWidget* m_bookmarks;
    QLabel* m_noBookmarks = nullptr;
    std::vector<Bookmark> m_listed;
    QTimer m_typing;  ///< Runs while the note has changes that the session lacks.
};

}  // namespace kt::gui
