#include "model/base/child_process.h"

#include <cstdlib>
#include <sstream>
#include <thread>

#include "model/base/files.h"
#include "model/base/os/system.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds betweenLooks(20);

std::optional<fs::path> executableAt(fs::path path) {
    if (os::isExecutable(path)) return path;
    return os::isWindows && os::isExecutable(path.concat(os::programSuffix)) ? std::optional(path) : std::nullopt;
}

}  // namespace

Result<Finished> runChild(const os::ChildSpec& spec, const std::function<void()>& meanwhile) {
    os::catchEndingSignals();
    const Result<os::ProcessId> child = os::startChild(spec);
    if (!child) return fail(child.error());
    for (bool interrupted = false;; std::this_thread::sleep_for(betweenLooks)) {
        const std::optional<int> status = os::pollChild(*child);
        const int signal = os::takeSignal();
        interrupted = interrupted || signal != 0;
        if (status) return Finished{*status, interrupted};
        // The terminal has sent SIGINT to the child already.
        if (signal != 0 && signal != SIGINT) os::sendSignal(*child, signal);
        if (meanwhile) meanwhile();
    }
}

Result<Captured> captureChild(std::vector<std::string> arguments) {
    Result<os::Pipe> pipe = makePipe();
    if (!pipe) return fail(pipe.error());
    const OpenFile nothing = os::open(os::nullDevice, os::Open::Read);
    const int writing = pipe->writing.get();
    const Result<os::ProcessId> child = os::startChild(
        {.arguments = std::move(arguments), .input = nothing.get(), .output = writing, .errors = writing});
    if (!child) return fail(child.error());
    pipe->writing = OpenFile();
    std::string text;
    for (std::optional<std::string> part; part != ""; text += part.value_or(""))
        part = os::readReady(pipe->reading.get(), 1U << 16U, -1);
    return Captured{.status = os::waitForChild(*child), .text = std::move(text)};
}

Result<int> runProgram(std::vector<std::string> arguments, const std::string& outputPath, const std::string& errorPath,
                       const Progress& progress) {
    const OpenFile nothing = os::open(os::nullDevice, os::Open::Read);
    const OpenFile output = os::open(outputPath, os::Open::NewPrivate);
    const OpenFile errors = os::open(errorPath, os::Open::NewPrivate);
    if (!output || !errors) return failWithErrno("cannot write " + (output ? errorPath : outputPath));
    const Result<os::ProcessId> child = os::startChild(
        {.arguments = std::move(arguments), .input = nothing.get(), .output = output.get(), .errors = errors.get()});
    if (!child) return fail(child.error());
    for (; !progress.isCancelled(); std::this_thread::sleep_for(betweenLooks))
        if (const std::optional<int> status = os::pollChild(*child)) return *status;
    os::sendSignal(*child, os::killSignal);
    os::waitForChild(*child);
    return cancelled();
}

std::optional<fs::path> findExecutable(const std::string& name, const std::string& searchPath) {
    if (name.find_first_of(os::folderSeparators) != std::string::npos) return executableAt(name);
    std::istringstream folders(searchPath);
    for (std::string folder; std::getline(folders, folder, os::searchPathSeparator);) {
        if (auto path = folder.empty() ? std::nullopt : executableAt(fs::path(folder) / name)) return path;
    }
    return std::nullopt;
}

std::optional<std::string> findProgram(const std::string& name) {
    std::istringstream folders(environmentValue("PATH"));
    for (std::string folder; std::getline(folders, folder, os::searchPathSeparator);) {
        if (const auto path = fs::path(folder).is_absolute() ? findExecutable(name, folder) : std::nullopt)
            return path->string();
    }
    return std::nullopt;
}

std::string environmentValue(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

}  // namespace kt
