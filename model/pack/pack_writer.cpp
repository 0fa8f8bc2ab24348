#include <fstream>
#include <memory>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "model/base/draft_file.h"
#include "model/base/files.h"
#include "model/export/export.h"
#include "model/load/archive_import.h"
#include "model/load/open.h"
#include "model/pack/pack.h"
#include "model/pack/row_keys.h"

namespace kt {
namespace {

/// Members are stored as they are, since traces are compressed already.
class ZipWriter {
public:
    ZipWriter(int descriptor, std::string name) : m_name(std::move(name)) {
        archive_write_set_format_zip(m_zip.get());
        archive_write_zip_set_compression_store(m_zip.get());
        archive_write_set_bytes_in_last_block(m_zip.get(), 1);
        archive_write_open_fd(m_zip.get(), descriptor);
    }

    Status addText(std::string_view member, std::string_view text) {
        return begin(member, text.size()).and_then([&] { return write(text); });
    }

    Status addFile(std::string_view member, const std::filesystem::path& path, const Progress& progress) {
        std::ifstream file(path, std::ios::binary);
        std::error_code ignored;
        Status status = begin(member, std::filesystem::file_size(path, ignored));
        for (std::vector<char> buffer(std::size_t{1} << 20U); status && file;) {
            if (progress.isCancelled()) return cancelled();
            status =
                write({buffer.data(), static_cast<std::size_t>(file.read(buffer.data(), std::ssize(buffer)).gcount())});
        }
        return !status || file.eof() ? status : failWithErrno("cannot read " + path.string());
    }

    Status close() { return check(archive_write_close(m_zip.get()) == ARCHIVE_OK); }

private:
    Status begin(std::string_view member, std::uint64_t size) {
        const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                                  archive_entry_free);
        archive_entry_set_pathname(entry.get(), std::string(member).c_str());
        archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
        archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
        return check(archive_write_header(m_zip.get(), entry.get()) == ARCHIVE_OK);
    }

    Status write(std::string_view bytes) {
        return check(archive_write_data(m_zip.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    }

    Status check(bool done) const {
        if (done) return {};
        return fail(
            fmt::format("cannot write {}: {}", m_name, std::generic_category().message(archive_errno(m_zip.get()))));
    }

    std::string m_name;
    std::unique_ptr<archive, decltype(&archive_write_free)> m_zip{archive_write_new(), archive_write_free};
};

/// Gives the row choices that hold for the copy.
Result<RowChoices> copyRun(const SessionRun& run, const std::string& copy, Progress& progress) {
    Progress reading(progress, 0, 0.3), writing(progress, 0.3, 0.9), checking(progress, 0.9, 1);
    // A trace that stays in its file takes little memory, but its ids need not be those that the window has.
    const EventUse use = run.rows == RowChoices{} ? EventUse::TotalsOrPart : EventUse::All;
    const Result<TracePtr> trace = openTrace(run.files, {.table = run.table, .use = use}, reading);
    if (!trace) return fail(trace.error());
    if (const Status written = exportTrace(**trace, copy, writing); !written) return fail(written.error());
    if (run.rows == RowChoices{}) return run.rows;
    return openTrace({&copy, 1}, {}, checking).map([&](const TracePtr& written) {
        return translateRows(run.rows, **trace, *written);
    });
}

}  // namespace

Status writePack(const Session& session, const std::filesystem::path& path, Progress& progress) {
    if (session.runs.empty()) return fail("there is no run to pack");
    for (const SessionRun& run : session.runs)
        for (const std::string& file : filesOf(run.files))
            if (std::error_code ignored; std::filesystem::equivalent(splitAtArchive(file).file, path, ignored))
                return fail(fmt::format("{} is one of the files to pack; give the pack another name", path.string()));
    Result<DraftFile> draft = DraftFile::create(path);
    if (!draft) return fail(draft.error());
    const Result<TemporaryFolder> scratch = TemporaryFolder::create();
    if (!scratch) return fail(scratch.error());

    // The session goes before the traces, so that a pack that is cut off still says what it held.
    Session packed = packedSession(session);
    const auto copyOf = [&](std::size_t run) { return scratch->file(fmt::format("{}.ktrace", run)); };
    const auto count = static_cast<double>(packed.runs.size());
    for (std::size_t run = 0; run < packed.runs.size(); ++run) {
        Progress stage(progress, static_cast<double>(run) / count, static_cast<double>(run + 1) / count);
        Result<RowChoices> rows = copyRun(session.runs[run], copyOf(run), stage);
        if (!rows) return fail(rows.error());
        packed.runs[run].rows = std::move(*rows);
    }

    ZipWriter zip(draft->descriptor(), path.string());
    Status status = zip.addText(packMarkName, fmt::format("{}\n", packVersion));
    if (status) status = zip.addText(packSessionName, sessionText(packed));
    for (std::size_t run = 0; status && run < packed.runs.size(); ++run)
        status = zip.addFile(packedRunName(run), copyOf(run), progress);
    return status.and_then([&] { return zip.close(); }).and_then([&] { return draft->commit(); });
}

}  // namespace kt
