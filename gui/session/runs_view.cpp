#include "gui/session/runs_view.h"

#include <QDateTime>
#include <QFileInfo>
#include <QHeaderView>
#include <QMessageBox>
#include <QPointer>
#include <QShortcut>
#include <ranges>

#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/session/run_files.h"
#include "model/session/session_merge.h"

namespace kt::gui {
namespace {

enum RunColumn : int { Number, Date, Outcome, Size, Note, File };

QString localDate(const SessionRun& run, const QString& format) {
    return QDateTime::fromString(toQString(run.date), Qt::ISODate).toLocalTime().toString(format);
}

}  // namespace

QString runTitle(const Session& session, std::size_t index) {
    return RunsView::tr("Run %1, %2").arg(index + 1).arg(localDate(session.runs[index], "d MMM HH:mm"));
}

RunsView::RunsView(SessionDocument* document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_list(new QTreeWidget),
      m_show(new QPushButton(tr("Show"))),
      m_compare(new QPushButton(tr("Compare with Shown"))),
      m_note(new QPushButton(tr("Edit Note"))),
      m_pack(new QPushButton(tr("Pack…"))),
      m_forget(new QPushButton(tr("Remove from List"))),
      m_delete(new QPushButton(tr("Delete…"))),
      m_diskUse(new ElidedLabel("muted")) {
    fillWithBase(this);
    setFocusProxy(m_list);
    m_list->setAccessibleName(tr("Runs"));
    m_list->setHeaderLabels({tr("Run"), tr("Date"), tr("Outcome"), tr("On disk"), tr("Note"), tr("File")});
    m_list->setRootIsDecorated(false);
    m_list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_list->headerItem()->setTextAlignment(Size, Qt::AlignRight | Qt::AlignVCenter);
    m_list->setAlternatingRowColors(true);
    m_list->ensurePolished();
    m_list->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_list->setTextElideMode(Qt::ElideMiddle);
    for (const auto& [column, width] : {std::pair(Number, 80), {Date, 170}, {Outcome, 160}, {Size, 100}, {Note, 280}})
        m_list->setColumnWidth(column, width);
    m_forget->setToolTip(tr("Its files stay where they are"));
    m_pack->setToolTip(tr("Put the selected runs into one file for a colleague"));
    m_delete->setToolTip(tr("Delete the selected runs from the disk"));

    auto* buttons = new QHBoxLayout;
    buttons->setContentsMargins(8, 6, 8, 2);
    buttons->setSpacing(6);
    for (QPushButton* button : {m_show, m_compare, m_note, m_pack, m_forget, m_delete}) buttons->addWidget(button);
    m_diskUse->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    buttons->addWidget(m_diskUse, 1);
    QBoxLayout* column = tightLayout(Qt::Vertical, this);
    column->addLayout(buttons);
    column->addWidget(m_list);

    connect(m_show, &QPushButton::clicked, this, [this] {
        if (!m_document->recording()) return m_document->showRun(*chosenRun());
        Q_EMIT m_document->openRequested(m_document->session().runs[*chosenRun()].files);
    });
    connect(m_compare, &QPushButton::clicked, this, [this] { Q_EMIT m_document->comparisonRequested(*chosenRun()); });
    connect(m_forget, &QPushButton::clicked, this, &RunsView::confirmForgetting);
    connect(m_pack, &QPushButton::clicked, this, [this] { Q_EMIT m_document->packRequested(selectedRuns()); });
    connect(m_delete, &QPushButton::clicked, this, [this] {
        m_document->runStore()->planDeletion(selectedRuns(), [view = QPointer(this)](const DeletionPlan& plan) {
            if (view) view->confirmDeletion(plan);
        });
    });
    new QShortcut(QKeySequence::Delete, m_list, m_delete, &QPushButton::click, Qt::WidgetShortcut);
    connect(m_note, &QPushButton::clicked, this, [this] { m_list->editItem(m_list->currentItem(), Note); });
    new QShortcut(Qt::Key_F2, m_list, m_note, &QPushButton::click, Qt::WidgetShortcut);
    connect(m_list, &QTreeWidget::itemActivated, this,
            [this](QTreeWidgetItem*, int clicked) { (clicked == Note ? m_note : m_show)->click(); });
    connect(m_list, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* item, int changed) {
        if (changed != Note) return;
        const auto index = item->data(Number, Qt::UserRole).toULongLong();
        m_document->edit([&](Session& session) {
            std::string& note = session.runs[index].note;
            note.replace(0, note.find('\n'), item->text(Note).toStdString());
        });
    });
    connect(m_list, &QTreeWidget::currentItemChanged, this, &RunsView::showState);
    connect(m_list, &QTreeWidget::itemSelectionChanged, this, &RunsView::showState);
    connect(document, &SessionDocument::edited, this, &RunsView::fill, Qt::QueuedConnection);
    connect(document, &SessionDocument::stateChanged, this, &RunsView::showState);
    auto* growth = new QTimer(this);
    connect(growth, &QTimer::timeout, this, [this] {
        const bool isFilled = std::ssize(m_document->session().runs) == m_list->topLevelItemCount();
        if (m_document->recording() && isVisible() && isFilled) measure();
    });
    growth->start(2000);
    fill();
}

std::optional<std::size_t> RunsView::chosenRun() const {
    const QTreeWidgetItem* item = m_list->currentItem();
    const std::size_t count = m_document->session().runs.size();
    const std::size_t index = item ? item->data(Number, Qt::UserRole).toULongLong() : count;
    return index < count ? std::optional(index) : std::nullopt;
}

std::vector<std::size_t> RunsView::selectedRuns() const {
    std::vector<std::size_t> runs;
    for (const QTreeWidgetItem* item : m_list->selectedItems()) {
        const std::size_t run = item->data(Number, Qt::UserRole).toULongLong();
        const bool isGrowing = m_document->recording() && m_document->shownRun() == run;
        if (run < m_document->session().runs.size() && !isGrowing) runs.push_back(run);
    }
    std::ranges::sort(runs);
    return runs;
}

void RunsView::confirmForgetting() {
    const auto forget = [this, before = m_document->session(), runs = selectedRuns()] {
        for (const std::size_t run : std::views::reverse(runs))
            if (const auto same = findSameRun(before, run, m_document->session())) m_document->forgetRun(*same);
        const std::size_t left = m_document->session().runs.size();
        if (!m_document->shownRun() && left > 0) m_document->showRun(left - 1);
    };
    const auto isAnnotated = [this](std::size_t index) {
        const SessionRun& run = m_document->session().runs[index];
        return !run.note.empty() || !run.bookmarks.empty();
    };
    if (std::ranges::none_of(selectedRuns(), isAnnotated)) return forget();
    auto* box =
        new QMessageBox(QMessageBox::NoIcon, tr("Remove from List"),
                        tr("The traces stay on the disk, but the notes and bookmarks of these runs will be lost."),
                        QMessageBox::Cancel, this);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setDefaultButton(QMessageBox::Cancel);
    connect(box->addButton(tr("Remove"), QMessageBox::DestructiveRole), &QPushButton::clicked, this, forget);
    box->open();
}

void RunsView::confirmDeletion(const DeletionPlan& plan) {
    QStringList kept;
    for (const std::string& why : plan.kept) kept << toQString(why);
    if (plan.traces.empty())
        return m_document->tell(
            tr("Nothing was deleted. %1 Remove from List takes a run off the list.").arg(kept.join(' ')));
    auto* box = new QMessageBox(QMessageBox::NoIcon, tr("Delete Runs"),
                                tr("Delete %1 of %2 from the disk? The traces, logs, notes and bookmarks cannot be "
                                   "brought back.\n\n%3")
                                    .arg(toQString(countOf(plan.traces.size(), "run")),
                                         toQString(formatBytes(plan.bytes)), kept.mid(0, 10).join('\n'))
                                    .trimmed(),
                                QMessageBox::Cancel, this);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setDefaultButton(QMessageBox::Cancel);
    connect(box->addButton(tr("Delete"), QMessageBox::DestructiveRole), &QPushButton::clicked, this,
            [this, plan] { m_document->runStore()->carryOut(plan); });
    box->open();
}

void RunsView::measure() {
    using Sizes = std::vector<std::optional<std::uint64_t>>;
    m_measuring.start(
        [runs = m_document->session().runs](Progress&) {
            Sizes sizes(runs.size());
            std::ranges::transform(runs, sizes.begin(), diskBytesOf);
            return sizes;
        },
        [this](const Sizes& sizes) {
            std::uint64_t bytes = 0;
            for (int row = 0; row < m_list->topLevelItemCount(); ++row) {
                QTreeWidgetItem* item = m_list->topLevelItem(row);
                const std::optional<std::uint64_t> size = sizes.at(item->data(Number, Qt::UserRole).toULongLong());
                item->setText(Size, size ? toQString(formatBytes(*size)) : tr("no file"));
                bytes += size.value_or(0);
            }
            m_diskUse->setText(
                tr("%1, %2 on disk").arg(toQString(countOf(sizes.size(), "run")), toQString(formatBytes(bytes))));
        });
}

void RunsView::fill() {
    const std::vector<SessionRun>& runs = m_document->session().runs;
    const bool sameRuns = static_cast<std::size_t>(m_list->topLevelItemCount()) == runs.size();
    const int row = sameRuns ? m_list->currentIndex().row() : 0;
    m_list->clear();
    for (std::size_t index = runs.size(); index-- > 0;) {
        const SessionRun& run = runs[index];
        const QString file = run.files.empty() ? QString() : toQString(run.files.front());
        auto* item = new QTreeWidgetItem({QString::number(index + 1),
                                          localDate(run, "yyyy-MM-dd HH:mm:ss"),
                                          toQString(run.outcome),
                                          {},
                                          toQString(run.note).section('\n', 0, 0),
                                          QFileInfo(file).fileName()});
        item->setData(Number, Qt::UserRole, static_cast<qulonglong>(index));
        item->setFlags(item->flags() | Qt::ItemIsEditable);
        item->setTextAlignment(Size, Qt::AlignRight | Qt::AlignVCenter);
        item->setToolTip(Outcome, plainToolTip(item->text(Outcome)));
        item->setToolTip(Note, plainToolTip(toQString(run.note)));
        item->setToolTip(File, plainToolTip(file));
        m_list->addTopLevelItem(item);
    }
    m_list->setCurrentItem(m_list->topLevelItem(row));
    measure();
    showState();
}

void RunsView::showState() {
    const bool idle = chosenRun() && !m_document->recording();
    m_show->setEnabled(idle || (chosenRun() && chosenRun() != m_document->shownRun()));
    m_compare->setEnabled(idle && chosenRun() != m_document->shownRun() && m_document->context()->trace());
    for (QPushButton* button : {m_pack, m_forget, m_delete}) button->setEnabled(!selectedRuns().empty());
    m_note->setEnabled(chosenRun().has_value());
    for (int row = 0; row < m_list->topLevelItemCount(); ++row) {
        QTreeWidgetItem* item = m_list->topLevelItem(row);
        const bool shown = m_document->shownRun() == item->data(Number, Qt::UserRole).toULongLong();
        item->setIcon(Number, icon("trace", shown ? palette().link().color() : palette().mid().color()));
    }
}

}  // namespace kt::gui
