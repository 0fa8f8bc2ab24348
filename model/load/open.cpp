#include "model/load/open.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "model/base/os/memory.h"
#include "model/base/out_of_memory.h"
#include "model/import/binary/archive.h"
#include "model/import/binary/pickle.h"
#include "model/import/binary/snapshot_import.h"
#include "model/import/binary/xplane_import.h"
#include "model/import/common/byte_source.h"
#include "model/import/common/repair_log.h"
#include "model/import/json/chrome_import.h"
#include "model/import/json/profiles/profiles.h"
#include "model/import/sqlite/sqlite_import.h"
#include "model/import/text/text_import.h"
#include "model/load/archive_import.h"
#include "model/load/listing.h"
#include "model/load/lost_ranks.h"
#include "model/load/merge.h"
#include "model/load/merge_limit.h"
#include "model/load/plausibility.h"
#include "model/load/strict.h"
#include "model/load/vendor_reports.h"
#include "model/schema/forwarding_sink.h"
#include "model/schema/notices.h"
#include "model/store/ktrace_reader.h"
#include "model/store/paged_reader.h"
#include "model/trace/replay.h"
#include "model/trace/trace_builder.h"

namespace kt {
namespace {

constexpr std::size_t headBytes = 4096;

/// Stands between an importer and the real sink. It holds the `Ending` back until it is known whether the input was
/// whole, and remembers the first repair.
class WatchingSink final : public ForwardingSink {
public:
    WatchingSink(EventSink& sink, std::string fileName) : ForwardingSink(sink), m_fileName(std::move(fileName)) {}

    void add(const Record& record) override {
        if (const auto* ending = std::get_if<Ending>(&record)) {
            release(true);
            m_ending = *ending;
            return;
        }
        if (std::holds_alternative<Run>(record)) release(true);
        // A notice about another file was stored with the trace, and is no repair of this one.
        const auto* notice = std::get_if<Notice>(&record);
        if (notice != nullptr && notice->severity == Severity::Warning && notice->file == m_fileName && !m_firstRepair)
            m_firstRepair = notice->message;
        ForwardingSink::add(record);
    }

