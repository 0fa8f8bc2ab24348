#include "collector/recorder/output_file.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <fmt/format.h>

#include "collector/recorder/other_ranks.h"
#include "collector/wire/rank.h"
#include "model/base/child_process.h"
#include "model/base/os/paths.h"

namespace kt::recorder {
namespace {

bool copyAll(int from, int to) {
    std::string part(std::size_t{1} << 20U, '\0');
    for (std::uint64_t offset = 0;;) {
        const std::optional<std::size_t> size = os::readAt(from, part, offset);
        if (!size || !os::writeAll(to, {part.data(), *size})) return false;
        if (size == 0U) return true;
        offset += *size;
    }
}

tl::unexpected<Error> cannotWrite(const std::string& path) {
    return fail(fmt::format("cannot write {}: {}; choose another place.", path, std::strerror(errno)));
}

std::string_view rankAdvice() {
    return wire::rankFromEnvironment() ? " (%r in it gives each rank its own)" : "";
}

/// The name itself if it is free, else one beside it. A program that clears its output folder takes the folder too.
Result<OutputFile> claimSubstitute(const std::filesystem::path& path) {
    std::error_code ignored;
    const std::filesystem::path stem = path.stem();
    return OutputFile::claimFree(path.parent_path() / stem)
        .or_else([&](const Error&) { return OutputFile::claimFree(stem); })
        .or_else(
            [&](const Error&) { return OutputFile::claimFree(std::filesystem::temp_directory_path(ignored) / stem); });
}

}  // namespace

Result<std::string> expandOutputName(std::string_view pattern) {
    std::string name;
    const auto refuse = [&](std::string_view why) {
        return fail(fmt::format("in the output name {}, {}.", pattern, why));
    };
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] != '%') {
            name += pattern[at];
            continue;
        }
        const std::string_view rest = pattern.substr(++at);
        if (rest.starts_with('%')) {
            name += '%';
        } else if (rest.starts_with('h')) {
            name += os::hostName();
        } else if (rest.starts_with('p')) {
            name += std::to_string(os::ownProcess());
        } else if (rest.starts_with('r')) {
            const auto rank = wire::rankFromEnvironment();
            if (!rank) return refuse("%r has no value: start kerneltrail through mpirun, srun or torchrun, or use %p");
            name += std::to_string(*rank);
        } else if (const std::size_t end = rest.find('}'); rest.starts_with("q{") && end != std::string_view::npos) {
            const std::string variable(rest.substr(2, end - 2));
            const char* value = std::getenv(variable.c_str());
            if (!value) return refuse(fmt::format("the variable {} is not set", variable));
            name += value;
            at += end;
        } else {
            return refuse("% must begin %r, %h, %p, %q{VARIABLE} or %%");
        }
    }
    return name;
}

Result<OutputFile> OutputFile::claim(const std::string& path, Replacing replacing) {
    if (path == "-")
        return fail("standard output is the program's: name a file, or a pipe such as >(gzip >run.ktrace.gz).");
    OpenFile file = os::open(path, os::Open::New);
    const bool created = static_cast<bool>(file);
    if (!created && errno == EEXIST) {
        if (const Status usable = checkOutput(path, replacing); !usable)
            return fail(fmt::format("{}{}.", usable.error().message, rankAdvice()));
        file = os::open(path, os::isStream(path) ? os::Open::Append : os::Open::Update);
    }
    if (!file) return cannotWrite(path);
    // Any number of recordings may share a terminal or /dev/null.
    if (!os::isStream(path) && os::isLockedByAnother(file.get()))
        return fail(fmt::format("another recording is writing {}: give another name{}.", path, rankAdvice()));
    if (const Status own = checkNotAnotherRanks(path); !own) return fail(own.error());
    return OutputFile(path, std::move(file), created);
}

Result<OutputFile> OutputFile::claimFree(const std::filesystem::path& stem) {
    for (int number = 1;; ++number) {
        std::string path = stem.string() + (number == 1 ? ".ktrace" : fmt::format("-{}.ktrace", number));
        if (OpenFile file = os::open(path, os::Open::New)) return OutputFile(std::move(path), std::move(file), true);
        if (errno != EEXIST) return cannotWrite(path);
    }
}

OutputFile::~OutputFile() {
    std::error_code unknown;
    if (m_file && m_provisional && isInPlace() && std::filesystem::is_empty(m_path, unknown))
        std::filesystem::remove(m_path, unknown);
}

bool OutputFile::isRegular() const {
    return !os::isStream(m_path) && os::positionIn(m_file.get());
}

void OutputFile::begin() {
    keep();
    m_start.clear();
    if (isRegular()) os::makeEmpty(m_file.get());
}

bool OutputFile::isInPlace() const {
    return os::isAt(m_file.get(), m_path);
}

Status OutputFile::replaceWith(DraftFile& draft) {
    os::isLockedByAnother(draft.descriptor());
    return draft.commit().map([&] {
        os::redirect(draft.descriptor(), m_file.get());
        m_start.clear();
    });
}

/// The descriptor keeps its number, since writers hold it.
void OutputFile::takeOver(OutputFile& other) {
    other.keep();
    os::redirect(other.descriptor(), m_file.get());
    m_path = other.path();
    m_start.clear();
}

Result<std::string> OutputFile::recover() {
    if (!isRegular() || isInPlace()) return "";
    const std::string former = m_path;
    const std::filesystem::path present = os::presentPathOf(m_file.get());
    m_path = present.string();
    // NFS renames a file that is removed while it is open.
    if (isInPlace() && !present.filename().string().starts_with(".nfs"))
        return fmt::format("{} was moved to {} during the run.", former, m_path);

    m_path = former;
    const std::string event = former + " was removed or replaced during the run";
    Result<OutputFile> substitute = claimSubstitute(former);
    if (!substitute) return fail(fmt::format("{}, and is lost: {}", event, substitute.error().message));
    if (!copyAll(m_file.get(), substitute->descriptor())) {
        substitute->keep();
        return failWithErrno(fmt::format("{}, and only its start could be saved in {}", event, substitute->path()));
    }
    takeOver(*substitute);
    return fmt::format("{}. All of it is saved in {}.", event, m_path);
}

bool OutputFile::wasOverwritten() {
    // Enough to reach the time at which the run began, which no other recording shares.
    std::string start(512, '\0');
    const std::optional<std::size_t> size = os::readAt(m_file.get(), start, 0);
    if (!size) return false;
    start.resize(*size);
    if (!start.starts_with(m_start)) return true;
    m_start = std::move(start);
    return false;
}

Status OutputFile::moveOn() {
    Result<OutputFile> substitute = claimSubstitute(m_path);
    if (!substitute) return fail(substitute.error());
    takeOver(*substitute);
    return {};
}

}  // namespace kt::recorder
