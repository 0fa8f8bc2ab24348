#include "model/load/pack_import.h"

#include "model/load/open.h"
#include "model/schema/notices.h"

namespace kt {

Status readPackedRun(const std::filesystem::path& folder, const ImportContext& context) {
    const std::string& pack = context.fileName;
    const Result<Session> session = loadPackedSession(folder);
    if (!session) return fail(fmt::format("{}: {}", pack, session.error().message));
    const std::size_t shown = *session->shownRun;
    Status status = readFiles(session->runs[shown].files, context.options, context.sink, context.progress);
    if (status && session->runs.size() > 1) {
        context.sink.add(makeNotice("pack-other-runs", {{"file", pack},
                                                        {"runs", std::to_string(session->runs.size())},
                                                        {"shown", std::to_string(shown + 1)},
                                                        {"other", packedRunName(shown == 0 ? 1 : 0)}}));
    }
    return status;
}

}  // namespace kt
