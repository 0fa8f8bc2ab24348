#include "gui/shell/application.h"

#include <QApplication>
#include <QScreen>
#include <QTimer>
#include <algorithm>
#include <array>
#include <clocale>
#include <cstdio>
#include <exception>
#include <filesystem>

#include <fmt/format.h>

#include "gui/common/fonts.h"
#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/session/command_line_tool.h"
#include "gui/shell/launch_options.h"
#include "gui/shell/main_window.h"
#include "gui/shell/view_pane.h"
#include "gui/shell/workspace.h"
#include "model/base/message.h"
#include "model/base/os/processes.h"
#include "model/base/os/system.h"
#include "model/base/out_of_memory.h"
#include "model/base/slab_memory.h"

namespace kt::gui {
namespace {

constexpr int exitBadInput = 2;

int complain(std::string_view message) {
    fmt::print(stderr, "kerneltrail-gui: {}\n", printableMessage(message));
    return exitBadInput;
}

/// Platforms without windows, such as offscreen, remark on every change of layout.
void silenceLayoutRemarks() {
    static const QtMessageHandler former =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
            if (!message.contains("propagateSizeHints")) former(type, context, message);
        });
}

/// Keeps the requested view in front, where a run would bring up others.
void holdView(Workspace* workspace, const QString& key) {
    const auto show = [workspace, key] { return workspace->pane()->showView(key); };
    auto* holder = new QObject(workspace);
    SessionDocument* document = workspace->document();
    QObject::connect(document, &SessionDocument::viewRequested, holder, show, Qt::QueuedConnection);
    QObject::connect(document->context(), &TraceContext::traceReplaced, holder, show, Qt::QueuedConnection);
    QObject::connect(
        document, &SessionDocument::stateChanged, holder,
        [=, shown = show()]() mutable {
            shown = shown || show();
            if (!document->recording() && document->context()->trace()) holder->deleteLater();
        },
        Qt::QueuedConnection);
}

void begin(MainWindow& window, const LaunchOptions& options) {
    if (!options.view.empty())
        QObject::connect(&window, &MainWindow::workspaceAdded,
                         [key = toQString(options.view), first = true](Workspace* workspace) mutable {
                             if (std::exchange(first, false)) holdView(workspace, key);
                         });
    if (options.sample) window.openSample();
    window.open(options.files);
    const auto start = options.watch ? &SessionDocument::watch : &SessionDocument::record;
    if (!options.command.empty()) {
        std::error_code ignored;
        const Target target{options.command.front(),
                            {options.command.begin() + 1, options.command.end()},
                            std::filesystem::current_path(ignored).string()};
        std::invoke(start, window.addDocument(new SessionDocument({.target = target}))->document());
    } else if (options.run && window.current() && window.current()->document()->hasTarget()) {
        std::invoke(start, window.current()->document());
    } else if (options.run && window.failure().isEmpty()) {
        window.say(QObject::tr("--run needs a session that names a program."), true);
    }
}

/// Exits with 2 where the picture shows a failure to open or record, so that scripts notice.
int saveScreenshot(MainWindow& window, const std::string& path) {
    const QString file = toQString(path);
    const Status saved = savePicture(pictureOf(&window), file, window.devicePixelRatioF());
    if (!saved) return complain(saved.error().message);
    QString failure = window.failure();
    if (failure.isEmpty() && window.current()) failure = window.current()->document()->problem();
    return failure.isEmpty() ? 0 : complain(failure.toStdString());
}

void saveScreenshotWhenStill(MainWindow& window, const std::string& path) {
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, [&window, path, timer, stillTicks = 0]() mutable {
        const bool busy = Job::anyRunning() || window.isCheckingMachine() ||
                          (window.current() && window.current()->document()->recording());
        stillTicks = busy ? 0 : stillTicks + 1;
        if (stillTicks < 8) return;
        timer->stop();
        QApplication::exit(saveScreenshot(window, path));
    });
    timer->start(80);
}

bool hasDisplay() {
    return os::system != os::System::Linux ||
           std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                               [](const char* name) { return !qEnvironmentVariableIsEmpty(name); });
}

int run(const std::vector<std::string>& arguments) {
    const Result<LaunchOptions> options = parseLaunchOptions(std::span(arguments).subspan(1));
    if (!options) return complain(options.error().message);
    if (!options->reply.empty()) return std::fputs(options->reply.c_str(), stdout) < 0 ? exitBadInput : 0;
    if (!options->screenshot.empty())
        if (const Status usable = checkPicturePath(toQString(options->screenshot), options->force); !usable)
            return complain(usable.error().message);
    rememberEnvironment();

    std::vector<std::string> words{arguments.front()};
    words.insert(words.end(), options->forQt.begin(), options->forQt.end());
    if (!hasDisplay() && options->forQt.empty()) {
        if (options->screenshot.empty())
            return complain("there is no display; use 'kerneltrail' on the command line, or --screenshot");
        words.insert(words.end(), {"-platform", "offscreen"});
    }
    silenceLayoutRemarks();
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    auto count = static_cast<int>(words.size());
    const QApplication application(count, pointers.data());
    std::setlocale(LC_NUMERIC, "C");  // Qt takes the user's, under which libraries would read 1.5 as 1.
    QApplication::setOrganizationName("KernelTrail");
    QApplication::setApplicationName("KernelTrail");
    QApplication::setApplicationDisplayName("KernelTrail");
    QApplication::setDesktopFileName("kerneltrail");
    returnFreedMemoryPromptly();
    addBundledFonts();
    applyTheme(options->theme.empty() ? chosenTheme() : (options->theme == "dark" ? Theme::Dark : Theme::Light));

    MainWindow window;
    window.setInteractive(options->screenshot.empty());
    if (options->size || !options->screenshot.empty()) {
        const auto [width, height] = options->size.value_or(std::pair(1366, 768));
        window.setWindowState(Qt::WindowNoState);
        window.resize(width, height);
    } else if (window.height() >= window.screen()->availableSize().height()) {
        window.setWindowState(Qt::WindowMaximized);  // Its title bar would push the status bar off the screen.
    }
    if (options->screenshot.empty()) os::leaveConsole();
    window.show();
    begin(window, *options);
    if (!options->screenshot.empty()) saveScreenshotWhenStill(window, options->screenshot);
    return QApplication::exec();
}

}  // namespace

int runApplication(int argc, char** argv) {
    os::prepareProgram();
    try {
        const Result<int> status =
            withinMemory("draw the window", [&]() -> Result<int> { return run({argv, argv + argc}); });
        return status ? *status : complain(status.error().message);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "kerneltrail-gui: %s\n", error.what());
        return exitBadInput;
    }
}

}  // namespace kt::gui
