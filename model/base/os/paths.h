#pragma once

// Files and folders by their names. A call that fails leaves its cause in `errno`.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/open_file.h"

namespace kt::os {

// MinGW's std::filesystem takes //host/share for a folder of the present drive. These stand in for the calls that
// would.

/// As `absolute`.
std::filesystem::path fullPath(const std::filesystem::path& path);
/// As `absolute` and then `lexically_normal`.
std::filesystem::path normalPath(const std::filesystem::path& path);
/// As `absolute` and then `weakly_canonical`.
std::filesystem::path realPath(const std::filesystem::path& path, std::error_code& error);
/// As `generic_string`.
std::string portableText(const std::filesystem::path& path);

/// A pipe, a device, or a name such as /dev/stdout. Writing there replaces nothing.
bool isStream(const std::filesystem::path& path);
bool mayWrite(const std::filesystem::path& path);
/// Whether merely looking at this path would log in to a machine that is not trusted, as //host/share does on Windows.
bool namesAnotherMachine(std::string_view path);
/// For a path that the user has chosen.
void trustMachineOf(std::string_view path);
/// A name from another system, as one plain file's name here. Windows forbids several signs, and words such as CON.
std::string plainFileName(std::string_view name);

/// The paths under `root` that match a shell pattern. `root` is taken as it is. Only Windows knows no braces.
std::vector<std::string> pathsMatching(const std::string& root, const std::string& pattern);
/// What a word of the command line stands for: itself, but on Windows, whose shells leave * and ? to the program.
std::vector<std::string> pathsMeantBy(const std::string& word);

/// Nanoseconds since 1970, of a link itself unless it is to be followed.
std::optional<std::int64_t> changeTimeNs(const std::filesystem::path& path, bool followsLink);
/// Those that a copy on Linux should have.
std::filesystem::perms permissionsOf(const std::filesystem::path& path);

/// A new folder that only this user can enter.
bool makePrivateFolder(const std::filesystem::path& path);
/// Held until it is closed. Fails with EWOULDBLOCK where another holds it.
OpenFile lockFolder(const std::filesystem::path& folder);

/// A file that leaves nothing behind even after SIGKILL. Only Linux has those, and not on NFS.
OpenFile openNameless(const std::filesystem::path& folder, bool isPrivate);
/// Leads to such a file.
std::string pathThrough(int descriptor);
bool giveName(int descriptor, const std::filesystem::path& path);
/// Gives a new file the owner of `earlier` as far as we may, and with `withPermissions` its permissions.
void passOnRights(const std::filesystem::path& earlier, int descriptor, bool withPermissions);
/// Renames in one step, in place of any file of that name.
bool moveOver(const std::filesystem::path& from, const std::filesystem::path& to);
/// A limit on file sizes then fails the write, and does not end the process.
void surviveSizeLimit();

/// Has a file or folder removed if a signal such as SIGHUP ends the process. Gives a ticket for `keepAtDeath`.
std::optional<std::size_t> removeAtDeath(const std::filesystem::path& path);
void keepAtDeath(std::size_t ticket);

}  // namespace kt::os
