#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "collector/agent/spool.h"
#include "collector/remote/link.h"
#include "model/base/result.h"

namespace kt::remote {

/// A run on the remote machine. Its parts talk only through these files, so the job outlives the connection, and a
/// launcher may put it on any node that shares the home folder.
struct RunFolder {
    std::filesystem::path path;

    std::filesystem::path arguments() const { return path / "arguments"; }  ///< Of `kerneltrail`, as shell words.
    std::filesystem::path launcher() const { return path / "launcher"; }    ///< As shell words.
    std::filesystem::path outputNames() const { return path / "names"; }    ///< As shell words.
    std::filesystem::path session() const { return path / "job.ktsession"; }
    std::filesystem::path work() const { return path / "work"; }      ///< Holds the copies, if no folder was named.
    std::filesystem::path copies() const { return path / "copies"; }  ///< The stock of those, as shell words.
    /// Names the folder from which the job's relative paths start; empty for wherever the launcher puts a task.
    std::filesystem::path base() const { return path / "base"; }
    /// Exists if the job's standard output is to be a terminal.
    std::filesystem::path terminal() const { return path / "terminal"; }
    std::filesystem::path input() const { return path / "stdin"; }  ///< Where that is a file at the near end.
    /// Exists until streamed input ends. It outlasts the job only if the stream was cut.
    std::filesystem::path inputOpen() const { return path / "stdin-open"; }
    /// Holds a file for each name of a trace that a task has taken.
    std::filesystem::path claims() const { return path / "claims"; }
    std::filesystem::path traces() const { return path / "traces"; }
    /// For each task, a file that holds its status stream.
    std::filesystem::path statusStreams() const { return path / "status-streams"; }
    std::filesystem::path logs() const { return path / "logs"; }
    /// For each trace that has begun to arrive, a file that holds its name at the near end.
    std::filesystem::path localNames() const { return path / "local-names"; }
    Spool console(const std::string& stream) const { return {path / stream}; }
    /// Each agent that follows the run holds a shared lock on this.
    std::filesystem::path followers() const { return path / "followers"; }
    /// "PID HOST" of the process that waits for the job.
    std::filesystem::path keeper() const { return path / "keeper"; }
    /// Exists once the launcher has started a task.
    std::filesystem::path running() const { return path / "running"; }
    std::filesystem::path status() const { return path / "status"; }  ///< The exit status, once the job has ended.
    std::filesystem::path request(int number) const { return path / ("request." + std::to_string(number)); }
    /// Holds a file for each task that is running.
    std::filesystem::path tasks() const { return path / "tasks"; }
    std::filesystem::path answer(int number, const std::string& task) const {
        return path / ("answer." + std::to_string(number) + "." + task);
    }
};

/// The shell words in a file; none where it cannot be read.
std::vector<std::string> wordsIn(const std::filesystem::path& file);

/// Makes the run's file of that name our status stream, and gives its descriptor.
Result<int> openStatusFile(const RunFolder& run, const std::string& name);

/// Serves one connection on standard input and output, with the runs kept under `runs`.
Status runAgent(const std::filesystem::path& runs);

/// Starts the launcher, spools its console, and leaves its exit status. Where a spool is full the job waits for its
/// follower; without one, the oldest part is dropped.
Status runKeeper(const RunFolder& run);

/// What the launcher starts, once for each of its tasks: runs the job's command and passes requests on to it.
Result<int> runTask(const RunFolder& run);

}  // namespace kt::remote
