#include "gui/shell/main_window.h"

#include <QCloseEvent>
#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QMessageBox>
#include <QMimeData>
#include <QPointer>
#include <QPushButton>
#include <QScreen>
#include <QSettings>
#include <QStandardPaths>
#include <algorithm>
#include <filesystem>

#include "gui/common/palette.h"
#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "gui/session/command_line_tool.h"
#include "gui/shell/banner.h"
#include "gui/shell/commands.h"
#include "gui/shell/import_dialog.h"
#include "gui/shell/pack_opening.h"
#include "gui/shell/recent_files.h"
#include "gui/shell/start_page.h"
#include "gui/shell/status_text.h"
#include "gui/shell/workspace.h"
#include "gui/tables/span_contents.h"
#include "model/base/draft_file.h"
#include "model/base/os/paths.h"
#include "model/base/secrets.h"
#include "model/base/shell_words.h"
#include "model/session/pack_manifest.h"

namespace kt::gui {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> localFiles(const QMimeData& dropped) {
    std::vector<std::string> paths;
    for (const QUrl& url : dropped.urls())
        if (url.isLocalFile())
            paths.push_back(QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toLatin1()).toStdString());
    return paths;
}

QByteArray contentOf(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

bool isRecording(const Workspace* workspace) {
    return workspace && workspace->document()->recording();
}

}  // namespace

MainWindow::MainWindow(QWidget* parent)
    : QMainWindow(parent),
      m_tabs(new QTabBar),
      m_pages(new QStackedWidget),
      m_banner(new Banner),
      m_status(new ElidedLabel),
      m_hintLabel(new ElidedLabel("muted")) {
    setAcceptDrops(true);
    buildFrame();
    auto* start = new StartPage;
    addPage(start, tr("Start"), icon("home"));
    for (const auto side : {QTabBar::LeftSide, QTabBar::RightSide}) m_tabs->setTabButton(0, side, nullptr);

    auto* commands = new Commands(this);
    m_topRow->addWidget(commands->buttons());
    m_footRow->addWidget(commands->progress());
    connect(start, &StartPage::profileRequested, commands, &Commands::newSession);
    connect(start, &StartPage::openRequested, commands, &Commands::askOpen);
    connect(start, &StartPage::sampleRequested, this, &MainWindow::openSample);
    connect(start, &StartPage::recentRequested, this, &MainWindow::open);
    connect(m_tabs, &QTabBar::tabCloseRequested, this, &MainWindow::closeTab);
    connect(m_tabs, &QTabBar::currentChanged, this, [this](int index) {
        m_pages->setCurrentIndex(index);
        m_banner->hide();
        showState();
    });

    if (!restoreGeometry(QSettings().value("layout/window").toByteArray()))
        resize(QSize(1560, 960).boundedTo(screen()->availableSize()));
    showState();
    checkMachine();
}

MainWindow::~MainWindow() {
    // The pages go before the members that their signals would reach.
    m_tabs->disconnect(this);
    for (Workspace* workspace : workspaces()) workspace->document()->blockSignals(true);
}

void MainWindow::buildFrame() {
    m_tabs->setObjectName("documents");
    m_tabs->setAccessibleName(tr("Open sessions"));
    m_tabs->setTabsClosable(true);
    m_tabs->setExpanding(false);
    m_tabs->setElideMode(Qt::ElideNone);  // Where room is short, the bar scrolls.
    m_tabs->setSelectionBehaviorOnRemove(QTabBar::SelectPreviousTab);
    auto* top = new QFrame;
    top->setObjectName("topBar");
    m_topRow = new QHBoxLayout(top);
    m_topRow->setContentsMargins(8, 2, 8, 6);
    m_topRow->addWidget(m_tabs, 1);

    auto* foot = new QFrame;
    foot->setObjectName("footer");
    m_footRow = new QHBoxLayout(foot);
    m_footRow->setContentsMargins(12, 4, 12, 4);
    m_footRow->setSpacing(24);
    m_footRow->addWidget(m_status);
    m_footRow->addWidget(m_hintLabel, 1);
    m_hintLabel->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_hintLabel->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    setCentralWidget(new QWidget);
    QBoxLayout* column = tightLayout(Qt::Vertical, centralWidget());
    column->addWidget(top);
    column->addWidget(m_banner);
    column->addWidget(m_pages, 1);
    column->addWidget(foot);
}

