#include "gui/session/notes_view.h"

#include <QGridLayout>
#include <QHeaderView>
#include <QPushButton>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "model/base/units.h"

namespace kt::gui {

NotesView::NotesView(SessionDocument* document, QWidget* parent)
    : QWidget(parent), m_document(document), m_note(new QPlainTextEdit), m_bookmarks(new QTreeWidget) {
    fillWithBase(this);
    setFocusProxy(m_note);
    m_note->setAccessibleName(tr("Note on this run"));
    m_note->setPlaceholderText(tr("What you changed, what you found, what to try next. It is saved as you type."));
    m_note->setProperty("role", "field");
    m_note->setTabChangesFocus(true);
    m_bookmarks->setAccessibleName(tr("Bookmarks"));
    m_bookmarks->setHeaderLabels({tr("Time"), tr("Bookmark")});
    m_bookmarks->setRootIsDecorated(false);
    m_noBookmarks = plainLabel(tr("Press B on the timeline to add a bookmark."), "muted");
    m_noBookmarks->setWordWrap(true);
    m_noBookmarks->setAlignment(Qt::AlignCenter);
    tightLayout(Qt::Vertical, m_bookmarks->viewport())->addWidget(m_noBookmarks);
    auto* pack = new QPushButton(tr("Pack for a Colleague…"));
    pack->setToolTip(tr("One file with the traces, notes, bookmarks and view"));
    auto* report = new QPushButton(tr("Save as Web Page…"));
    report->setToolTip(tr("A report that needs only a browser"));

    auto* buttons = new QHBoxLayout;
    buttons->addWidget(pack);
    buttons->addWidget(report);
    buttons->addStretch();
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(8, 6, 8, 8);
    grid->addLayout(buttons, 0, 0);
    grid->addWidget(m_note, 1, 0);
    grid->addWidget(m_bookmarks, 0, 1, 2, 1);
    grid->setColumnStretch(0, 2);
    grid->setColumnStretch(1, 1);

    m_typing.setSingleShot(true);
    m_typing.setInterval(700);
    connect(&m_typing, &QTimer::timeout, this, &NotesView::storeNote);
    connect(m_note, &QPlainTextEdit::textChanged, &m_typing, qOverload<>(&QTimer::start));
    connect(m_bookmarks, &QTreeWidget::itemClicked, this, &NotesView::reveal);
    connect(m_bookmarks, &QTreeWidget::itemActivated, this, &NotesView::reveal);
    connect(pack, &QPushButton::clicked, document, [document] { Q_EMIT document->packRequested({}); });
    connect(report, &QPushButton::clicked, document, &SessionDocument::reportRequested);
    connect(document, &SessionDocument::changesWanted, this, [this] {
        if (m_typing.isActive()) storeNote();
    });
    const auto follow = [=, this] {
        showRun();
        pack->setEnabled(!document->recording() && !document->session().runs.empty());
        report->setEnabled(document->context()->trace() != nullptr);
    };
    connect(document, &SessionDocument::edited, this, follow);
    connect(document, &SessionDocument::stateChanged, this, follow);
    follow();
}

void NotesView::hideEvent(QHideEvent* /*event*/) {
    if (m_typing.isActive()) storeNote();
}

void NotesView::showRun() {
    const SessionRun run = m_document->shownRun() ? m_document->session().runs[*m_document->shownRun()] : SessionRun();
    m_note->setEnabled(m_document->shownRun().has_value());
    if (!m_typing.isActive() && m_note->toPlainText() != toQString(run.note)) {
        m_note->setPlainText(toQString(run.note));
        m_typing.stop();
    }
    m_noBookmarks->setVisible(run.bookmarks.empty());
    if (std::exchange(m_listed, run.bookmarks) == run.bookmarks) return;
    m_bookmarks->clear();
    for (const Bookmark& mark : run.bookmarks)
        new QTreeWidgetItem(m_bookmarks, {toQString(formatDuration(mark.timeNs)), toQString(mark.name)});
}

void NotesView::storeNote() {
    m_typing.stop();
    if (!m_document->shownRun()) return;
    m_document->edit(
        [this](Session& session) { session.runs[*m_document->shownRun()].note = m_note->toPlainText().toStdString(); });
}

void NotesView::reveal(QTreeWidgetItem* bookmark) {
    const TracePtr& trace = m_document->context()->trace();
    if (!trace) return;
    const std::int64_t lengthNs = trace->span().endNs - trace->originNs(), reachNs = 1 + (lengthNs / 200);
    const std::int64_t timeNs =
        trace->originNs() +
        std::min(std::max<std::int64_t>(m_listed[m_bookmarks->indexOfTopLevelItem(bookmark)].timeNs, 0), lengthNs);
    Q_EMIT m_document->context()->revealSpanRequested({timeNs - reachNs, timeNs + reachNs});
}

}  // namespace kt::gui
