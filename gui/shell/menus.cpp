// The part of `Commands` that lays out its menus and buttons, and keeps them enabled.

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QMouseEvent>
#include <QWindow>

#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "gui/shell/command_palette.h"
#include "gui/shell/commands.h"
#include "gui/shell/compare_menu.h"
#include "gui/shell/debug_tabs.h"
#include "gui/shell/history.h"
#include "gui/shell/main_window.h"
#include "gui/shell/recent_files.h"
#include "gui/shell/view_pane.h"
#include "gui/shell/views.h"
#include "gui/shell/workspace.h"
#include "gui/timeline/timeline_view.h"
#include "model/base/version.h"

namespace kt::gui {
namespace {

bool isOneKtrace(const std::vector<std::string>& files) {
    return files.size() == 1 && files.front().ends_with(".ktrace");
}

}  // namespace

QAction* Commands::add(QMenu* menu, const QString& text, const QKeySequence& keys, Needs needs,
                       const std::function<void()>& action, const QString& iconName) {
    QAction* added = menu->addAction(text, keys, this, [this, needs, action] {
        if (document()) document()->refresh();
        if (isMet(needs)) action();
    });
    if (!iconName.isEmpty()) added->setIcon(icon(iconName));
    m_actions.emplace_back(added, needs);
    return added;
}

void Commands::buildFileMenu() {
    QMenu* menu = m_window->menuBar()->addMenu(tr("&File"));
    m_new = add(menu, tr("&New Session…"), QKeySequence::New, Needs::Nothing, [this] { newSession(); }, "add");
    m_open = add(menu, tr("&Open…"), QKeySequence::Open, Needs::Nothing, [this] { askOpen(); }, "open");
    add(menu, tr("Open &Folder…"), tr("Ctrl+Shift+O"), Needs::Nothing, [this] { askOpenPathsOf(true); });
    add(menu, tr("&Import Table…"), {}, Needs::Nothing, [this] {
        askOpenPaths(m_window, tr("Import a Table"), OpenKind::File,
                     [this](const QStringList& paths) { m_window->openTable({paths.front().toStdString()}, true); });
    });
    QMenu* recent = menu->addMenu(tr("Open &Recent"));
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentMenu(recent); });
    add(menu, tr("Open the S&ample"), {}, Needs::Nothing, [this] { m_window->openSample(); });
    menu->addSeparator();
    add(menu, tr("&Pack for a Colleague…"), tr("Ctrl+Shift+E"), Needs::Idle, [this] { askPack({}); });
    add(menu, tr("Save as &Web Page…"), {}, Needs::Export, [this] { askSaveReport(); });
    add(menu, tr("&Export…"), tr("Ctrl+E"), Needs::Export, [this] { askExport(); }, "export");
    add(menu, tr("Save a Repaire&d Copy…"), {}, Needs::Repair, [this] { askRepair(); });
    add(menu, tr("Save &Timeline as Picture…"), {}, Needs::Trace, [this] { askSavePicture(true); }, "picture");
    add(menu, tr("Save &View as Picture…"), {}, Needs::Tab, [this] { askSavePicture(false); });
    menu->addSeparator();
    add(menu, tr("&Close Tab"), tr("Ctrl+W"), Needs::Tab,
        [this] { m_window->closeTab(m_window->tabs()->currentIndex()); });
    add(menu, tr("&Quit"), tr("Ctrl+Q"), Needs::Nothing, [this] { m_window->close(); });
}

void Commands::fillRecentMenu(QMenu* menu) {
    menu->clear();
    const std::vector<RecentEntry> entries = recentEntries();
    for (const RecentEntry& entry : entries) {
        menu->addAction(icon(entry.isSession ? "session" : "trace"), withoutMnemonics(entry.title.left(80)), this,
                        [this, paths = entry.paths] { m_window->open(paths); });
    }
    menu->addSeparator();
    menu->addAction(tr("Clear the List"), clearRecent)->setEnabled(!entries.empty());
}

void Commands::buildSessionMenu() {
    QMenu* menu = m_window->menuBar()->addMenu(tr("&Session"));
    m_settings = add(
        menu, tr("Session S&ettings…"), tr("Ctrl+,"), Needs::Session,
        [this] { configure(document(), [session = document()] { session->record(); }); }, "settings");
    add(
        menu, tr("Copy as Co&mmand"), {}, Needs::Target,
        [this] {
            const QString command = toQString(recordCommand(document()->session()));
            QApplication::clipboard()->setText(command);
            m_window->say(tr("Copied: %1").arg(command), false);
        },
        "copy");
    menu->addSeparator();
    add(menu, tr("&Save"), QKeySequence::Save, Needs::Session, [this] { save(false); });
    add(menu, tr("Save &As…"), tr("Ctrl+Shift+S"), Needs::Session, [this] { save(true); });
    add(menu, tr("&Clone"), {}, Needs::Session, [this] { clone(); });
    add(menu, tr("&Rename…"), {}, Needs::Session, [this] { rename(); });
    menu->addSeparator();
    QMenu* comparisons = menu->addMenu(icon("compare"), tr("Compare &With"));
    m_actions.emplace_back(comparisons->menuAction(), Needs::Trace);
    offerComparisons(comparisons, m_window);
}

