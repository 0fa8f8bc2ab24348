#pragma once

// SQL and Parquet are DuckDB's work. It runs in a Python process, which gets the tables from this one and never learns
// where the traces lie. python/kerneltrail/_engine.py is the other end.

#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "model/base/os/processes.h"
#include "model/base/os/sockets.h"
#include "model/tables/table.h"
#include "query/service.h"

namespace kt::query {

/// The command that runs a part of our Python package: that of this installation, else the one on the PATH.
Result<std::vector<std::string>> pythonCommand(const std::string& part);

/// Must end on the thread that made it.
class Engine {
public:
    static Result<std::unique_ptr<Engine>> start();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    using TakePart = std::function<Status(std::string_view part)>;
    /// Has the engine do one job on `source`. After an error, it takes no other.
    Status run(std::string_view verb, const Source& source, const std::vector<std::string>& words, const TakePart& take,
               const Progress& progress);

private:
    Engine(os::ProcessId child, os::Socket control, os::Socket jobs);

    os::ProcessId m_child;
    os::Socket m_control;
    os::Socket m_jobs;
    Service m_service;
    std::future<void> m_serving;
};

/// Gives a query's rows to `take` in order, as tables of `rowsAtOnce` or a few more. Only an empty answer has none. A
/// row stands for the event in its column event_id.
Status runQuery(const Source& source, const std::string& sql, std::size_t rowsAtOnce,
                const std::function<Status(const TablePtr& rows, bool isLast)>& take, const Progress& progress);

}  // namespace kt::query
