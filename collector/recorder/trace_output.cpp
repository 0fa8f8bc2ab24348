#include "collector/recorder/trace_output.h"

#include <filesystem>

#include <fmt/format.h>

#include "collector/recorder/liveness.h"
#include "model/base/text.h"

namespace kt::recorder {

void Digest::add(const Record& record) {
    if (const auto* notice = std::get_if<Notice>(&record)) notices.push_back(*notice);
    if (const auto* fault = std::get_if<Fault>(&record)) faults.push_back(*fault);
    totals.add(record);
}

std::string Digest::summaryText() const {
    std::string text = totals.summaryText();
    if (exceedsTrace && !text.empty()) text += "\nThese totals are for the whole run; the trace holds only its end.\n";
    return text;
}

TraceOutput::TraceOutput(OutputFile file, std::int64_t keepLastNs) : m_file(std::move(file)) {
    const auto write = [this](std::string_view bytes) { return m_patient.write(bytes, m_writer->writtenEvents()); };
    if (keepLastNs > 0)
        m_tee.emplace(m_flight.emplace(m_file, keepLastNs).recorder(), m_digest);
    else
        m_tee.emplace(m_writer.emplace(write, isRunning), m_digest);
}

void TraceOutput::flush() {
    if (m_flight) return m_flight->flush();
    m_writer->flush();
    m_patient.catchUp();
    m_writer->forgetEndedBefore(m_writer->segment());
}

Result<std::string> TraceOutput::snapshot(std::span<const Notice> notices) {
    const std::filesystem::path path = std::filesystem::absolute(m_file.path());
    if (m_writer)
        return m_writer->flush().and_then([&] { return m_patient.catchUp(); }).map([&] { return path.string(); });
    auto file = OutputFile::claimFree(std::filesystem::path(path).replace_extension().string() + "-snapshot");
    if (!file) return fail(file.error());
    return m_flight->recorder().save(writeToDescriptor(file->descriptor(), file->path()), notices).map([&] {
        file->keep();
        return file->path();
    });
}

Status TraceOutput::finish() {
    if (m_flight) {
        Status saved = m_flight->finish();
        if (const auto omission = m_flight->recorder().omission()) {
            m_digest.add(*omission);
            m_digest.exceedsTrace = true;
        }
        return saved;
    }
    Status status = m_writer->finish();
    if (Status rest = m_patient.catchUp(); status) status = std::move(rest);
    if (status) return status;
    const std::uint64_t taken = m_writer->writtenEvents();
    const std::uint64_t lost = m_writer->lostEvents() + taken - m_patient.eventsBeforeHeld().value_or(taken);
    return fail(fmt::format("{}. What came before still opens; {} lost.", status.error().message,
                            countOf(lost, "event was", "events were")));
}

}  // namespace kt::recorder
