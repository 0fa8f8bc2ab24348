#include <fmt/format.h>

#include "model/base/files.h"
#include "model/base/os/paths.h"
#include "model/import/binary/archive.h"
#include "model/pack/pack.h"
#include "model/trace/trace_builder.h"

namespace kt {

Result<Session> unpack(const std::filesystem::path& pack, const std::filesystem::path& runsFolder, Progress& progress) {
    namespace fs = std::filesystem;
    const auto refuse = [&](std::string_view why) { return fail(fmt::format("{}: {}", pack.string(), why)); };
    const auto input = Input::open(pack.string());
    if (!input) return fail(input.error());
    if (!isArchive((*input)->peek(512))) return refuse("this is no KernelTrail pack");

    // Beside the runs, so that they need only be renamed.
    const Result<fs::path> made = makeUniqueFolder(fs::path(runsFolder).concat("-unpacking-"));
    if (!made) return fail(made.error());
    const TransientPath scratch(*made);
    TraceBuilder unused;
    const Result<Unpacked> unpacked = unpackArchive(**input, *made, {pack.string(), {}, unused, progress});
    if (!unpacked) return fail(unpacked.error());
    if (!unpacked->damage.empty()) return refuse(unpacked->damage + "; have it sent again");
    Result<Session> session = loadPackedSession(*made);
    if (!session) return refuse(session.error().message);

    std::error_code error;
    for (std::size_t run = 0; run < session->runs.size(); ++run)
        if (!fs::is_regular_file(session->runs[run].files.front(), error))
            return refuse(fmt::format("it lacks {}", packedRunName(run)));
    fs::create_directories(runsFolder, error);
    for (SessionRun& run : session->runs) {
        const fs::path from = run.files.front(), to = runsFolder / from.filename();
        if (!fs::exists(to, error)) fs::rename(from, to, error);
        if (error) return fail(fmt::format("cannot write {}: {}", to.string(), error.message()));
        run.files.front() = os::portableText(to);
    }
    return session;
}

}  // namespace kt
