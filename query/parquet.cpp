#include "query/parquet.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <fmt/format.h>

#include "model/attribution/collectives.h"
#include "model/base/draft_file.h"
#include "model/base/files.h"
#include "model/base/os/paths.h"
#include "model/base/os/system.h"
#include "model/base/text.h"

namespace kt::query {
namespace {

namespace fs = std::filesystem;

/// What Hive, and after it Spark and DuckDB, call the partition of an unknown value.
constexpr std::string_view unknownRank = "rank=__HIVE_DEFAULT_PARTITION__";

std::string runPartition(std::string_view run) {
    std::string name = "run=";
    for (const char letter : run) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool plain = byte >= 0x80 || std::isalnum(byte) != 0 || letter == '.' || letter == '-' || letter == '_';
        name += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
    }
    return name;
}

std::set<std::string> rankPartitions(const Trace& trace) {
    std::set<std::string> names;
    for (std::uint32_t index = 0; index < trace.trackCount(); ++index) {
        const auto rank = rankOf(trace, trace.track(TrackId{index}).process);
        const bool fits = rank && std::in_range<std::int32_t>(*rank);
        names.insert(fits ? fmt::format("rank={}", *rank) : std::string(unknownRank));
    }
    return names;
}

std::vector<std::string> tablesFor(const ParquetOptions& options) {
    std::vector<std::string> names;
    for (const RelationSpec& spec : relationSpecs())
        if (spec.hasRanks && (options.table.empty() || options.table == spec.name)) names.emplace_back(spec.name);
    return names;
}

/// Leaves whatever else the user has put there.
void removePartition(const fs::path& folder) {
    if (!fs::is_directory(folder)) return;
    for (const fs::directory_entry& entry : std::vector<fs::directory_entry>(fs::directory_iterator(folder), {}))
        if (entry.path().extension() == ".parquet") fs::remove(entry.path());
    if (fs::is_empty(folder)) fs::remove(folder);
}

/// Moves the engine's partition for one rank, if it has any rows.
void movePartition(const fs::path& drafts, const std::string& rank, const fs::path& to) {
    fs::path from = drafts / rank;
    if (rank == unknownRank && !fs::exists(from)) from = drafts / "rank=NULL";  // As DuckDB 1.4 calls it.
    if (!fs::exists(from)) return;
    fs::create_directories(to.parent_path());
    if (!fs::exists(to)) return fs::rename(from, to);
    for (const fs::directory_entry& entry : std::vector<fs::directory_entry>(fs::directory_iterator(from), {}))
        fs::rename(entry.path(), to / entry.path().filename());
}

Status checkEvents(const Source& source) {
    return source.trace->eventCount() > 0 ? Status() : fail("this trace has no events for Parquet, at most totals");
}

Status writeParquetFile(const Source& source, const ParquetOptions& options, Progress& progress) {
    Result<DraftFile> draft = DraftFile::create(options.path, {.needsName = true});
    if (!draft) return fail(draft.error());
    const auto engine = Engine::start();
    if (!engine) return fail(engine.error());
    const std::string table = options.table.empty() ? "events" : options.table;
    // On Windows, DuckDB shares no file with us, so it makes another, which takes the draft's place.
    const fs::path own = os::fullPath(draft->draftPath());
    std::optional<TransientPath> other;
    if (os::isWindows) other.emplace(fs::path(own).concat("-engine"));
    return (*engine)
        ->run("parquet", source, {table, (other ? other->path() : own).string()}, {}, progress)
        .and_then([&] {
            return !other || os::moveOver(other->path(), own) ? Status()
                                                              : failWithErrno("cannot write " + options.path);
        })
        .and_then([&] { return checkOutput(options.path, {options.mayReplace}); })
        .and_then([&] { return draft->commit(); });
}

}  // namespace

bool isParquetFolder(const std::string& path) {
    return !path.empty() && !fs::path(path).has_filename();
}

bool isParquetPath(const std::string& path) {
    return isParquetFolder(path) || containsIgnoringCase(fs::path(path).extension().string(), ".parquet");
}

Status checkParquetOptions(const ParquetOptions& options) {
    if (!options.table.empty())
        if (const auto spec = findRelation(options.table); !spec) return fail(spec.error());
    if (!isParquetFolder(options.path)) {
        if (os::isStream(options.path)) return fail(fmt::format("{} is no file, and Parquet needs one", options.path));
        return checkOutput(options.path, {options.mayReplace});
    }
    if (tablesFor(options).empty())
        return fail(fmt::format("the table {} has no ranks, so it can only go into a .parquet file", options.table));
    return options.run.empty() ? fail("a folder of Parquet files needs the name of the run") : Status();
}

Status exportParquet(const Source& source, const ParquetOptions& options, Progress& progress) {
    if (Status usable = checkParquetOptions(options); !usable) return usable;
    if (isParquetFolder(options.path)) return ParquetFolder(options).add(source, progress);
    return checkEvents(source).and_then([&] { return writeParquetFile(source, options, progress); });
}

Status ParquetFolder::add(const Source& source, Progress& progress) try {
    if (Status usable = checkEvents(source); !usable) return usable;
    const fs::path top = os::fullPath(m_options.path);
    const std::vector<std::string> tables = tablesFor(m_options);
    const std::set<std::string> ranks = rankPartitions(*source.trace);
    const auto partition = [&](const std::string& table, const std::string& rank) {
        return top / table / runPartition(m_options.run) / rank;
    };
    for (const std::string& rank : ranks) {
        if (!m_ranks.insert(rank).second)
            return fail(
                fmt::format("an earlier file, which has been exported, also has {}; export them as different runs, or "
                            "merge them first",
                            rank == unknownRank ? "events without a rank" : rank));
        for (const std::string& table : tables)
            if (!m_options.mayReplace && fs::exists(partition(table, rank)))
                return fail(fmt::format("{} exists; give the run another name, or add --force to replace it",
                                        partition(table, rank).string()));
    }

    if (!m_engine) {
        auto engine = Engine::start();
        if (!engine) return fail(engine.error());
        m_engine = std::move(*engine);
    }
    fs::create_directories(top);
    const Result<fs::path> made = makeUniqueFolder(top / ".kerneltrail-");
    if (!made) return fail(made.error());
    const TransientPath drafts(*made);
    for (const std::string& table : tables) {
        const Status written =
            m_engine->run("partitions", source, {table, (drafts.path() / table).string()}, {}, progress);
        if (written) continue;
        m_engine.reset();  // It must not write on while its folder is removed.
        return written;
    }
    for (const std::string& table : tables) {
        for (const std::string& rank : ranks) {
            if (m_options.mayReplace) removePartition(partition(table, rank));
            movePartition(drafts.path() / table, rank, partition(table, rank));
        }
    }
    return {};
} catch (const fs::filesystem_error& error) {
    return fail(fmt::format("cannot write {}: {}", error.path1().string(), error.code().message()));
}

}  // namespace kt::query
