// The commands that join this program to the Python package.

#include <memory>

#include "cli/commands.h"
#include "cli/reading_options.h"
#include "model/base/files.h"
#include "model/base/os/processes.h"
#include "query/engine.h"

namespace kt::cli {
namespace {

Result<query::Opened> openForPython(query::Words arguments, Progress& progress) {
    CLI::App app;
    ReadingOptions options;
    std::string stepMarker;
    declareFiles(app, options);
    declareInputFlags(app, options);
    declareStepMarker(app, stepMarker);
    try {
        app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::ParseError& error) {
        return fail(error.what());
    }
    return openInput(options, options.files, progress).map([&](const Input& input) {
        return query::Opened{{input.trace, input.span, stepMarker}, warningsOf(*input.trace)};
    });
}

}  // namespace

Action declareServe(CLI::App& /*app*/) {
    return []() -> Result<int> {
        const os::Socket control = os::inputSocket();
        if (!control) return fail("only the Python package starts this command");
        query::Service service(openForPython);
        query::serve(service, control.get());
        return exitDone;
    };
}

Action declareMcp(CLI::App& app) {
    const auto paths = std::make_shared<std::vector<std::string>>();
    app.add_option("PATH", *paths, "The traces, or folders of them, that the agent may read; this folder by default")
        ->check(CLI::ExistingPath)
        ->type_name("");
    return [paths]() -> Result<int> {
        Result<std::vector<std::string>> command = query::pythonCommand("mcp");
        if (!command) return fail(command.error());
        command->insert(command->end(), paths->begin(), paths->end());
        return fail(os::becomeProgram(*command));
    };
}

}  // namespace kt::cli
