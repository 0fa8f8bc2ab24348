#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/recorder/messages.h"
#include "collector/recorder/record.h"
#include "collector/recorder/trace_output.h"

namespace kt::recorder {

/// What `record` prints once the program has ended.
class ExitReport {
public:
    /// Claims the log file, which must not be `trace`. An old log stays until there are results.
    static Result<ExitReport> prepare(const RecordRequest& request, const OutputFile& trace);

    /// The tables, then faults and notices.
    void printResults(const Digest& digest, const std::string& recording);
    void printDestination(const std::string& path, const Ending& ending) const;

private:
    explicit ExitReport(const RecordRequest& request);

    Status printTables(const Digest& digest, const std::string& recording, const WriteBytes& write) const;
    Status saveLog(const Digest& digest, const std::string& recording);

    ReportOptions m_options;
    bool m_mayReplace;
    std::string_view m_metricsReport;  ///< Empty without --metrics.
    std::optional<OutputFile> m_log;
};

}  // namespace kt::recorder
