#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/base/result.h"
#include "model/base/table_options.h"
#include "model/session/row_choices.h"
#include "model/session/settings.h"

namespace kt {

// All text here is bytes: it need not be UTF-8, and it is saved and loaded unchanged.

/// The program to profile.
struct Target {
    std::string program;
    std::vector<std::string> arguments;
    std::string workingDirectory;                                  ///< Empty for the recorder's own.
    std::vector<std::pair<std::string, std::string>> environment;  ///< Set on top of the recorder's own.

    bool operator==(const Target&) const = default;
};

/// Where the target runs. With a host, the target's paths are those of that machine.
struct Remote {
    std::string host;                ///< As `ssh` takes it; empty for this machine.
    std::string launcher;            ///< Goes in front of the recorder, such as "srun --gres=gpu:1".
    std::vector<std::string> files;  ///< Local files that are copied over first.

    bool operator==(const Remote&) const = default;
};

/// A named moment, counted from the trace's origin.
struct Bookmark {
    std::string name;
    std::int64_t timeNs = 0;

    bool operator==(const Bookmark&) const = default;
};

/// A span of time, counted from the trace's origin.
struct RunSpan {
    std::int64_t fromNs = 0;
    std::int64_t toNs = 0;

    bool operator==(const RunSpan&) const = default;
};

/// Tells one finding of a run's analysis from the others.
struct RunFinding {
    std::string rule;
    std::string title;
    std::optional<RunSpan> span;  ///< Where it is worst.

    bool operator==(const RunFinding&) const = default;
};

/// Where the user last was in a run.
struct RunView {
    std::optional<RunSpan> zoom;
    std::optional<RunSpan> selection;
    std::string tab;  ///< The key of a view, such as "kernels".
    std::optional<RunFinding> finding;

    bool operator==(const RunView&) const = default;
};

/// One recording, or files that were opened together.
struct SessionRun {
    std::vector<std::string> files;  ///< Absolute here; relative in the session's file where they lie in its folder.
    std::string date;                ///< ISO 8601, UTC.
    std::string outcome;             ///< Such as "exit status 0".
    std::string note;                ///< Lists show its first line.
    std::vector<Bookmark> bookmarks;
    TableOptions table;  ///< What the user corrected when the files were imported.
    RowChoices rows;
    std::string remoteRun;  ///< Its name for `kerneltrail fetch`, while the rest waits on the other machine.
    RunView view;

    bool operator==(const SessionRun&) const = default;
};

/// The content of a .ktsession file.
struct Session {
    std::string name;
    Target target;
    Remote remote;
    Settings settings;
    std::vector<SessionRun> runs;
    std::optional<std::size_t> shownRun;  ///< The run that a pack opens with.

    bool operator==(const Session&) const = default;
};

/// Whether the file starts like a .ktsession, or like a Visual Profiler session that holds only settings.
bool isSessionFile(const std::filesystem::path& path);

/// Reads either of them. `remarks` gets a sentence for each thing in the file that has no effect here.
Result<Session> loadSession(const std::filesystem::path& path, std::vector<std::string>* remarks = nullptr);

/// The text of its file, with the paths of the runs as they are.
std::string sessionText(const Session& session);

/// Replaces the file in one step, so that a crash or a full disk leaves the old one.
Status saveSession(const Session& session, const std::filesystem::path& path);

/// The line for a POSIX shell that records what the session would.
std::string recordCommand(const Session& session);

}  // namespace kt
