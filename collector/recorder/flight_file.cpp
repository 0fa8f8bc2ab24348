#include "collector/recorder/flight_file.h"

#include <cstdio>
#include <filesystem>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/recorder/liveness.h"

namespace kt::recorder {
namespace {

constexpr std::uint64_t smallestTrimmedBytes = 64U << 10U;
constexpr unsigned flushesBetweenRetries = 20;

}  // namespace

FlightFile::FlightFile(const OutputFile& file, std::int64_t keepNs)
    : m_file(file),
      m_regular(file.isRegular()),
      m_appending(m_regular),
      m_recorder({.keepNs = keepNs, .isRunning = isRunning, .onGrowth = [this](auto bytes) { append(bytes); }}) {}

void FlightFile::append(std::string_view bytes) {
    if (!m_appending) return;
    m_appending = writeToDescriptor(m_file.descriptor(), m_file.path())(bytes).has_value();
    m_bytes += bytes.size();
}

void FlightFile::flush() {
    m_recorder.flush();
    if (!m_regular) return;
    const bool due = m_appending ? m_bytes > smallestTrimmedBytes && m_bytes > 2 * m_recorder.bytesToSave()
                                 : m_flushesSinceFailure++ % flushesBetweenRetries == 0;
    if (due) m_appending = rewrite([&](const WriteBytes& write) { return m_recorder.saveSoFar(write); }).has_value();
}

Status FlightFile::finish() {
    const Fill fill = [&](const WriteBytes& write) { return m_recorder.save(write); };
    return m_regular ? rewrite(fill) : fillFile(m_file.descriptor(), fill);
}

Status FlightFile::rewrite(const Fill& fill) {
    m_appending = false;
    if (replace(fill)) return {};
    // There is no room for a second file, or the folder takes none.
    if (ftruncate(m_file.descriptor(), 0) != 0 || lseek(m_file.descriptor(), 0, SEEK_SET) != 0)
        return failWithErrno("cannot write " + m_file.path());
    return fillFile(m_file.descriptor(), fill);
}

/// In one step, so that the name leads to a whole window, and a locked one, at every moment.
bool FlightFile::replace(const Fill& fill) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(m_file.path(), error);
    struct stat ours{};
    struct stat named{};
    if (error || fstat(m_file.descriptor(), &ours) != 0 || stat(path.c_str(), &named) != 0) return false;
    // The file was moved and another has its name, or it has a second name that would be left with the old one.
    if (ours.st_dev != named.st_dev || ours.st_ino != named.st_ino || ours.st_nlink != 1) return false;

    // A file without a name leaves nothing behind if we are killed. Not every file system has them.
    const std::string part = fmt::format("{}.{:08x}.part", path.string(), std::random_device{}());
    OpenFile next(open(path.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600));
    const bool nameless = static_cast<bool>(next);
    if (!nameless) next = OpenFile(open(part.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!next) return false;
    fchmod(next.get(), ours.st_mode & ACCESSPERMS);
    flock(next.get(), LOCK_EX | LOCK_NB);
    const std::string link = fmt::format("/proc/self/fd/{}", next.get());
    if (fillFile(next.get(), fill) &&
        (!nameless || linkat(AT_FDCWD, link.c_str(), AT_FDCWD, part.c_str(), AT_SYMLINK_FOLLOW) == 0) &&
        std::rename(part.c_str(), path.c_str()) == 0)
        return dup3(next.get(), m_file.descriptor(), O_CLOEXEC) >= 0;
    unlink(part.c_str());
    return false;
}

Status FlightFile::fillFile(int descriptor, const Fill& fill) {
    const WriteBytes write = writeToDescriptor(descriptor, m_file.path());
    m_bytes = 0;
    return fill([&](std::string_view bytes) {
        m_bytes += bytes.size();
        return write(bytes);
    });
}

}  // namespace kt::recorder
