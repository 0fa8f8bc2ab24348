#include "collector/agent/answers.h"

#include <utility>

#include <fmt/format.h>

#include "collector/recorder/control.h"
#include "model/base/draft_file.h"

namespace kt::remote {

namespace fs = std::filesystem;

PendingAnswer::PendingAnswer(RunFolder run, int number)
    : m_run(std::move(run)), m_number(number), m_deadline(std::chrono::steady_clock::now() + std::chrono::seconds(50)) {
    std::error_code none;
    for (const fs::directory_entry& task : fs::directory_iterator(m_run.tasks(), none))
        if (!isDraftName(task)) m_tasks.insert(task.path().filename());
}

std::optional<std::string> PendingAnswer::poll() const {
    std::set<std::string> replies;
    std::set<std::string> refusals;
    for (const std::string& task : m_tasks) {
        const bool running = fs::exists(m_run.tasks() / task) && !fs::exists(m_run.status());
        if (const auto answer = readWholeFile(m_run.answer(m_number, task)); answer && !answer->empty()) {
            (answer->front() == recorder::replyDone ? replies : refusals).insert(answer->substr(1));
        } else if (running) {
            if (std::chrono::steady_clock::now() < m_deadline) return std::nullopt;
            refusals.insert(fmt::format("the task {} does not answer.", task));
        }
    }
    if (replies.empty() && refusals.empty()) refusals.insert("no task of the job is running.");
    if (!refusals.empty()) return fmt::format("{}{}", recorder::replyRefused, fmt::join(refusals, " "));
    if (replies.contains("recording")) replies.erase("paused");
    return fmt::format("{}{}", recorder::replyDone, fmt::join(replies, "\n"));
}

}  // namespace kt::remote
