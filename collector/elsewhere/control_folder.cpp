// Without abstract sockets, commands are files in a folder that only the user can enter. A caller publishes NAME.ask,
// and waits for NAME.answer.

#include <charconv>
#include <deque>
#include <random>
#include <thread>

#include <fmt/format.h>

#include "collector/recorder/control.h"
#include "model/base/files.h"
#include "model/base/os/processes.h"

namespace kt::recorder {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folderPrefix = ".kerneltrail-control-";

/// Windows and macOS give each user one.
fs::path temporaryFolder() {
    std::error_code ignored;
    return fs::temp_directory_path(ignored);
}

std::optional<std::string> takeFile(const fs::path& path) {
    std::optional<std::string> text = readWholeFile(path);
    std::error_code ignored;
    return text && fs::remove(path, ignored) ? text : std::nullopt;
}

class FolderListener final : public ControlListener {
public:
    std::optional<std::string> takeCommand() override {
        std::error_code none;
        for (const fs::path& path : fs::directory_iterator(m_folder.path(), none)) {
            if (path.extension() != ".ask") continue;
            std::optional<std::string> command = takeFile(path);
            if (command) m_answers.push_back(fs::path(path).replace_extension(".answer"));
            return command;
        }
        return std::nullopt;
    }

    void answer(std::string_view reply) override {
        if (m_answers.empty()) return;
        static_cast<void>(publishFile(m_answers.front(), reply));  // The caller says that no answer came.
        m_answers.pop_front();
    }

private:
    TransientPath m_folder{makeUniqueFolder(temporaryFolder() / fmt::format("{}{}-", folderPrefix, os::ownProcess()))
                               .value_or(fs::path())};
    std::deque<fs::path> m_answers;
};

}  // namespace

std::unique_ptr<ControlListener> ControlListener::open() {
    return std::make_unique<FolderListener>();
}

std::map<std::uint32_t, std::string> runningRecorders() {
    std::map<std::uint32_t, std::string> recorders;
    std::error_code ignored;
    for (const fs::path& path : fs::directory_iterator(temporaryFolder(), ignored)) {
        const std::string name = path.filename().string();
        if (!name.starts_with(folderPrefix)) continue;
        os::ProcessId process = 0;
        std::from_chars(name.data() + folderPrefix.size(), name.data() + name.size(), process);
        if (process > 0 && os::isRunning(process))
            recorders[process] = path.string();
        else
            fs::remove_all(path, ignored);  // Its recorder was killed.
    }
    return recorders;
}

std::optional<std::string> askRecorder(const std::string& address, std::string_view command, int timeoutSeconds) {
    const fs::path name = fs::path(address) / fmt::format("{}-{:08x}", os::ownProcess(), std::random_device()());
    if (!publishFile(fs::path(name).concat(".ask"), command)) return std::nullopt;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(timeoutSeconds);
    for (std::error_code ignored; fs::exists(address, ignored) && std::chrono::steady_clock::now() < deadline;) {
        if (auto reply = takeFile(fs::path(name).concat(".answer"))) return reply;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    errno = ETIMEDOUT;
    return std::nullopt;
}

}  // namespace kt::recorder