    void release(bool inputWasWhole) {
        if (!m_ending) return;
        m_ending->complete = m_ending->complete && inputWasWhole;
        ForwardingSink::add(*m_ending);
        m_ending.reset();
    }
    const std::optional<std::string>& firstRepair() const { return m_firstRepair; }

private:
    std::string m_fileName;
    std::optional<Ending> m_ending;
    std::optional<std::string> m_firstRepair;
};

/// Why a file holds no trace, for the kinds that are often taken for one.
std::string_view whyNoTrace(std::string_view head) {
    if (head.empty()) return "is empty";
    if (head.starts_with("version https://git-lfs."))
        return "is a Git LFS pointer, not the file itself; run 'git lfs pull' in its repository";
    if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
    if (head.starts_with('<') && head.find("<session") != std::string_view::npos) {
        return "is a Visual Profiler session that holds only settings and no timeline; open the database that "
               "'nvprof -o' wrote, or record the program again";
    }
    if (head.starts_with("<!DOCTYPE html") || head.starts_with("<!doctype html"))
        return "is a web page; download the raw file instead";
    if (head.starts_with("\xfd\x37zXZ") || (head.starts_with("BZh") && head.find("1AY&SY") == 4))
        return "is compressed with xz or bzip2; decompress it first, or use gzip or zstd";
    if (head.starts_with("PAR1\x15"))
        return "is a Parquet file; open the trace that it came from, or query it in DuckDB";
    if (isOldPickle(head))
        return "is a pickle of protocol 0 or 1; if it is a memory snapshot, save it with pickle.dump(snapshot, file, "
               "4)";
    if (head.starts_with("\x7f\x45LF")) return "is a program; 'kerneltrail record -- PROGRAM' makes a trace of it";
    return {};
}

Status dispatch(ByteSource& source, const std::string& plainPath, ImportContext& context) {
    const std::string head(source.peek(headBytes));
    if (!head.empty() && isKtrace(head)) return readKtrace(source, context);
    if (isSqlite(head)) return importSqlite(source, plainPath, context);
    if (isXplane(head)) return importXplane(source, context);
    if (isPickle(head)) return importMemorySnapshot(source, context);
    if (isVendorReport(head)) return importVendorReport(source, plainPath, context);
    if (head.starts_with('{') && head.substr(0, 64).find("\"kerneltrail_session\"") != std::string::npos)
        return fail(
            fmt::format("{} is a session, which holds no trace itself; open it in kerneltrail-gui, or run it with "
                        "'kerneltrail record --session'",
                        context.fileName));
    if (isJsonProfile(source)) return importJsonProfile(source, context);
    if (isChromeJson(head) && !isJsonTable(source)) return importChromeJson(source, context);
    if (const std::string_view why = whyNoTrace(head); !why.empty())
        return fail(fmt::format("{} {}", context.fileName, why));
    return importText(source, context);
}

std::string nameOfInput(const std::string& path) {
    return path == "-" ? "standard input" : path;
}

/// `part` is what to read of an archive.
Status readInput(Input& input, const std::string& name, const std::string& part, const ImportOptions& options,
                 EventSink& sink, Progress& progress) {
    WatchingSink watcher(sink, name);
    ImportContext context{name, options, watcher, progress};

    Status status = isArchive(input.peek(headBytes)) ? importArchive(input, part, context)
                                                     : dispatch(input, input.plainPath(), context);
    // A checksum comes last, where an importer may not have looked.
    if (status && input.plainPath().empty()) {
        for (std::vector<char> rest(headBytes); input.read(rest) > 0;) {
            if (progress.isCancelled()) return cancelled();
        }
    }
    if (!status && status.error().cancelled) return status;
    const Damage damage = input.damage();
    const bool whole = damage.cause.empty();
    if (damage.fatal) return fail(fmt::format("{}: {}", name, damage.cause));
    if (!status) return whole ? status : fail(fmt::format("{} ({})", status.error().message, damage.cause));
    if (!whole) addNotice(context, "input-damaged", {{"cause", damage.cause}});
    watcher.release(whole);
    return options.strict && watcher.firstRepair() ? refuseStrictly(*watcher.firstRepair()) : Status();
}

/// Each file is checked by itself, before its clock is aligned with those of others.
Result<TracePtr> readChecked(const std::string& path, const ImportOptions& options, Progress& progress) {
    const ArchivePath place = splitAtArchive(path);
    const auto input = Input::open(place.file);
    if (!input) return fail(input.error());
    const std::string name = nameOfInput(place.file);
    const std::string head((*input)->peek(headBytes));
    TraceBuilder builder;
    if (Status status = readInput(**input, name, place.part, options, builder, progress); !status)
        return fail(status.error());
    TracePtr trace = builder.snapshot();
    // An archive's members came through here. A run of a .ktrace names another file only if it was imported.
    const auto isOwn = [&](const RunRecord& record) { return record.run.file == name; };
    if (isArchive(head) || (isKtrace(head) && std::ranges::all_of(trace->runs(), isOwn))) return trace;
    Progress checking(progress, 1, 1);
    return madePlausible(std::move(trace), name, options.strict, checking);
}

struct Parts {
    std::vector<TracePtr> traces;
    std::vector<std::string> files;  ///< One for each trace.
    std::vector<Notice> skipped;
};

/// A file that cannot be read is an error if it is among the `named` ones, and is skipped otherwise.
Status readParts(std::span<const std::string> files, std::span<const std::string> named, const ImportOptions& options,
                 Progress& progress, Parts& parts) {
    if (Status fits = checkMergeFits(files, os::usableMemoryBytes(), progress); !fits) return fits;
    const double share = 1 / static_cast<double>(std::max<std::size_t>(files.size(), 1));
    double done = 0;
    for (const std::string& file : files) {
        Progress stage(progress, done, done + share);
        done += share;
        Result<TracePtr> trace = readChecked(file, options, stage);
        if (trace) {
            parts.traces.push_back(std::move(*trace));
            parts.files.push_back(file);
        } else if (std::ranges::find(named, file) == named.end() && !options.strict && !trace.error().cancelled) {
            parts.skipped.push_back(makeNotice("file-skipped", {{"file", file}, {"cause", trace.error().message}}));
        } else {
            return fail(trace.error());
        }
    }
    return {};
}

void addMissingRun(const std::string& file, std::string description, EventSink& sink) {
    sink.add(Run{.format = "unreadable", .file = file});
    sink.add(Ending{.complete = false, .description = std::move(description)});
}

Notice emptyRankNotice(const std::string& file) {
    return makeNotice("rank-empty", {{"file", file}});
}

void addOmissions(const Parts& parts, std::span<const std::string> unreadFolders, EventSink& sink) {
    std::vector<std::string> skipped;
    for (const Notice& notice : parts.skipped) {
        sink.add(notice);
        skipped.push_back(notice.file);
    }
    for (const std::string& file : findLostTraces(skipped, parts.files)) addMissingRun(file, "could not be read", sink);
    if (unreadFolders.empty()) return;
    const std::size_t more = unreadFolders.size() - 1;
    sink.add(makeNotice("folder-not-read", {{"folder", unreadFolders.front()}, {"more", unlessZero(more)}}));
}

bool isOneFile(const Listing& listing) {
    return listing.files.size() == 1 && listing.unreadFolders.empty();
}

Status readMerged(std::span<const std::string> paths, Listing listing, const ImportOptions& options, EventSink& sink,
                  Progress& progress) {
    if (listing.files.empty())
        return fail(paths.empty() ? "no file was given" : fmt::format("{} holds no files", paths.front()));

    constexpr double readingShare = 0.8;
    Parts parts;
    Progress reading(progress, 0, readingShare);
    if (Status status = readParts(listing.files, paths, options, reading, parts); !status) return status;
    // A job's log beside a folder for each node.
    for (int depth = 0; depth < maxFolderDepth && parts.traces.empty(); ++depth) {
        listing = listFiles(listing.unreadFolders);
        if (Status status = readParts(listing.files, paths, options, reading, parts); !status) return status;
    }
    if (parts.traces.empty())
        return fail(fmt::format("no file in {} is a trace; {}", paths.front(), parts.skipped.front().message));

    const std::vector<std::string> emptyRanks = findEmptyRanks(parts.traces, parts.files);
    if (options.strict && !emptyRanks.empty()) return refuseStrictly(emptyRankNotice(emptyRanks.front()).message);

    Progress merging(progress, readingShare, 1);
    Status merged = mergeTraces(std::move(parts.traces), sink, merging, parts.files);
    for (const std::string& file : emptyRanks) {
        sink.add(emptyRankNotice(file));
        addMissingRun(file, "holds nothing", sink);
    }
    addOmissions(parts, listing.unreadFolders, sink);
    return merged;
}

/// Null where the input is to be read from start to end, which alone checks all of it.
TracePtr openPaged(const std::string& file, const ImportOptions& options, Progress& progress) {
    if (options.strict) return nullptr;
    if (std::error_code ignored; file == "-" || !std::filesystem::is_regular_file(file, ignored)) return nullptr;
    return openPagedKtrace(file, options.use == EventUse::All ? Paging::whenTooLarge() : Paging::whenWorthwhile(),
                           progress);
}

std::string readingOf(std::span<const std::string> paths) {
    if (paths.size() != 1) return fmt::format("read {} files as one trace", paths.size());
    return "read " + nameOfInput(paths.front());
}

}  // namespace

bool isText(ByteSource& source) {
    if (isJsonProfile(source)) return false;
    const std::string head(source.peek(headBytes));
    if (isArchive(head) || isXplane(head) || isPickle(head)) return false;
    return whyNoTrace(head).empty() && !isKtrace(head) && !isSqlite(head) && !isVendorReport(head) &&
           (!isChromeJson(head) || isJsonTable(source));
}

Status readSource(ByteSource& source, ImportContext& context) {
    return dispatch(source, {}, context);
}

std::vector<std::string> filesOf(std::span<const std::string> paths) {
    return listFiles(paths).files;
}

Status readFiles(std::span<const std::string> paths, const ImportOptions& options, EventSink& sink,
                 Progress& progress) {
    return withinMemory(readingOf(paths), [&] {
        Listing listing = listFiles(paths);
        if (!isOneFile(listing)) return readMerged(paths, std::move(listing), options, sink, progress);
        constexpr double readingShare = 0.9;
        Progress reading(progress, 0, readingShare), copying(progress, readingShare, 1);
        return readChecked(listing.files.front(), options, reading).and_then([&](const TracePtr& trace) {
            return replay(*trace, sink, TimeSpan::all(), copying);
        });
    });
}

Result<TracePtr> openTrace(std::span<const std::string> paths, const ImportOptions& options, Progress& progress) {
    return withinMemory(readingOf(paths), [&]() -> Result<TracePtr> {
        Listing listing = listFiles(paths);
        if (isOneFile(listing)) {
            if (TracePtr paged = openPaged(listing.files.front(), options, progress)) return paged;
            return readChecked(listing.files.front(), options, progress);
        }
        TraceBuilder builder;
        return readMerged(paths, std::move(listing), options, builder, progress).map([&] {
            return builder.snapshot();
        });
    });
}

}  // namespace kt