void MainWindow::checkMachine() {
    askTool({"doctor", "--format", "json"}, this, [this](const ToolAnswer& answer) {
        const QJsonObject report = QJsonDocument::fromJson(answer.output).object();
        if (!report["can_record_gpu"].toBool())
            m_recordingHint =
                report.contains("summary") ? sentence(report["summary"].toString().toStdString()) : answer.message;
        m_checkingMachine = false;
        showState();
    });
}

void MainWindow::open(const std::vector<std::string>& paths) {
    std::vector<std::string> files;
    for (const std::string& given : paths) {
        const std::string path = given == "-" ? given : os::portableText(os::normalPath(given));
        os::trustMachineOf(path);
        if (isPackFile(path)) {
            openPack(this, path);
        } else {
            isSessionFile(path) ? openSession(path) : files.push_back(path);
        }
    }
    if (!files.empty()) openTable(files, false);
}

void MainWindow::openTable(const std::vector<std::string>& files, bool always) {
    if (!m_interactive) return openFiles(files, {});
    auto* job = new Job(this);
    job->start([first = files.front(), always](Progress&) { return headOfDoubtfulTable(first, always); },
               [this, job, files](std::optional<std::string> head) {
                   job->deleteLater();
                   if (!head) return openFiles(files, {});
                   auto* dialog =
                       new ImportDialog(toQString(fs::path(files.front()).filename().string()), std::move(*head), this);
                   connect(dialog, &ImportDialog::confirmed, this,
                           [this, files](const TableOptions& table) { openFiles(files, table); });
                   dialog->open();
               });
}

void MainWindow::openSample() {
    // Readers take files, so the copy within this program is written out, once.
    const QString folder = QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/kerneltrail";
    const QString path = folder + "/tour.ktrace";
    if (const QByteArray sample = contentOf(":/tour.ktrace"); contentOf(path) != sample) {
        QDir().mkpath(folder);
        if (const Status saved = saveFile(path.toStdString(), sample.toStdString()); !saved)
            return say(sentence(saved.error().message), true);
    }
    openFiles({path.toStdString()}, {});
}

void MainWindow::openSession(const std::string& path) {
    for (Workspace* workspace : workspaces()) {
        if (workspace->document()->path() != path) continue;
        workspace->document()->refresh();
        return m_tabs->setCurrentIndex(m_pages->indexOf(workspace));
    }
    std::vector<std::string> remarks;
    Result<Session> session = loadSession(path, &remarks);
    if (!session) return say(sentence(session.error().message), true);
    // Another program's file is never written to.
    const bool ours = fs::path(path).extension() == ".ktsession";
    auto* document = new SessionDocument(std::move(*session), ours ? path : std::string());
    addDocument(document);
    if (ours) rememberSession(document);
    if (const Session& opened = document->session(); !opened.runs.empty())
        document->showRun(opened.shownRun.value_or(opened.runs.size() - 1));
    QStringList said;
    for (const std::string& remark : remarks) said << toQString(remark);
    Q_EMIT document->said(said.join(' '), false);
}

void MainWindow::openFiles(const std::vector<std::string>& files, const TableOptions& table) {
    SessionDocument* document = SessionDocument::forFiles(files, table);
    for (Workspace* workspace : workspaces()) {
        SessionDocument* twin = workspace->document();
        if (twin->path() != document->path()) continue;
        twin->reopen(files, table);
        delete std::exchange(document, twin);
        m_tabs->setCurrentIndex(m_pages->indexOf(workspace));
    }
    if (!document->parent()) addDocument(document)->document()->refresh();  // Says if its bookmarks are unreadable.
    connect(document->context(), &TraceContext::traceReplaced, document, [document, files] {
        if (document->context()->trace() && document->shownRun() == 0 && files.front() != "-")
            addRecent({files, document->title(), toQString(fs::path(files.front()).parent_path().string())});
    });
    document->showRun(0);
}

void MainWindow::rememberSession(SessionDocument* document) {
    // A draft without a target is only the bookmarks of opened files, which are listed themselves.
    if (document->isDraft() && !document->hasTarget()) return;
    const Session& session = document->session();
    const std::string host = session.remote.host.empty() ? "" : session.remote.host + ": ";
    const std::string command =
        host + session.target.program + ' ' + joinWords(withoutSecrets(session.target.arguments));
    addRecent({{document->path()},
               document->title(),
               toQString(document->hasTarget() ? command : document->path()).left(300),
               true});
}

