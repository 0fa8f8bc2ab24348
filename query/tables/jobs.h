#pragma once

// A trace may hold several runs, and each has a loop of its own.

#include <cstddef>
#include <optional>
#include <vector>

#include "model/analysis/steps/steps.h"
#include "query/tables/relation.h"

namespace kt::query {

/// Processes with GPU work: ranks that ran together, or any other one alone.
struct Job {
    std::vector<ProcessId> processes;  ///< Sorted.
    std::optional<Steps> steps;
};

/// In the order of their first processes, which is that of the files. They have no steps yet.
std::vector<Job> jobsOf(const Trace& trace);
/// Gives each the steps that `analyze` finds in it alone. A marker is a mistake only where no job has it.
Status findStepsOfJobs(const Source& source, std::span<Job> jobs, Progress& progress);

}  // namespace kt::query
