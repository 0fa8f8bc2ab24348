#include "gui/shell/command_palette.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QTreeWidget>
#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "gui/common/palette.h"
#include "gui/common/text.h"
#include "gui/shell/main_window.h"
#include "gui/shell/workspace.h"
#include "model/analysis/analysis.h"
#include "model/base/distinct_labels.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/report/reports.h"

namespace kt::gui {
namespace {

using PaletteEntry = CommandPalette::Entry;

PaletteEntry paletteEntry(const QString& text, const QString& place, const QString& hint,
                          std::function<void()> action) {
    return {text, place, hint, (text + ' ' + place).toLower(), std::move(action)};
}

/// Off the GUI thread: only the actions use `context`.
std::vector<PaletteEntry> kernelsAndModules(const TracePtr& trace, TraceContext* context, Progress& progress) {
    std::vector<PaletteEntry> entries;
    const TablePtr kernels = makeReport("kernels", trace, TimeSpan::all(), progress).value_or(nullptr);
    const auto cell = [&](std::size_t row, std::string_view key) {
        return kernels->cell(row,
                             std::ranges::find(kernels->columns(), key, &Column::key) - kernels->columns().begin());
    };
    std::vector<std::string> names(kernels ? kernels->rowCount() : 0);
    for (std::size_t row = 0; row < names.size(); ++row) names[row] = std::get<std::string>(cell(row, "name"));
    const std::vector<std::string> labels = distinctLabels(names, listedName);
    for (std::size_t row = 0; row < names.size(); ++row) {
        const std::optional<EventRef> longest = kernels->event(row);
        if (!longest) continue;

        entries.push_back(paletteEntry(toQString(printable(labels[row])), QObject::tr("Kernel"),
                                       toQString(formatDuration(std::get<std::int64_t>(cell(row, "total_ns")))), [=] {
                                           Q_EMIT context->revealEventRequested(*longest);
                                           Q_EMIT context->kernelPageRequested(*longest);
                                       }));
        entries.back().words += ' ' + toQString(names[row]).toLower();
    }
    std::set<std::string_view> modules;
    for (std::uint32_t index = 1; index <= trace->contextCount(); ++index) {
        const Frame frame = trace->frame(ContextId{index});
        if (frame.kind != FrameKind::Module || frame.name.empty() || !modules.insert(frame.name).second) continue;
        const QString name = toQString(frame.name);
        entries.push_back(paletteEntry(toQString(printable(frame.name)), QObject::tr("Module"), {},
                                       [=] { Q_EMIT context->codeRequested({}, name); }));
    }
    return entries;
}

}  // namespace

CommandPalette::CommandPalette(MainWindow* window)
    : QDialog(window, Qt::Popup), m_query(new QLineEdit), m_list(new QTreeWidget) {
    setAttribute(Qt::WA_DeleteOnClose);
    setObjectName("palette");
    m_query->setAccessibleName(tr("Find an action, kernel or module"));
    m_query->setPlaceholderText(m_query->accessibleName());
    m_query->installEventFilter(this);
    m_list->setAccessibleName(tr("Matches"));
    m_list->setHeaderLabels({tr("Name"), tr("Place"), tr("Hint")});
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->setColumnWidth(1, 24 * fontMetrics().averageCharWidth());
    m_list->setColumnWidth(2, 13 * fontMetrics().averageCharWidth());
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_query);
    column->addWidget(m_list);
    resize(QSize(105 * fontMetrics().averageCharWidth(), 24 * fontMetrics().height()).boundedTo(window->size()));
    move(window->mapToGlobal(QPoint((window->width() - width()) / 2, window->menuBar()->height())));

    if (window->current()) addContents(window->current());
    for (const QAction* menu : window->menuBar()->actions())
        if (menu->isEnabled()) addMenu(menu->menu(), menu->iconText());
    connect(m_query, &QLineEdit::textChanged, this, &CommandPalette::filter);
    connect(m_query, &QLineEdit::returnPressed, this, &CommandPalette::choose);
    connect(m_list, &QTreeWidget::itemClicked, this, &CommandPalette::choose);
    filter();
    m_query->setFocus();
}

void CommandPalette::addMenu(QMenu* menu, const QString& path) {
    Q_EMIT menu->aboutToShow();  // Some fill themselves only then.
    for (QAction* action : menu->actions()) {
        if (action->isSeparator() || !action->isEnabled() || !action->isVisible()) continue;
        if (action->menu()) {
            addMenu(action->menu(), path + " > " + action->iconText());
            continue;
        }
        m_entries.push_back(paletteEntry(
            action->iconText(), path, action->shortcut().toString(QKeySequence::NativeText), [kept = QPointer(action)] {
                if (kept) kept->trigger();
            }));
    }
}

void CommandPalette::addContents(Workspace* workspace) {
    TraceContext* context = workspace->document()->context();
    if (!context->trace()) return;
    connect(context, &TraceContext::traceReplaced, this, &QDialog::reject);
    if (const AnalysisPtr& analysis = context->analysis()) {
        for (const Finding& finding : analysis->findings.main)
            m_entries.push_back(paletteEntry(toQString(printable(finding.title)), tr("Finding"), {},
                                             [context, shown = std::shared_ptr<const Finding>(analysis, &finding)] {
                                                 context->showFinding(shown);
                                             }));
    }
    m_job.start(
        [trace = context->trace(), context](Progress& progress) { return kernelsAndModules(trace, context, progress); },
        [this](std::vector<Entry> found) {
            std::ranges::move(found, std::back_inserter(m_entries));
            if (!m_query->text().isEmpty()) filter();
        });
}

void CommandPalette::filter() {
    constexpr std::size_t mostMatches = 100;
    const QString query = m_query->text().simplified().toLower();
    const QStringList words = query.split(' ');
    std::vector<std::pair<int, std::size_t>> matches;
    for (std::size_t index = 0; index < m_entries.size(); ++index) {
        const Entry& entry = m_entries[index];
        if (!std::ranges::all_of(words, [&](const QString& word) { return entry.words.contains(word); })) continue;
        const qsizetype at = entry.words.indexOf(query);
        const bool inName = at >= 0 && at < entry.text.size();
        matches.emplace_back(!inName ? 3 : at > 0 ? 2 : query.size() < entry.text.size() ? 1 : 0, index);
    }
    std::ranges::sort(matches);
    matches.resize(std::min(matches.size(), mostMatches));
    m_list->clear();
    for (const auto& [rank, index] : matches) {
        const Entry& entry = m_entries[index];
        auto* item = new QTreeWidgetItem(m_list, {entry.text, entry.place, entry.hint});
        item->setData(0, Qt::UserRole, qulonglong{index});
        item->setTextAlignment(2, Qt::AlignRight | Qt::AlignVCenter);
        for (const int muted : {1, 2}) item->setForeground(muted, mutedTextColor(palette()));
    }
    if (matches.empty()) (new QTreeWidgetItem(m_list, {tr("Nothing has this name")}))->setDisabled(true);
    m_list->setCurrentItem(m_list->topLevelItem(0));
}

void CommandPalette::choose() {
    const QVariant index = m_list->currentIndex().siblingAtColumn(0).data(Qt::UserRole);
    if (!index.isValid()) return;
    const std::function<void()> action = m_entries[index.toULongLong()].action;
    accept();
    action();
}

bool CommandPalette::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::KeyPress) return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    return (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown) &&
           QApplication::sendEvent(m_list, event);
}

}  // namespace kt::gui
