#include "collector/agent/work_folder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kt::remote {
namespace {

namespace fs = std::filesystem;

/// Differs after any change to a file or a link. Empty where there is none.
std::string stateOf(const fs::path& path) {
    struct stat state{};
    if (lstat(path.c_str(), &state) != 0) return {};
    if (S_ISDIR(state.st_mode)) return "folder";
    return fmt::format("{}:{}:{}:{}.{}:{}.{}", state.st_ino, state.st_mode, state.st_size, state.st_mtim.tv_sec,
                       state.st_mtim.tv_nsec, state.st_ctim.tv_sec, state.st_ctim.tv_nsec);
}

timespec timeIn(const std::string& field) {
    const std::lldiv_t parts = std::lldiv(std::max(0LL, std::strtoll(field.c_str(), nullptr, 10)), 1'000'000'000);
    return {parts.quot, parts.rem};
}

void setDate(const fs::path& path, timespec changed) {
    const std::array times{timespec{.tv_nsec = UTIME_OMIT}, changed};
    utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

bool haveSameBytes(const fs::path& one, const fs::path& other) {
    using Bytes = std::istreambuf_iterator<char>;
    std::ifstream first(one, std::ios::binary);
    std::ifstream second(other, std::ios::binary);
    return first && second && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

tl::unexpected<Error> refuseNewer(const fs::path& path) {
    return fail(
        fmt::format("{} is newer than the file that would be copied over it: fetch it or remove it, or give "
                    "--force to replace it",
                    path.string()));
}

}  // namespace

/// A link holds no data, so only a file counts.
bool WorkFolder::holdsNewer(const fs::path& path, timespec changed) const {
    struct stat state{};
    return !m_force && lstat(path.c_str(), &state) == 0 && S_ISREG(state.st_mode) &&
           std::tie(state.st_mtim.tv_sec, state.st_mtim.tv_nsec) > std::tie(changed.tv_sec, changed.tv_nsec);
}

bool WorkFolder::staysInside(const fs::path& name) const {
    if (name.is_absolute() || !name.has_filename()) return false;
    fs::path path = m_path;
    std::error_code ignored;
    for (const fs::path& part : name) {
        if (part == ".." || (path != m_path && fs::is_symlink(path, ignored))) return false;
        path /= part;
    }
    return true;
}

Status WorkFolder::receive(const Message& message) {
    if (message.kind == Kind::Data)
        return m_arrival ? m_arrival->draft.write(message.field(0)) : fail("data came for no copy");
    if (Status placed = finish(); !placed) return placed;
    const std::string& name = message.field(0);
    if (!staysInside(name)) return fail(fmt::format("the copy {} would lie outside {}", name, m_path.string()));
    if (m_names.empty()) fs::create_directories(m_path);
    m_names.push_back(name);
    return place(message, m_path / name);
}

Status WorkFolder::place(const Message& message, const fs::path& path) {
    const auto permissions = static_cast<fs::perms>(numberIn(message.field(1)).value_or(0600)) & fs::perms::all;
    if (message.kind == Kind::Folder) {
        if (fs::is_symlink(path))
            return fail(fmt::format("{} is a link, and nothing is copied through one: remove it, or copy elsewhere",
                                    path.string()));
        if (fs::create_directory(path)) fs::permissions(path, permissions | fs::perms::owner_all);
        return {};
    }
    const timespec changed = timeIn(message.field(2));
    if (message.kind == Kind::Symlink) {
        if (holdsNewer(path, changed)) return refuseNewer(path);
        if ((unlink(path.c_str()) != 0 && errno != ENOENT) || symlink(message.field(1).c_str(), path.c_str()) != 0)
            return failWithErrno("cannot write " + path.string());
        return {};
    }
    if (fs::is_symlink(path)) fs::remove(path);
    // An earlier copy of a read-only file is read-only too.
    const bool replaces = fs::is_regular_file(path);
    if (!replaces && fs::exists(path)) return fail(fmt::format("cannot replace {}: it is no file", path.string()));
    if (std::error_code notOurs; replaces)
        fs::permissions(path, fs::perms::owner_write, fs::perm_options::add, notOurs);
    Result<DraftFile> draft = DraftFile::create(path, {.isPrivate = true, .durable = replaces});
    if (!draft) return fail(draft.error());
    fchmod(draft->descriptor(), static_cast<mode_t>(permissions));
    m_arrival.emplace(Arrival{std::move(*draft), path, changed});
    return {};
}

Status WorkFolder::finish() {
    if (!m_arrival) return {};
    Arrival arrival = std::move(*m_arrival);
    m_arrival.reset();
    if (holdsNewer(arrival.path, arrival.changed) && !haveSameBytes(arrival.path, arrival.draft.draftPath()))
        return refuseNewer(arrival.path);
    return arrival.draft.commit().map([&] { setDate(arrival.path, arrival.changed); });
}

std::vector<std::string> WorkFolder::takeStock() const {
    std::vector<std::string> stock;
    for (const std::string& name : m_names) {
        const fs::path path = m_path / name;
        // Dated back, so that a write shows even where the file system counts whole seconds.
        if (fs::is_regular_file(fs::symlink_status(path)))
            fs::last_write_time(path, fs::last_write_time(path) - std::chrono::seconds(2));
        stock.insert(stock.end(), {name, stateOf(path)});
    }
    return stock;
}

void WorkFolder::removeUnchanged(const std::vector<std::string>& stock) const {
    std::error_code ignored;
    for (std::size_t end = stock.size(); end >= 2; end -= 2) {
        const std::string& name = stock[end - 2];
        if (staysInside(name) && stateOf(m_path / name) == stock[end - 1]) fs::remove(m_path / name, ignored);
    }
}

}  // namespace kt::remote
