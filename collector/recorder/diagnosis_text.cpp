#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collector/recorder/doctor.h"

namespace kt::recorder {

std::string diagnosisText(const Diagnosis& diagnosis) {
    std::string text;
    for (const Check& check : diagnosis.checks) {
        text += fmt::format("{:<4}{:<19}{}\n", check.ok ? "ok" : "no", check.name, check.detail);
        if (!check.remedy.empty()) text += fmt::format("{:<23}remedy: {}\n", "", check.remedy);
    }
    return fmt::format("{}\n{}\n", text, diagnosis.summary);
}

std::string diagnosisJson(const Diagnosis& diagnosis) {
    nlohmann::ordered_json checks = nlohmann::ordered_json::array();
    for (const Check& check : diagnosis.checks)
        checks.push_back({{"name", check.name}, {"ok", check.ok}, {"detail", check.detail}, {"remedy", check.remedy}});
    const nlohmann::ordered_json whole{
        {"can_record_gpu", diagnosis.canRecordGpu}, {"summary", diagnosis.summary}, {"checks", checks}};
    return whole.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace kt::recorder
