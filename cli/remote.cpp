// The flags that move a command to another machine, `fetch`, and the hidden command that runs there.

#include "collector/remote/remote.h"

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/remote_options.h"
#include "collector/agent/agent.h"

namespace kt::cli {

void declareRemoteFlags(CLI::App& app, Remote& flags, bool runsProgram) {
    const char* group = "On another machine";
    app.add_option("--host", flags.host, "Run on this machine, through ssh")->type_name("HOST")->group(group);
    app.add_option("--launcher", flags.launcher, "Start there with this command, such as 'srun --gres=gpu:1'")
        ->type_name("COMMAND")
        ->group(group);
    if (!runsProgram) return;
    app.add_option("--copy", flags.files, "Copy this file or folder to the working directory there first; repeatable")
        ->type_name("PATH")
        ->allow_extra_args(false)
        ->group(group);
}

Result<Session> withRemoteFlags(Result<Session> session, const Remote& flags) {
    if (!session) return session;
    Remote& remote = session->remote;
    if (!flags.host.empty()) remote.host = flags.host;
    if (!flags.launcher.empty()) remote.launcher = flags.launcher;
    remote.files.insert(remote.files.end(), flags.files.begin(), flags.files.end());
    if (remote.host.empty() && flags != Remote())
        return fail("--launcher and --copy need --host; on this machine, put the launcher in front of kerneltrail");
    return session;
}

Action declareFetch(CLI::App& app) {
    const auto fetch = std::make_shared<remote::Fetch>();
    app.add_option("HOST", fetch->host, "The machine that it ran on")->required();
    CLI::Option* run = app.add_option("RUN", fetch->run, "The run; without it, lists those that wait there");
    app.add_option("--into", fetch->folder, "The folder for the trace")->type_name("FOLDER")->needs(run);
    app.add_flag("-f,--force", fetch->force, "Replace a trace of the same name, such as the part that had arrived");
    app.add_flag("--end", fetch->endsJob, "End the job instead of waiting for it")->needs(run);
    return [fetch] { return remote::fetchRun(*fetch); };
}

Action declareAgent(CLI::App& app) {
    struct Options {
        std::string runs;
        std::string keep;
        std::string task;
    };
    const auto options = std::make_shared<Options>();
    app.group("");
    app.add_option("--runs", options->runs, "Serve a connection, and keep its runs in this folder");
    app.add_option("--keep", options->keep, "Start the launcher of the job in this folder, and wait for it");
    app.add_option("--task", options->task, "Run the job in this folder");
    app.require_option(1);
    return [options] {
        if (!options->task.empty()) return remote::runTask({options->task});
        const Status done =
            options->keep.empty() ? remote::runAgent(options->runs) : remote::runKeeper({options->keep});
        return done.map([] { return exitDone; });
    };
}

}  // namespace kt::cli
