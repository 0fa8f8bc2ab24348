#pragma once

#include <QAction>
#include <QMenu>
#include <QObject>
#include <QPointer>
#include <functional>
#include <vector>

#include "gui/common/job.h"
#include "gui/session/session_document.h"

namespace kt::gui {

class MainWindow;
class Workspace;

/// All that the user can ask of the main window: its menus, its buttons and their keys.
class Commands : public QObject {
    Q_OBJECT

public:
    explicit Commands(MainWindow* window);

    /// For the window to place.
    QWidget* buttons() const { return m_buttons; }
    QWidget* progress() const { return m_progress; }

    void newSession();
    void askOpen();

protected:
    /// Takes the mouse's Back and Forward buttons from all of the window's widgets.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// When a command can be given.
    enum class Needs : std::uint8_t {
        Nothing,
        Tab,
        Session,
        Target,
        Trace,
        Export,
        Repair,
        Idle,
        Recording,
        Steering,
        Rest,
        Past,
        Future
    };

    // In menus.cpp.
    QAction* add(QMenu* menu, const QString& text, const QKeySequence& keys, Needs needs,
                 const std::function<void()>& action, const QString& iconName = {});
    void buildFileMenu();
    void buildSessionMenu();
    void buildRunMenu();
    void buildViewMenu();
    void buildHelpMenu();
    void buildButtons();
    void fillRecentMenu(QMenu* menu);
    bool isMet(Needs needs) const;
    void showState();

    // In commands.cpp.
    SessionDocument* document() const;
    void watch(Workspace* workspace);
    /// Shows Session Settings. `run` is what its Run button does.
    void configure(SessionDocument* session, const std::function<void()>& run);
    /// Does `run` at once where the session has a target, and else asks for one first.
    void withTarget(const std::function<void(SessionDocument&)>& run);
    void askOpenPathsOf(bool folder);
    void save(bool askForPlace);
    void clone();
    void rename();
    void askExport();
    void askRepair();
    void askSavePicture(bool ofTimeline);
    void report(const Status& status, const QString& path);

    // In handoff_commands.cpp.
    void connectHandoff(SessionDocument* session);
    /// No runs stand for all.
    void askPack(std::vector<std::size_t> runs);
    void askSaveReport();

    MainWindow* m_window;
    QWidget* m_buttons;
    QWidget* m_progress;
    std::vector<std::pair<QAction*, Needs>> m_actions;
    QAction* m_back = nullptr;
    QAction* m_forward = nullptr;
    QAction* m_find = nullptr;
    QAction* m_new = nullptr;
    QAction* m_open = nullptr;
    QAction* m_settings = nullptr;
    QAction* m_run = nullptr;
    QAction* m_stop = nullptr;
    QAction* m_pause = nullptr;
    QAction* m_snapshot = nullptr;
    QMenu* m_viewMenu = nullptr;
    QMenu* m_timelineMenu = nullptr;
    QPointer<Workspace> m_shown;  ///< The one whose own actions are in the menus.
    Job m_exportJob;
};

}  // namespace kt::gui
