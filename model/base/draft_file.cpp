#include "model/base/draft_file.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "model/base/byte_output.h"
#include "model/base/os/descriptors.h"
#include "model/base/os/paths.h"
#include "model/base/os/system.h"
#include "model/base/text.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view draftPrefix = ".kerneltrail-draft-";

tl::unexpected<Error> cannotWrite(const fs::path& path, int error = errno) {
    return fail(fmt::format("cannot write {}: {}", printable(path.string()), std::generic_category().message(error)));
}

fs::path newDraftName(const fs::path& target) {
    std::random_device random;
    return target.parent_path() / fmt::format("{}{:08x}{:08x}", draftPrefix, random(), random());
}

/// Also follows a link to a file that does not exist yet.
fs::path behindLinks(fs::path path, std::error_code& error) {
    constexpr int mostLinks = 40;
    std::error_code ignored;
    for (int count = 0; count < mostLinks && fs::is_symlink(path, ignored); ++count)
        path = path.parent_path() / fs::read_symlink(path, ignored);
    return os::realPath(path, error);
}

bool holdsEarlierOutput(const fs::path& path, Replacing replacing) {
    if (!replacing.isEarlier) return false;
    std::ifstream file(path, std::ios::binary);
    std::string start(std::size_t{16} << 10U, '\0');
    start.resize(file.read(start.data(), std::ssize(start)).gcount());
    return file.is_open() && (start.empty() || replacing.isEarlier(start));
}

}  // namespace

Status checkOutput(const fs::path& path, Replacing replacing) {
    if (os::isStream(path)) return {};
    std::error_code unknown;
    if (!replacing.anything && fs::is_regular_file(path, unknown) && !holdsEarlierOutput(path, replacing))
        return fail(fmt::format("{} exists{}: give another name, or --force to replace it", printable(path.string()),
                                replacing.isEarlier ? " and is no earlier output of this kind" : ""));
    return DraftFile::create(path).map([](const DraftFile&) {});
}

Result<DraftFile> DraftFile::create(const fs::path& path, DraftOptions options) {
    os::surviveSizeLimit();
    DraftFile draft(path, options.durable);
    if (os::isStream(path)) {
        if (options.needsName) return cannotWrite(path, ESPIPE);
        draft.m_file = os::open(path, os::Open::Append);
        if (!draft.m_file) return cannotWrite(path);
        return draft;
    }

    std::error_code error, absent;
    draft.m_target = behindLinks(path, error);
    if (error) return cannotWrite(path, error.default_error_condition().value());
    const fs::file_status old = fs::status(draft.m_target, absent);
    const bool replaces = fs::exists(old);
    if (replaces && !fs::is_regular_file(old)) return cannotWrite(path, fs::is_directory(old) ? EISDIR : ENOTSUP);
    if (replaces && !os::mayWrite(draft.m_target)) return cannotWrite(path);

    const bool isPrivate = options.isPrivate || replaces;
    if (!options.needsName) draft.m_file = os::openNameless(draft.m_target.parent_path(), isPrivate);
    if (!draft.m_file) {
        const fs::path& name = draft.m_name.emplace(newDraftName(draft.m_target)).path();
        draft.m_file = os::open(name, isPrivate ? os::Open::NewPrivate : os::Open::New);
        if (!draft.m_file) return cannotWrite(path);
    }
    if (replaces) os::passOnRights(draft.m_target, draft.descriptor(), !options.isPrivate);
    return draft;
}

std::string DraftFile::draftPath() const {
    if (m_name) return m_name->path().string();
    return m_target.empty() && os::isWindows ? m_path.string() : os::pathThrough(descriptor());
}

Status DraftFile::write(std::string_view bytes) const {
    return writeToDescriptor(descriptor(), printable(m_path.string()))(bytes);
}

Status DraftFile::commit() {
    if (m_target.empty()) return {};
    if (!os::settle(descriptor(), m_durable)) return cannotWrite(m_path);
    if (!m_name && !os::giveName(descriptor(), m_name.emplace(newDraftName(m_target)).path()))
        return cannotWrite(m_path);
    if (!os::moveOver(m_name->path(), m_target)) return cannotWrite(m_path);
    m_name.reset();
    return {};
}

Status saveFile(const fs::path& path, std::string_view content, DraftOptions options) {
    Result<DraftFile> draft = DraftFile::create(path, options);
    if (!draft) return fail(draft.error());
    return draft->write(content).and_then([&] { return draft->commit(); });
}

bool isDraftName(const fs::path& path) {
    return path.filename().string().starts_with(draftPrefix);
}

}  // namespace kt