Workspace* MainWindow::addDocument(SessionDocument* document) {
    auto* workspace = new Workspace(document, m_pages);
    connect(document, &SessionDocument::stateChanged, this, &MainWindow::showState);
    connect(document, &SessionDocument::edited, this, &MainWindow::showState);
    connect(document, &SessionDocument::saved, this, [this, document](const std::string& formerPath) {
        if (formerPath != document->path()) removeRecent({formerPath});
        rememberSession(document);
    });
    connect(new SpanContents(document->context()), &SpanContents::changed, this, &MainWindow::showState);
    Q_EMIT workspaceAdded(workspace);
    addPage(workspace, document->title(), icon("trace"));
    return workspace;
}

void MainWindow::addPage(QWidget* page, const QString& title, const QIcon& symbol) {
    m_pages->addWidget(page);
    page->setWindowTitle(title);
    const int index = m_tabs->addTab(symbol, {});
    if (QWidget* button = m_tabs->tabButton(index, QTabBar::RightSide)) button->setAccessibleName(tr("Close tab"));
    m_tabs->setCurrentIndex(index);
    page->setFocus();
}

void MainWindow::closeTab(int index) {
    if (index <= 0) return;
    const auto remove = [this, page = QPointer(m_pages->widget(index))] {
        const int place = m_pages->indexOf(page);
        if (place < 0) return;
        const auto* workspace = qobject_cast<Workspace*>(page);
        // Now, since hiding it would store them while the pages and the tabs disagree.
        if (workspace) Q_EMIT workspace->document()->changesWanted();
        m_pages->removeWidget(page);
        m_tabs->removeTab(place);
        if (!isRecording(workspace)) return page->deleteLater();
        // It lives on unseen until the recorder has finished the file.
        connect(workspace->document()->recording(), &Recording::finished, page, &QObject::deleteLater);
        workspace->document()->recording()->stop();
    };
    isRecording(qobject_cast<Workspace*>(m_pages->widget(index))) ? confirmStop(remove) : remove();
}

void MainWindow::confirmStop(const std::function<void()>& then) {
    auto* box =
        new QMessageBox(QMessageBox::NoIcon, tr("Still Running"),
                        tr("Closing ends the program. What was recorded so far is kept."), QMessageBox::Cancel, this);
    box->setAttribute(Qt::WA_DeleteOnClose);
    connect(box->addButton(tr("Stop and Close"), QMessageBox::AcceptRole), &QPushButton::clicked, this, then,
            Qt::QueuedConnection);
    box->open();
}

Workspace* MainWindow::current() const {
    return qobject_cast<Workspace*>(m_pages->currentWidget());
}

std::vector<Workspace*> MainWindow::workspaces() const {
    std::vector<Workspace*> all;
    for (int index = 0; index < m_pages->count(); ++index)
        if (auto* workspace = qobject_cast<Workspace*>(m_pages->widget(index))) all.push_back(workspace);
    return all;
}

void MainWindow::say(const QString& message, bool failure) {
    if (failure) m_failure = message;
    m_banner->say(message, failure);
}

void MainWindow::showState() {
    for (int index = 0; index < m_tabs->count(); ++index) {
        QWidget* page = m_pages->widget(index);
        if (const auto* workspace = qobject_cast<Workspace*>(page)) {
            page->setWindowTitle(workspace->document()->title());
            const QIcon idle = icon(workspace->document()->hasTarget() ? "session" : "trace");
            m_tabs->setTabIcon(index, isRecording(workspace) ? icon("record", errorColor(palette())) : idle);
        }
        m_tabs->setTabToolTip(index, plainToolTip(page->windowTitle()));
        m_tabs->setTabText(index,
                           withoutMnemonics(fontMetrics().elidedText(page->windowTitle(), Qt::ElideMiddle, 200)));
    }
    setWindowTitle(m_pages->currentIndex() > 0 ? m_pages->currentWidget()->windowTitle() : QString());
    m_status->setText(current() ? statusText(*current()->document()) : QString());
    const bool runsElsewhere = current() && !current()->document()->session().remote.host.empty();
    m_hintLabel->setText(runsElsewhere ? QString() : m_recordingHint);
    Q_EMIT currentChanged();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_interactive) QSettings().setValue("layout/window", saveGeometry());
    if (m_mayStopRecordings || std::ranges::none_of(workspaces(), isRecording)) return;
    event->ignore();
    confirmStop([this] {
        m_mayStopRecordings = true;
        for (Workspace* workspace : workspaces()) {
            if (!isRecording(workspace)) continue;
            SessionDocument* document = workspace->document();
            document->edit([document](Session& session) { session.runs[*document->shownRun()].outcome = "stopped"; });
        }
        close();
    });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!localFiles(*event->mimeData()).empty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    open(localFiles(*event->mimeData()));
}

}  // namespace kt::gui
