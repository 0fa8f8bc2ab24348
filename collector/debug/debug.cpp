#include "collector/debug/debug.h"

#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <unistd.h>

#include "collector/check/tool_search.h"
#include "collector/debug/event_text.h"
#include "collector/debug/session.h"
#include "collector/recorder/status_stream.h"
#include "model/base/ascii.h"
#include "model/base/files.h"

namespace kt::debug {
namespace {

void printNow(const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

void announce(const Json& event) {
    printNow(eventText(event));
    recorder::reportStatus(event);
}

/// The lines of the terminal, a file or a pipe.
class CommandSource {
public:
    static Result<CommandSource> open(const std::string& path) {
        const char* name = path.empty() ? "/dev/tty" : path.c_str();
        OpenFile file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : ::open(name, O_RDONLY | O_CLOEXEC));
        if (!file && path.empty())
            return fail("there is no terminal to type commands at; give them with --commands FILE, or --commands -");
        if (!file) return failWithErrno("cannot read " + path);
        return CommandSource(std::move(file));
    }

    bool isTerminal() const { return isatty(m_file.get()) != 0; }

    /// None at their end, or that of the dialogue with the debugger.
    std::optional<std::string> next(Gdb& gdb) {
        if (isTerminal() && m_unread.empty()) printNow("(debug) ");
        while (m_unread.find('\n') == std::string::npos) {
            if (!gdb.awaitInput(m_file.get())) return std::nullopt;
            const std::optional<std::string> bytes = os::readReady(m_file.get(), 4096);
            if (bytes && bytes->empty() && m_unread.empty()) {
                if (isTerminal()) printNow("\n");
                return std::nullopt;
            }
            if (bytes) m_unread += bytes->empty() ? "\n" : *bytes;
        }
        std::string line = m_unread.substr(0, m_unread.find('\n'));
        m_unread.erase(0, line.size() + 1);
        return line;
    }

private:
    explicit CommandSource(OpenFile file) : m_file(std::move(file)) {}

    OpenFile m_file;
    std::string m_unread;
};

bool isStep(const Result<Command>& command) {
    return command && (command->verb == Verb::Next || command->verb == Verb::Step);
}

void followCommands(CommandSource& source, Gdb& gdb, DebugSession& session) {
    Result<Command> command;
    while (!session.exitStatus() && !gdb.ending()) {
        recorder::reportStatus({{"event", "ready"}});
        const std::optional<std::string> line = source.next(gdb);
        if (!line) return;
        const std::string_view text = tabular::trimmed(*line);
        // At a terminal, Enter steps again.
        if (text.starts_with('#') || (text.empty() && !(source.isTerminal() && isStep(command)))) continue;
        if (!text.empty()) command = parseCommand(text);
        if (command && command->verb == Verb::Quit) return;
        const Status done = command.and_then([&](const Command& it) { return session.perform(it); });
        if (!done && !gdb.ending()) announce({{"event", "refused"}, {"message", done.error().message}});
    }
}

Status begin(const DebugRequest& request, DebugSession& session) {
    for (const std::string& where : request.breakpoints) {
        const Status added =
            parseCommand("break " + where).and_then([&](const Command& it) { return session.perform(it); });
        if (!added)
            return fail(Error{"cannot stop at " + where + ": " + added.error().message, added.error().cancelled});
    }
    return request.breakpoints.empty() ? Status() : session.perform({Verb::Continue});
}

}  // namespace

Result<int> runDebug(const DebugRequest& request) {
    Result<os::ChildSpec> spec = targetSpec(request.target);
    if (!spec) return fail(spec.error());
    const Result<std::filesystem::path> debugger = findCudaTool(request.target, "cuda-gdb", "cuda-gdb");
    if (!debugger) return fail(debugger.error());
    Result<CommandSource> source = CommandSource::open(request.commandsPath);
    if (!source) return fail(source.error());
    const OpenFile nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (request.commandsPath == "-") spec->input = nothing.get();
    const Result<ProgramStart> program = ProgramStart::prepare(*spec);
    if (!program) return fail(program.error());

    // A reader that has gone must not end us before the program. Unlike SIG_IGN, a handler is not inherited.
    std::signal(SIGPIPE, [](int) {});
    Gdb gdb;
    DebugSession session(gdb, announce);
    const Status begun = gdb.start(*debugger, *program, spec->folder, request.logPath)
                             .and_then([&] { return session.load(*program); })
                             .and_then([&] { return begin(request, session); });
    if (!begun) return begun.error().cancelled ? Result<int>(0) : fail(begun.error());
    if (source->isTerminal() && request.breakpoints.empty())
        printNow(
            "Type \"break KERNEL\" and \"run\", or \"kernel\" to stop in the first one. \"help\" lists all "
            "commands.\n");
    followCommands(*source, gdb, session);
    if (gdb.ending() && !gdb.ending()->cancelled && !session.exitStatus()) return fail(*gdb.ending());
    return session.exitStatus().value_or(0);
}

}  // namespace kt::debug
