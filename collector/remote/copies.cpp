#include "collector/remote/copies.h"

#include <algorithm>
#include <fstream>
#include <map>

#include <fmt/format.h>

#include "collector/recorder/messages.h"
#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/paths.h"

namespace kt::remote {
namespace {

namespace fs = std::filesystem;

/// The paths that were given, by their names there.
using Roots = std::map<fs::path, fs::path>;

/// Of the link itself, for one that stays a link.
Copy dated(Copy copy, const fs::path& path) {
    const auto changedNs =
        copy.kind == Kind::Folder ? std::nullopt : os::changeTimeNs(path, copy.kind != Kind::Symlink);
    if (changedNs) copy.changed = std::to_string(*changedNs);
    return copy;
}

bool goesUp(const fs::path& path) {
    return std::ranges::find(path, fs::path("..")) != path.end();
}

Result<Roots> findRoots(const std::vector<std::string>& paths) {
    Roots roots;
    for (const std::string& given : paths) {
        fs::path path = os::normalPath(given);
        if (!path.has_filename()) path = path.parent_path();
        if (!path.has_filename()) return fail(fmt::format("cannot copy {}: name a file or a folder in it", given));
        const auto [root, isNew] = roots.emplace(path.filename(), path);
        if (!isNew && !fs::equivalent(root->second, path))
            return fail(
                fmt::format("cannot copy both {} and {}: each would be named {} there; copy a folder that holds them",
                            root->second.string(), path.string(), path.filename().string()));
    }
    return roots;
}

/// A link among the copies stays one. A file elsewhere is sent in its link's place; a folder elsewhere, which may be a
/// whole data set, is not.
Copy copyOfLink(const fs::path& link, const fs::path& name, const Roots& roots) {
    const fs::path text = fs::read_symlink(link);
    if (text.is_relative() && !goesUp(text)) return {Kind::Symlink, text, name};
    std::error_code error;
    const fs::path target = fs::weakly_canonical(fs::canonical(link.parent_path()) / text, error);
    for (const auto& [rootName, root] : roots) {
        const fs::path inside = target.lexically_relative(fs::canonical(root));
        if (inside.empty() || goesUp(inside)) continue;
        const fs::path there = inside == "." ? rootName : rootName / inside;
        return {Kind::Symlink, there.lexically_relative(name.parent_path()), name};
    }
    if (fs::is_regular_file(link, error)) return {Kind::Copy, link, name};
    recorder::printMessage(
        fmt::format("{} is sent as a link to {}, which is not among the copies", name.string(), text.string()));
    return {Kind::Symlink, text, name};
}

}  // namespace

Result<std::vector<Copy>> listCopies(const std::vector<std::string>& paths) try {
    const Result<Roots> roots = findRoots(paths);
    if (!roots) return fail(roots.error());
    std::vector<Copy> copies;
    for (const auto& [rootName, root] : *roots) {
        const bool isFile = fs::is_regular_file(root);
        copies.push_back(dated({isFile ? Kind::Copy : Kind::Folder, root, rootName}, root));
        if (isFile) continue;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
            const fs::path name = entry.path().lexically_relative(root.parent_path());
            if (entry.is_symlink())
                copies.push_back(dated(copyOfLink(entry, name, *roots), entry));
            else if (entry.is_directory() || entry.is_regular_file())
                copies.push_back(dated({entry.is_directory() ? Kind::Folder : Kind::Copy, entry, name}, entry));
            else
                recorder::printMessage(name.string() + " is not copied: it is no file, folder or link");
        }
    }
    return copies;
} catch (const fs::filesystem_error& error) {
    return fail(fmt::format("cannot copy {}: {}", error.path1().string(), error.code().message()));
}

Status sendCopy(const Link& link, const Copy& copy) {
    const std::string name = copy.name.generic_string();
    if (copy.kind == Kind::Symlink) return link.send({copy.kind, {name, copy.source.generic_string(), copy.changed}});
    const auto permissions = static_cast<int>(os::permissionsOf(copy.source));
    const Message heading{copy.kind, {name, std::to_string(permissions), copy.changed}};
    if (copy.kind == Kind::Folder) return link.send(heading);

    std::ifstream file(copy.source, std::ios::binary);
    if (!file) return failWithErrno("cannot copy " + copy.source.string());
    Status sent = link.send(heading);
    std::string chunk(chunkBytes, '\0');
    while (sent && file.read(chunk.data(), chunkBytes).gcount() > 0) {
        if (os::takeSignal() != 0) return cancelled();
        sent = link.send({Kind::Data, {chunk.substr(0, static_cast<std::size_t>(file.gcount()))}});
    }
    if (file.bad()) return failWithErrno("cannot copy " + copy.source.string());
    return sent;
}

}  // namespace kt::remote
