#include "collector/recorder/status_stream.h"

#include <filesystem>
#include <optional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "model/base/byte_output.h"
#include "model/base/message.h"
#include "model/base/os/descriptors.h"
#include "model/base/os/paths.h"
#include "model/base/text.h"

namespace kt::recorder {
namespace {

struct {
    int descriptor = -1;
    std::string output;
    std::optional<bool> recording;
} statusStream;

/// A reader that has gone takes nothing, and must not cost us a SIGPIPE.
bool statusStreamTakes(int timeoutMs) {
    return statusStream.descriptor >= 0 && os::takesBytes(statusStream.descriptor, timeoutMs);
}

/// With stray bytes as all our JSON has them.
nlohmann::ordered_json jsonText(std::string_view text) {
    std::string quoted;
    appendJsonString(quoted, text);
    return nlohmann::ordered_json::parse(quoted);
}

}  // namespace

Status openStatusStream(int descriptor) {
    if (descriptor <= os::standardError)
        return fail("--status-fd needs a descriptor of its own, 3 or higher, as in --status-fd 3 3>status.jsonl");
    const std::optional<int> adopted = os::adoptForWriting(descriptor);
    if (!adopted)
        return fail(fmt::format("--status-fd {0} is not open for writing; add {0}>FILE to the command", descriptor));
    statusStream.descriptor = *adopted;
    return {};
}

void reportStatus(const nlohmann::ordered_json& event) {
    if (!statusStreamTakes(-1)) return;
    const std::string line = event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    // The trace matters more, so a failure here changes nothing.
    static_cast<void>(writeToDescriptor(statusStream.descriptor, "the status")(line));
}

void reportStart() {
    reportStatus({{"event", "started"}});
}

void reportOutput(const std::string& path) {
    if (std::exchange(statusStream.output, path) == path) return;
    reportStatus({{"event", "output"}, {"path", jsonText(os::portableText(os::normalPath(path)))}});
}

void reportState(bool recording) {
    if (statusStream.recording == recording || !statusStreamTakes(0)) return;
    statusStream.recording = recording;
    reportStatus({{"event", recording ? "recording" : "paused"}});
}

void reportError(std::string_view message) {
    reportStatus({{"event", "error"}, {"message", printableMessage(message)}});
}

void reportEnding(const Ending& ending) {
    using Json = nlohmann::ordered_json;
    reportStatus({{"event", "ended"},
                  {"exit_code", ending.exitCode ? Json(*ending.exitCode) : Json()},
                  {"signal", ending.signal ? Json(*ending.signal) : Json()},
                  {"ending", ending.description},
                  {"complete", ending.complete}});
}

}  // namespace kt::recorder
