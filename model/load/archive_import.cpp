#include "model/load/archive_import.h"

#include <filesystem>

#include <fmt/format.h>

#include "model/base/files.h"
#include "model/base/os/paths.h"
#include "model/base/os/system.h"
#include "model/import/binary/archive.h"
#include "model/import/common/repair_log.h"
#include "model/load/open.h"
#include "model/load/pack_import.h"
#include "model/schema/forwarding_sink.h"

namespace kt {
namespace {

/// Puts the archive's name where records have the temporary folder's, and ends each run as the archive did.
class MemberSink final : public ForwardingSink {
public:
    MemberSink(EventSink& sink, std::string folder, std::string archive)
        : ForwardingSink(sink), m_folder(std::move(folder)), m_archive(std::move(archive)) {}

    void markIncomplete() { m_whole = false; }

    void rename(std::string& text) const {
        for (std::size_t at = 0; (at = text.find(m_folder, at)) != std::string::npos; at += m_archive.size())
            text.replace(at, m_folder.size(), m_archive);
    }
    tl::unexpected<Error> renamed(Error error) const {
        rename(error.message);
        return fail(std::move(error));
    }

    void add(const Record& given) override {
        Record record = given;
        if (auto* run = std::get_if<Run>(&record)) rename(run->file);
        if (auto* ending = std::get_if<Ending>(&record)) ending->complete = ending->complete && m_whole;
        if (auto* notice = std::get_if<Notice>(&record)) {
            rename(notice->message);
            rename(notice->file);
            for (auto& [name, text] : notice->fields) rename(text);
        }
        ForwardingSink::add(record);
    }

private:
    std::string m_folder;
    std::string m_archive;
    bool m_whole = true;
};

/// An archive often has the whole path to the folder that it was made of.
std::string innermostCommonFolder(std::filesystem::path folder) {
    for (std::error_code error;;) {
        std::filesystem::directory_iterator entry(folder, error);
        if (entry == end(entry) || !entry->is_directory(error)) return os::portableText(folder);
        std::filesystem::path only = entry->path();
        if (entry.increment(error) != end(entry)) return os::portableText(folder);
        folder = std::move(only);
    }
}

}  // namespace

ArchivePath splitAtArchive(const std::string& path) {
    std::error_code error;
    if (std::filesystem::exists(path, error)) return {path, {}};
    for (std::size_t slash = 0; (slash = path.find_first_of(os::folderSeparators, slash + 1)) != std::string::npos;) {
        const std::string file = path.substr(0, slash);
        if (!std::filesystem::is_regular_file(file, error)) continue;
        const auto input = Input::open(file);
        const std::filesystem::path part = path.substr(slash + 1);
        if (input && isArchive((*input)->peek(archiveHeadBytes)) && !part.has_root_name() &&
            std::ranges::count(part, std::filesystem::path("..")) == 0)
            return {file, path.substr(slash + 1)};
    }
    return {path, {}};
}

Status importArchive(Input& input, const std::string& part, ImportContext& context) {
    const auto folder = TemporaryFolder::create();
    if (!folder) return fail(folder.error());
    MemberSink sink(context.sink, os::portableText(folder->path()), context.fileName);
    constexpr double unpackingShare = 0.4;
    Progress unpacking(context.progress, 0, unpackingShare), reading(context.progress, unpackingShare, 1);
    const auto unpacked = unpackArchive(input, folder->path(), {context.fileName, context.options, sink, unpacking});
    if (!unpacked) return sink.renamed(unpacked.error());
    if (const Damage damage = input.damage(); damage.fatal) return fail(damage.cause);

    for (const std::string& cause : unpacked->leftOut)
        sink.add(makeNotice("file-skipped", {{"file", context.fileName}, {"cause", cause}}));
    if (!unpacked->damage.empty()) {
        addNotice(context, "input-damaged", {{"cause", unpacked->damage}});
        sink.markIncomplete();
    }
    const std::filesystem::path top =
        part.empty() ? folder->path() : folder->path() / std::filesystem::path(part).relative_path();
    const std::vector paths{innermostCommonFolder(top)};
    Status status = part.empty() && holdsPack(top)
                        ? readPackedRun(top, {context.fileName, context.options, sink, reading})
                        : readFiles(paths, context.options, sink, reading);
    if (status) return status;
    const std::string hint =
        unpacked->damage.empty() && !unpacked->leftOut.empty() ? unpacked->leftOut.front() : unpacked->damage;
    if (!hint.empty()) status.error().message += fmt::format(" ({})", hint);
    return sink.renamed(status.error());
}

}  // namespace kt
