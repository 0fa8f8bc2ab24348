#include "model/session/run_files.h"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "model/base/draft_file.h"
#include "model/base/files.h"
#include "model/base/os/paths.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

bool isThere(const fs::path& path) {
    std::error_code ignored;
    return !os::namesAnotherMachine(path.string()) && fs::exists(path, ignored);
}

/// After links are followed. A path lies within itself.
bool liesWithin(const fs::path& path, const fs::path& folder) {
    std::error_code pathError, folderError;
    const fs::path below = os::realPath(path, pathError).lexically_relative(os::realPath(folder, folderError));
    return isThere(path) && isThere(folder) && !pathError && !folderError && !below.empty() && *below.begin() != "..";
}

Status linkOrCopy(const fs::path& from, const fs::path& to, Progress& progress) {
    std::error_code error;
    if (fs::create_hard_link(from, to, error); !error) return {};
    std::ifstream source(from, std::ios::binary);
    if (!source) return failWithErrno("cannot read " + from.string());
    Result<DraftFile> copy = DraftFile::create(to);
    if (!copy) return fail(copy.error());
    for (std::vector<char> buffer(std::size_t{1} << 20U); source;) {
        if (progress.isCancelled()) return cancelled();
        const auto size = static_cast<std::size_t>(source.read(buffer.data(), std::ssize(buffer)).gcount());
        if (source.bad()) return failWithErrno("cannot read " + from.string());
        if (Status written = copy->write({buffer.data(), size}); !written) return written;
    }
    return copy->commit();
}

}  // namespace

fs::path runsFolderOf(const fs::path& sessionFile) {
    return fs::path(sessionFile).replace_extension().concat("-runs");
}

fs::path logFileOf(const fs::path& trace) {
    return trace.extension() == ".ktrace" ? fs::path(trace).replace_extension(".log") : fs::path();
}

fs::path findRunFile(const fs::path& stored, const fs::path& folder, const fs::path& savedIn) {
    fs::path given = stored.has_root_directory() ? stored : folder / stored;
    if (isThere(given)) return given;
    if (savedIn.has_root_directory() && isThere(savedIn / stored)) return savedIn / stored;
    // A file's name alone would not do: many traces are called run.ktrace.
    const fs::path runs = stored.parent_path().filename();
    fs::path beside = folder / runs / stored.filename();
    return runs.string().ends_with("-runs") && isThere(beside) ? beside : given;
}

bool isOwnRun(const SessionRun& run, std::span<const fs::path> runsFolders) {
    if (run.files.size() != 1 || run.outcome == "opened" || !isThere(run.files.front())) return false;
    const fs::path file = run.files.front();
    std::error_code ignored;
    return file.extension() == ".ktrace" && fs::is_regular_file(fs::symlink_status(file, ignored)) &&
           std::ranges::any_of(runsFolders, [&](const fs::path& folder) {
               return !fs::is_symlink(folder, ignored) && liesWithin(file, folder);
           });
}

bool usesFile(const Session& session, const fs::path& file) {
    return std::ranges::any_of(session.runs, [&](const SessionRun& run) {
        return std::ranges::any_of(run.files, [&](const std::string& path) { return liesWithin(file, path); });
    });
}

std::optional<std::uint64_t> diskBytesOf(const SessionRun& run) {
    std::uint64_t bytes = 0;
    const auto add = [&](const fs::path& file) {
        std::error_code error;
        if (const std::uint64_t size = fs::file_size(file, error); !error) bytes += size;
    };
    for (const std::string& path : run.files) {
        if (!isThere(path)) return std::nullopt;
        add(path);
        if (run.outcome != "opened") add(logFileOf(path));
        std::error_code error;
        for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error))
            add(entry->path());
    }
    return bytes;
}

Result<fs::path> bringRunFile(const fs::path& trace, const fs::path& folder, Progress& progress) {
    std::error_code error;
    if (fs::create_directories(folder, error); error)
        return fail(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
    fs::path target = folder / trace.filename();
    for (int number = 2; isThere(target) || isThere(logFileOf(target)); ++number) {
        if (fs::equivalent(trace, target, error)) return target;
        target = folder / fmt::format("{}-{}.ktrace", trace.stem().string(), number);
    }
    Status brought = linkOrCopy(trace, target, progress);
    if (brought && isThere(logFileOf(trace))) brought = linkOrCopy(logFileOf(trace), logFileOf(target), progress);
    return brought.map([&] { return target; });
}

Status removeRunFile(const fs::path& trace) {
    std::error_code error;
    if (fs::remove(trace, error); error)
        return fail(fmt::format("cannot delete {}: {}", trace.string(), error.message()));
    fs::remove(logFileOf(trace), error);
    if (!fs::is_symlink(trace.parent_path(), error)) fs::remove(trace.parent_path(), error);
    return {};
}

}  // namespace kt