void Commands::buildRunMenu() {
    QMenu* menu = m_window->menuBar()->addMenu(tr("&Run"));
    m_run = add(menu, tr("&Run"), tr("Ctrl+R"), Needs::Idle, [this] { withTarget(&SessionDocument::record); }, "run");
    add(menu, tr("&Watch Live"), tr("Ctrl+Shift+R"), Needs::Idle, [this] { withTarget(&SessionDocument::watch); });
    m_stop =
        add(menu, tr("&Stop"), tr("Ctrl+."), Needs::Recording, [this] { document()->recording()->stop(); }, "stop");
    m_pause = add(
        menu, tr("&Pause Recording"), tr("Ctrl+P"), Needs::Steering,
        [this] { document()->recording()->setPaused(!document()->recording()->isPaused()); }, "pause");
    m_snapshot = add(
        menu, tr("Take S&napshot"), tr("Ctrl+T"), Needs::Steering, [this] { document()->recording()->takeSnapshot(); },
        "snapshot");
    add(menu, tr("&Fetch the Rest"), {}, Needs::Rest, [this] { document()->fetchRest(); });
    menu->addSeparator();
    add(
        menu, tr("&Debug"), tr("Ctrl+Shift+D"), Needs::Session,
        [this] { withTarget([this](SessionDocument& session) { debugSession(m_window, &session, {}, {}); }); },
        "debug");
    QMenu* checks = menu->addMenu(icon("check"), tr("&Check for Errors"));
    m_actions.emplace_back(checks->menuAction(), Needs::Idle);
    for (const auto& [tool, text] : {std::pair("memcheck", tr("&Memory Accesses")),
                                     {"racecheck", tr("Shared-Memory &Races")},
                                     {"initcheck", tr("&Uninitialised Memory")},
                                     {"synccheck", tr("&Synchronisation")},
                                     {"debugger", tr("Under the &Debugger")}}) {
        add(checks, text, {}, Needs::Idle,
            [this, name = QString(tool)] { withTarget([name](SessionDocument& session) { session.check(name); }); });
    }
}

void Commands::buildViewMenu() {
    QMenu* menu = m_viewMenu = m_window->menuBar()->addMenu(tr("&View"));
    m_find = add(
        menu, tr("&Find Anything…"), tr("Ctrl+K"), Needs::Nothing, [this] { (new CommandPalette(m_window))->show(); },
        "search");
    m_back = add(
        menu, tr("&Back"), tr("Alt+Left"), Needs::Past, [this] { m_window->current()->history()->goBack(); }, "back");
    m_forward = add(
        menu, tr("For&ward"), tr("Alt+Right"), Needs::Future, [this] { m_window->current()->history()->goForward(); },
        "forward");
    qApp->installEventFilter(this);
    menu->addSeparator();
    QMenu* views = menu->addMenu(tr("&Go To"));
    QStringList groups;
    for (const ViewSpec& spec : viewSpecs()) {
        const bool opensGroup = !groups.contains(spec.group);
        if (opensGroup) groups << spec.group;
        if (opensGroup) views->addSeparator();
        add(views, spec.title, opensGroup ? QString("Alt+%1").arg(groups.size()) : QString(), Needs::Session,
            [this, key = spec.key] {
                ViewPane* pane = m_window->current()->pane();
                if (pane->showView(key)) pane->currentView()->setFocus();
            })
            ->setData(spec.key);
    }
    add(menu, tr("&Next Part"), Qt::Key_F6, Needs::Session, [this] { m_window->current()->focusNextPart(); });
    const auto step = [tabs = m_window->tabs()](int by) {
        tabs->setCurrentIndex((tabs->currentIndex() + by + tabs->count()) % tabs->count());
    };
    add(menu, tr("Next Tab"), tr("Ctrl+PgDown"), Needs::Nothing, [step] { step(1); });
    add(menu, tr("Previous Tab"), tr("Ctrl+PgUp"), Needs::Nothing, [step] { step(-1); });

    QMenu* themes = menu->addMenu(tr("&Theme"));
    auto* group = new QActionGroup(this);
    for (const auto& [theme, text] :
         {std::pair(Theme::System, tr("As the &Desktop")), {Theme::Light, tr("&Light")}, {Theme::Dark, tr("D&ark")}}) {
        QAction* action = group->addAction(themes->addAction(text, this, [chosen = theme] { chooseTheme(chosen); }));
        action->setCheckable(true);
        action->setChecked(theme == chosenTheme());
    }
    menu->addSeparator();
    m_timelineMenu = m_window->menuBar()->addMenu(tr("&Timeline"));
    m_actions.emplace_back(m_timelineMenu->menuAction(), Needs::Trace);
}

