#include "model/base/os/paths.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>
#include <re2/re2.h>
#include <simdjson.h>

#include "model/base/os/descriptors.h"
#include "model/base/os/windows/calls.h"

namespace kt::os {
namespace {

namespace fs = std::filesystem;

/// Whatever its extension, and in any folder.
bool isDeviceName(std::string_view name) {
    static const RE2 device(R"((?i)(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[0-9¹²³]) *(\..*)?)");
    return RE2::FullMatch(std::string(name), device);
}

std::vector<fs::path> entriesMatching(const fs::path& folder, const fs::path& pattern) {
    if (pattern.native().find_first_of(L"*?") == std::wstring::npos) return {folder / pattern};
    std::vector<fs::path> paths;
    WIN32_FIND_DATAW entry{};
    HANDLE search = FindFirstFileW((folder / pattern).c_str(), &entry);
    if (search == INVALID_HANDLE_VALUE) return paths;
    for (bool found = true; found; found = FindNextFileW(search, &entry) != FALSE)
        if (entry.cFileName[0] != L'.') paths.push_back(folder / entry.cFileName);
    FindClose(search);
    return paths;
}

std::vector<std::string> existingMatches(const fs::path& root, const fs::path& pattern) {
    std::vector<fs::path> paths{root};
    for (const fs::path& part : pattern)
        for (const fs::path& folder : std::exchange(paths, {}))
            std::ranges::copy(entriesMatching(folder, part), std::back_inserter(paths));
    std::vector<std::string> existing;
    for (const fs::path& path : paths)
        if (std::error_code ignored; fs::exists(path, ignored)) existing.push_back(path.string());
    return existing;
}

std::optional<std::string> machineOf(std::string_view path) {
    const auto separates = [](char letter) { return letter == '/' || letter == '\\'; };
    if (path.size() < 2 || !separates(path[0]) || !(separates(path[1]) || path[1] == '?')) return std::nullopt;
    return std::string(path.begin() + 2, std::find_if(path.begin() + 2, path.end(), separates));
}

/// Windows replaces no file that is open, but lets it be renamed and then removed.
bool moveOverOpenFile(const fs::path& from, const fs::path& to) {
    const fs::path aside = fs::path(from).concat(".old");
    if (std::error_code ignored;
        !fs::is_regular_file(to, ignored) || MoveFileExW(to.c_str(), aside.c_str(), 0) == FALSE)
        return false;
    const bool moved = MoveFileExW(from.c_str(), to.c_str(), 0) != FALSE;
    moved ? DeleteFileW(aside.c_str()) : MoveFileExW(aside.c_str(), to.c_str(), 0);
    return moved;
}

struct {
    std::mutex mutex;
    std::set<std::string> machines;
} trusted;

struct {
    std::mutex mutex;
    std::map<std::size_t, fs::path> paths;
    std::size_t tickets = 0;
} doomed;

/// Runs on a thread of its own, and only where no later handler has kept the process alive.
BOOL WINAPI removeDoomed(DWORD /*event*/) {
    const std::scoped_lock lock(doomed.mutex);
    std::error_code ignored;
    for (const auto& [ticket, path] : doomed.paths) fs::remove_all(path, ignored);
    return FALSE;
}
const BOOL removalIsSet = SetConsoleCtrlHandler(removeDoomed, TRUE);

}  // namespace

bool isStream(const fs::path& path) {
    return path.native().starts_with(LR"(\\.\)") || (!path.has_extension() && isDeviceName(path.filename().string()));
}

bool mayWrite(const fs::path& path) {
    // For a folder, this is the right to add a file.
    return static_cast<bool>(descriptorOf(CreateFileW(path.c_str(), FILE_WRITE_DATA, shareAll, nullptr, OPEN_EXISTING,
                                                      FILE_FLAG_BACKUP_SEMANTICS, nullptr)));
}

fs::path fullPath(const fs::path& path) {
    std::wstring full(UNICODE_STRING_MAX_CHARS, 0);
    full.resize(GetFullPathNameW(path.c_str(), UNICODE_STRING_MAX_CHARS, full.data(), nullptr));
    return full;
}

fs::path normalPath(const fs::path& path) {
    return fullPath(path);
}

fs::path realPath(const fs::path& path, std::error_code& error) {
    error.clear();
    return fullPath(path);  // MinGW's library follows no links either.
}

std::string portableText(const fs::path& path) {
    std::string text = path.string();
    std::ranges::replace(text, '\\', '/');
    return text;
}

bool namesAnotherMachine(std::string_view path) {
    const std::optional<std::string> machine = machineOf(path);
    const std::scoped_lock lock(trusted.mutex);
    return machine && !trusted.machines.contains(*machine);
}

void trustMachineOf(std::string_view path) {
    const std::optional<std::string> machine = machineOf(path);
    const std::scoped_lock lock(trusted.mutex);
    // Behind these two, the rest of a path could name any machine.
    if (machine && *machine != "?" && *machine != ".") trusted.machines.insert(*machine);
}

std::string plainFileName(std::string_view name) {
    const bool isText = simdjson::validate_utf8(name.data(), name.size());
    std::string plain;
    for (std::size_t at = 0; at < name.size(); ++at) {
        const auto byte = static_cast<unsigned char>(name[at]);
        // Windows drops dots and spaces from the end, which would make ".. " the folder above.
        const bool forbidden = byte < ' ' ||
                               std::string_view(R"(<>:"/\|?*)").find(name[at]) != std::string_view::npos ||
                               (byte >= 0x80 && !isText) || (at + 1 == name.size() && (byte == '.' || byte == ' ')) ||
                               (at == 0 && isDeviceName(name));
        plain += forbidden ? fmt::format("%{:02X}", byte) : std::string(1, name[at]);
    }
    return plain;
}

std::vector<std::string> pathsMatching(const std::string& root, const std::string& pattern) {
    return root.empty() ? std::vector<std::string>() : existingMatches(root, pattern);
}

std::vector<std::string> pathsMeantBy(const std::string& word) {
    if (word.find_first_of("*?") == std::string::npos) return {word};
    const fs::path pattern = word;
    const std::vector<std::string> paths = existingMatches(pattern.root_path(), pattern.relative_path());
    return paths.empty() ? std::vector{word} : paths;
}

std::optional<std::int64_t> changeTimeNs(const fs::path& path, bool /*followsLink*/) {
    constexpr std::int64_t ticksBefore1970 = 116'444'736'000'000'000, nsPerTick = 100;
    WIN32_FILE_ATTRIBUTE_DATA facts{};
    if (!succeeded(GetFileAttributesExW(path.c_str(), GetFileExInfoStandard, &facts))) return std::nullopt;
    const FILETIME& time = facts.ftLastWriteTime;
    return (((std::int64_t{time.dwHighDateTime} << 32U) | time.dwLowDateTime) - ticksBefore1970) * nsPerTick;
}

fs::perms permissionsOf(const fs::path& path) {
    // Windows does not note what Linux may run, so the file's start must tell.
    std::string start(4, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    std::error_code ignored;
    return fs::perms(fs::is_directory(path, ignored) || start.starts_with("#!") || start == "\177ELF" ? 0700 : 0600);
}

bool makePrivateFolder(const fs::path& path) {
    return succeeded(CreateDirectoryW(path.c_str(), onlyForThisUser()));
}

OpenFile lockFolder(const fs::path& folder) {
    OpenFile lock = descriptorOf(CreateFileW((folder / ".kerneltrail-lock").c_str(), GENERIC_WRITE, 0, nullptr,
                                             OPEN_ALWAYS, FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    if (!lock && errno == EBUSY) errno = EWOULDBLOCK;
    return lock;
}

OpenFile openNameless(const fs::path& /*folder*/, bool /*isPrivate*/) {
    return {};
}

std::string pathThrough(int descriptor) {
    return presentPathOf(descriptor).string();
}

bool giveName(int /*descriptor*/, const fs::path& /*path*/) {
    errno = ENOTSUP;
    return false;
}

void passOnRights(const fs::path& earlier, int descriptor, bool withPermissions) {
    DWORD size = 0;
    if (withPermissions) GetFileSecurityW(earlier.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    std::vector<char> rights(size);
    if (size > 0 && GetFileSecurityW(earlier.c_str(), DACL_SECURITY_INFORMATION, rights.data(), size, &size) != FALSE)
        SetFileSecurityW(presentPathOf(descriptor).c_str(), DACL_SECURITY_INFORMATION, rights.data());
}

bool moveOver(const fs::path& from, const fs::path& to) {
    // Virus scanners and the indexer hold a fresh file for a moment.
    constexpr int attempts = 10;
    for (int attempt = 1; !succeeded(MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING)); ++attempt) {
        if (errno != EBUSY && errno != EACCES) return false;
        if (moveOverOpenFile(from, to)) return true;
        errno = EBUSY;  // Both mean that a program has one of the files open.
        if (attempt == attempts) return false;
        Sleep(20);
    }
    return true;
}

void surviveSizeLimit() {}

std::optional<std::size_t> removeAtDeath(const fs::path& path) {
    const std::scoped_lock lock(doomed.mutex);
    return doomed.paths.emplace(++doomed.tickets, path).first->first;
}

void keepAtDeath(std::size_t ticket) {
    const std::scoped_lock lock(doomed.mutex);
    doomed.paths.erase(ticket);
}

}  // namespace kt::os
