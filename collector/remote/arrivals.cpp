#include "collector/remote/arrivals.h"

#include <algorithm>

#include <fmt/format.h>

#include "collector/recorder/messages.h"
#include "collector/recorder/status_stream.h"
#include "model/base/os/paths.h"
#include "model/base/text.h"

namespace kt::remote {
namespace {

namespace fs = std::filesystem;

bool isFileName(const std::string& name) {
    return name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
}

}  // namespace

Result<recorder::OutputFile> Arrivals::claimTrace(const Message& message) const {
    const std::string freeStem = os::plainFileName(message.field(2));
    const std::string earlierName = os::plainFileName(message.field(3));
    const fs::path wanted =
        m_options.folder / (earlierName.empty() ? os::plainFileName(message.field(0)) : earlierName);
    if (wanted.extension() != ".ktrace")
        return fail("the agent sent a file that is no trace: " + printable(wanted.filename().string()));

    // --force is for the name that the user gave, and for the part that had arrived.
    const bool isFixed = freeStem.empty() || !earlierName.empty();
    std::error_code ignored;
    if (isFixed && (m_options.force || !m_options.avoidsClashes || !fs::exists(wanted, ignored)))
        return recorder::OutputFile::claim(wanted.string(), {m_options.force});
    auto free = recorder::OutputFile::claimFree(m_options.folder / (isFixed ? wanted.stem().string() : freeStem));
    if (free && isFixed)
        recorder::printMessage(fmt::format("{} exists, so this trace goes to {}", wanted.string(), free->path()));
    return free;
}

Result<fs::path> Arrivals::chooseTrace(const Message& message) {
    auto known = m_traces.find(message.field(0));
    if (known == m_traces.end()) {
        Result<recorder::OutputFile> claimed = claimTrace(message);
        if (!claimed) return fail(claimed.error());
        recorder::reportOutput(claimed->path());
        known = m_traces.emplace(message.field(0), std::move(*claimed)).first;
    }
    recorder::OutputFile& file = known->second;
    if (!message.field(1).empty()) file.begin();
    m_append = [&file](std::string_view bytes) -> Status {
        if (file.wasOverwritten()) return fail("another program has written over " + file.path());
        return writeToDescriptor(file.descriptor(), file.path())(bytes).map([&] { file.wasOverwritten(); });
    };
    return file.path();
}

/// The other machine cannot choose which of the user's files is written.
Result<fs::path> Arrivals::chooseLog(const Message& message) {
    const std::string name = os::plainFileName(message.field(0));
    fs::path path = m_options.log.mayGive(name) ? m_options.log.folder / name
                                                : m_options.folder / (name.ends_with(".log") ? name : name + ".log");
    if (!message.field(1).empty() || !m_logs.contains(path)) {
        m_logs.erase(path);
        Result<DraftFile> draft = checkOutput(path, {m_options.force, recorder::isEarlierLog}).and_then([&] {
            return DraftFile::create(path);
        });
        if (!draft) return fail(draft.error());
        m_logs.emplace(path, std::move(*draft));
    }
    m_append = [&draft = m_logs.at(path)](std::string_view bytes) { return draft.write(bytes); };
    return path;
}

Result<fs::path> Arrivals::choose(const Message& message) {
    m_append = nullptr;
    if (!std::ranges::all_of(message.fields, isFileName))
        return fail("the agent sent a path in place of a name: " + printable(message.field(0)));
    return message.kind == Kind::Trace ? chooseTrace(message) : chooseLog(message);
}

Status Arrivals::append(std::string_view bytes) const {
    return m_append ? m_append(bytes) : fail("the agent sent data for no file");
}

Status Arrivals::finish() {
    for (auto& [name, file] : m_traces) {
        if (file.wasOverwritten()) return fail("another program has written over " + file.path());
        const Result<std::string> event = file.recover();
        if (!event) return fail(event.error());
        if (event->empty()) continue;
        recorder::printMessage(*event);
        recorder::reportOutput(file.path());
    }
    for (auto& [path, draft] : m_logs)
        if (Status saved = draft.commit(); !saved) return saved;
    return {};
}

std::string Arrivals::withLocalPaths(std::string text, const std::string& remoteFolder) const {
    const std::string remote = remoteFolder + "/";
    for (auto at = text.find(remote); at != std::string::npos; at = text.find(remote, at)) {
        const std::string_view rest = std::string_view(text).substr(at + remote.size());
        const auto named =
            std::ranges::find_if(m_traces, [&](const auto& trace) { return rest.starts_with(trace.first); });
        const bool isKnown = named != m_traces.end();
        const std::string local =
            os::portableText(os::normalPath(isKnown ? fs::path(named->second.path()) : m_options.folder / ""));
        text.replace(at, remote.size() + (isKnown ? named->first.size() : 0), local);
        at += local.size();
    }
    return text;
}

}  // namespace kt::remote