bool Commands::eventFilter(QObject* watched, QEvent* event) {
    const bool pressed = event->type() == QEvent::MouseButtonPress;
    if (!pressed || watched != m_window->windowHandle()) return false;
    const Qt::MouseButton button = static_cast<QMouseEvent*>(event)->button();
    if (button != Qt::BackButton && button != Qt::ForwardButton) return false;
    (button == Qt::BackButton ? m_back : m_forward)->trigger();
    return true;
}

void Commands::buildHelpMenu() {
    QMenu* menu = m_window->menuBar()->addMenu(tr("&Help"));
    add(
        menu, tr("&About KernelTrail"), {}, Needs::Nothing,
        [this] {
            QMessageBox::about(
                m_window, tr("About KernelTrail"),
                tr("<h3>KernelTrail %1</h3><p>An open visual profiler for CUDA.</p><p>Its sources are under the MIT "
                   "licence. This "
                   "program uses Qt, Qt Charts and QCustomPlot, and is under the GNU GPL, version 3.</p>")
                    .arg(toQString(version())));
        },
        "info");
    add(menu, tr("About &Qt"), {}, Needs::Nothing, QApplication::aboutQt);
}

void Commands::buildButtons() {
    QBoxLayout* row = tightLayout(Qt::Horizontal, m_buttons);
    row->setSpacing(3);
    for (QAction* action : {m_back, m_forward, m_find, m_new, m_open, m_settings, m_snapshot, m_pause, m_stop, m_run}) {
        auto* button = new QToolButton;
        button->setIconSize({20, 20});
        if (action == m_settings) row->addWidget(makeCompareButton(m_window));
        if (action == m_new || action == m_snapshot || action == m_run) row->addSpacing(action == m_run ? 4 : 14);
        row->addWidget(button);
        if (action == m_run) {
            button->setProperty("primary", true);
            button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        }
        const auto follow = [this, action, button] {
            const QString name = action->iconText().remove("…");
            button->setIcon(action == m_run ? icon("run", Qt::white) : action->icon());
            button->setText(name);
            button->setAccessibleName(name);
            button->setToolTip(QString("%1 (%2)").arg(name, action->shortcut().toString(QKeySequence::NativeText)));
            button->setEnabled(action->isEnabled());
        };
        connect(action, &QAction::changed, button, follow);
        connect(button, &QToolButton::clicked, action, &QAction::trigger);
        follow();
    }
}

bool Commands::isMet(Needs needs) const {
    SessionDocument* session = document();
    const gui::Recording* recording = session ? session->recording() : nullptr;
    switch (needs) {
    case Needs::Nothing: return true;
    case Needs::Tab: return m_window->tabs()->currentIndex() > 0;
    case Needs::Session: return session != nullptr;
    case Needs::Target: return session && session->hasTarget();
    case Needs::Trace: return session && session->context()->trace();
    case Needs::Export: return isMet(Needs::Trace) && !m_exportJob.isRunning();
    case Needs::Idle: return session && !recording;
    case Needs::Repair:
        return isMet(Needs::Idle) && !m_exportJob.isRunning() && session->shownRun() &&
               *session->shownRun() < session->session().runs.size() &&
               isOneKtrace(session->session().runs[*session->shownRun()].files);
    case Needs::Recording: return recording != nullptr;
    case Needs::Rest: return session && session->canFetchRest();
    case Needs::Past: return session && m_window->current()->history()->canGoBack();
    case Needs::Future: return session && m_window->current()->history()->canGoForward();
    case Needs::Steering: break;
    }
    return recording && recording->canBeSteered();
}

void Commands::showState() {
    Workspace* workspace = m_window->current();
    for (const auto& [action, needs] : m_actions) {
        const bool isView = action->data().isValid();
        action->setEnabled(isMet(needs) && (!isView || workspace->pane()->offers(action->data().toString())));
    }
    const bool paused = isMet(Needs::Recording) && document()->recording()->isPaused();
    if (const QString text = paused ? tr("&Resume Recording") : tr("&Pause Recording"); text != m_pause->text()) {
        m_pause->setText(text);
        m_pause->setIcon(icon(paused ? "record" : "pause"));
    }
    m_run->setText(isMet(Needs::Target) && !document()->session().runs.empty() ? tr("&Run Again") : tr("&Run"));

    if (workspace == m_shown) return;
    if (m_shown) {
        for (QAction* action : {m_shown->maximiseAction(), m_shown->propertiesAction()})
            m_viewMenu->removeAction(action);
    }
    m_timelineMenu->clear();
    m_shown = workspace;
    if (!workspace) return;
    m_viewMenu->addActions({workspace->maximiseAction(), workspace->propertiesAction()});
    m_timelineMenu->addActions(workspace->timeline()->menuActions());
}

}  // namespace kt::gui
