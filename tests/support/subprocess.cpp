#include "tests/support/subprocess.h"

#include <nlohmann/json.hpp>

namespace kt::test {

Outcome kerneltrail(std::vector<std::string> arguments, const RunOptions& options) {
    arguments.insert(arguments.begin(), buildPath("bin/kerneltrail").string());
    return run(arguments, options);
}

nlohmann::json kerneltrailJson(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--format", "json"});
    const Outcome outcome = kerneltrail(std::move(arguments));
    if (outcome.status != 0) throw std::runtime_error("kerneltrail failed: " + outcome.err);
    return nlohmann::json::parse(outcome.out);
}

}  // namespace kt::test
