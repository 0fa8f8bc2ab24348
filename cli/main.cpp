#include <cstdio>
#include <exception>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/errors.h"
#include "cli/program_words.h"
#include "cli/reading_options.h"
#include "collector/recorder/status_stream.h"
#include "model/base/message.h"
#include "model/base/os/processes.h"
#include "model/base/out_of_memory.h"
#include "model/base/text.h"
#include "model/base/version.h"

namespace kt::cli {
namespace {

struct Command {
    const char* name;
    const char* summary;
    const char* task;  ///< What there may be too little memory for.
    Action (*declare)(CLI::App&);
    int errorStatus = exitBadInput;
};

const std::vector<Command> commands{
    {"record", "Run a program and record what it does on the GPU", "record the program", declareRecord, exitOurFailure},
    {"info", "Say what a trace holds, with its notices", "sum up the trace", declareInfo},
    {"stats", "Print a table of kernels, copies, calls, ranges, memory or metrics", "make the table", declareStats},
    {"export", "Convert or merge traces into .ktrace, CSV, Chrome JSON, SQLite, Parquet or folded stacks",
     "write the export", declareExport},
    {"analyze", "Say what to fix and what it would save, with the critical path", "analyse the trace", declareAnalyze},
    {"diff", "Say what changed between two runs", "compare the runs", declareDiff},
    {"query", "Answer SQL on a trace's events, kernels, steps, collectives and memory", "answer the query",
     declareQuery},
    {"mcp", "Let a coding agent read traces, over the Model Context Protocol", "serve the agent", declareMcp},
    {"serve", "The far end of the Python package", "hold the traces", declareServe},
    {"control", "Start, stop or snapshot a running recording", "control the recording", declareControl},
    {"doctor", "Say what this machine can record, and the remedy for what it cannot", "examine this machine",
     declareDoctor},
    {"check", "Find the kernel and the source line behind a GPU fault", "check the program", declareCheck},
    {"debug", "Stop in a kernel, step through it and see its variables", "debug the program", declareDebug,
     exitOurFailure},
    {"fetch", "Get a remote recording after the connection was lost", "fetch the recording", declareFetch},
    {"schema", "Print the JSON Schema of an output", "print the schema", declareSchema},
    {"completion", "Print the script that completes our commands in a shell", "print the script", declareCompletion},
    {"manual", "Print the manual page, for 'man -l -'", "print the manual page", declareManual},
    {"agent", "The far end of --host", "serve the remote job", declareAgent, 125},
};

/// Those that other programs steer, or show the errors of.
const std::set<std::string_view> commandsWithStatus{"record", "control", "doctor", "check", "debug", "fetch"};

/// Takes a target's words off the end of `arguments`.
int run(std::span<char*>& arguments) {
    os::prepareProgram();
    CLI::App app("KernelTrail records CUDA programs and says where their time went.", "kerneltrail");
    app.set_version_flag("--version", fmt::format("kerneltrail {}", version()));
    app.allow_windows_style_options(false);  // There, too, /a/b is a path.
    app.require_subcommand(1);
    app.failure_message([](const CLI::App*, const CLI::Error& error) {
        return printable(error.what()) + "\nRun with --help for more information.\n";
    });
    std::vector<Action> actions;
    actions.reserve(commands.size());
    std::optional<int> statusDescriptor;
    for (const Command& command : commands) {
        CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
        actions.push_back(command.declare(subcommand));
        if (commandsWithStatus.contains(command.name))
            subcommand
                .add_option("--status-fd", statusDescriptor,
                            "Report the state and errors to this descriptor, as JSON lines")
                ->type_name("N");
    }

    if (arguments.size() > 1 && arguments[1] == completionRequest)
        return print(completionsOf(app, arguments.subspan(2))) ? exitDone : exitBadInput;
    arguments = arguments.first(setProgramAside(app, arguments));
    try {
        app.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::ParseError& error) {
        if (app.exit(error) == 0) return exitDone;
        printErrorAsJson(arguments, ErrorKind::Usage, error.what(), exitBadInput);
        return exitBadInput;
    }
    for (std::size_t index = 0; index < commands.size(); ++index) {
        if (!app.got_subcommand(commands[index].name)) continue;
        const Status opened = statusDescriptor ? recorder::openStatusStream(*statusDescriptor) : Status();
        const Result<int> status = opened.and_then([&] { return withinMemory(commands[index].task, actions[index]); });
        if (!status) {
            fmt::print(stderr, "kerneltrail: {}\n", printableMessage(status.error().message));
            recorder::reportError(status.error().message);
            printErrorAsJson(arguments, ErrorKind::Failure, status.error().message, commands[index].errorStatus);
        }
        return status.value_or(commands[index].errorStatus);
    }
    return exitBadInput;
}

}  // namespace
}  // namespace kt::cli

int main(int argc, char** argv) {
    std::span arguments(argv, static_cast<std::size_t>(argc));
    try {
        return kt::cli::run(arguments);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "kerneltrail: %s\n", kt::printable(error.what()).c_str());
        kt::cli::printErrorAsJson(arguments, kt::cli::ErrorKind::Failure, error.what(), kt::cli::exitBadInput);
        return kt::cli::exitBadInput;
    }
}
