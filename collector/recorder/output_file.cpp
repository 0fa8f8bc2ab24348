#include "collector/recorder/output_file.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/process/child.h"
#include "collector/recorder/other_ranks.h"
#include "collector/wire/rank.h"

namespace kt::recorder {
namespace {

OpenFile createNew(const std::string& path) {
    return OpenFile(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

tl::unexpected<Error> cannotWrite(const std::string& path) {
    return fail(fmt::format("cannot write {}: {}; choose another place.", path, std::strerror(errno)));
}

std::string_view rankAdvice() {
    return wire::rankFromEnvironment() ? " (%r in it gives each rank its own)" : "";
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
            name += hostName();
        } else if (rest.starts_with('p')) {
            name += std::to_string(getpid());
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

Result<OutputFile> OutputFile::claim(const std::string& path, bool mayReplace) {
    if (path == "-")
        return fail("standard output is the program's: name a file, or a pipe such as >(gzip >run.ktrace.gz).");
    std::error_code unknown;
    // Nothing is replaced in a pipe, and any number of recordings may share a terminal or /dev/null.
    const bool isStream = std::filesystem::is_fifo(path, unknown) || std::filesystem::is_character_file(path, unknown);
    OpenFile file = createNew(path);
    const bool created = static_cast<bool>(file);
    if (!created && errno == EEXIST) {
        if (!mayReplace && !isStream)
            return fail(fmt::format("{} exists: give another name{}, or --force to replace it.", path, rankAdvice()));
        file = OpenFile(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    }
    if (!file) return cannotWrite(path);
    if (!isStream && flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(fmt::format("another recording is writing {}: give another name{}.", path, rankAdvice()));
    if (const Status own = checkNotAnotherRanks(path); !own) return fail(own.error());
    return OutputFile(path, std::move(file), created);
}

Result<OutputFile> OutputFile::claimFree(const std::string& stem) {
    for (int number = 1;; ++number) {
        std::string path = number == 1 ? stem + ".ktrace" : fmt::format("{}-{}.ktrace", stem, number);
        if (OpenFile file = createNew(path)) return OutputFile(std::move(path), std::move(file), true);
        if (errno != EEXIST) return cannotWrite(path);
    }
}

OutputFile::~OutputFile() {
    if (m_file && m_provisional) unlink(m_path.c_str());
}

bool OutputFile::isRegular() const {
    struct stat status{};
    return fstat(m_file.get(), &status) == 0 && S_ISREG(status.st_mode);
}

void OutputFile::begin() {
    keep();
    [[maybe_unused]] const int failsForPipes = ftruncate(m_file.get(), 0);
}

}  // namespace kt::recorder
