#include "collector/counters/metric_list.h"

#include <fmt/format.h>

#include "collector/counters/device_access.h"
#include "collector/cpu/cpu_sampler.h"
#include "collector/recorder/cupti_search.h"
#include "collector/recorder/messages.h"
#include "model/analysis/kernel/metric_catalog.h"

namespace kt::counters {
namespace {

/// The first thing wrong with a list of metrics; empty for none.
std::string firstProblem(const MetricRequest& request, const Chip* chip) {
    if (!request.problems.empty()) return request.problems.front();
    for (const std::string& name : request.named)
        if (chip && !chip->find(name)) return unknownMetricMessage(name, chip->name());
    return {};
}

class MetricTable {
public:
    explicit MetricTable(Chip* chip) : m_chip(chip) {}

    void add(std::string_view name, std::string_view kind, std::string_view unit, std::string_view description,
             bool withPasses = false) {
        const auto passes = m_chip && withPasses ? m_chip->passes(resolveMetrics(name).hardware) : std::nullopt;
        m_table->addRow({std::string(name), std::string(kind), passes ? Cell(*passes) : Cell(), std::string(unit),
                         std::string(description), m_chip ? Cell(m_chip->name()) : Cell()});
    }

    /// Leaves out what the chip lacks.
    void addHardware(const std::string& name) {
        const auto found = m_chip ? m_chip->find(name) : ChipMetric{.name = name};
        const MetricSpec* spec = findMetricSpec(name);
        if (found) add(found->name, "metric", found->unit, spec ? spec->description : found->description);
    }

    TablePtr table() const { return m_table; }

private:
    Chip* m_chip;
    std::shared_ptr<ValueTable> m_table = std::make_shared<ValueTable>(metricColumns());
};

recorder::Check checkOf(std::string name, const std::optional<Refusal>& refusal) {
    return {std::move(name), !refusal, refusal ? refusal->cause : "available", refusal ? refusal->remedy : ""};
}

/// Null without a CUPTI that knows metrics. Where there is one that does not, it prints why.
std::unique_ptr<Chip> openChip(const Settings& settings) {
    const auto [path, library] = recorder::chooseCupti(settings.cupti);
    if (path.empty()) return nullptr;
    std::string cause = library.refusal;
    if (library.handle) {
        auto chip = Chip::open(path);
        if (chip) return std::move(*chip);
        cause = fmt::format("{}. {}", chip.error().cause, chip.error().remedy);
    }
    recorder::printMessage(fmt::format("no chip's own metrics are listed or checked, because {}.", cause));
    return nullptr;
}

}  // namespace

std::vector<Column> metricColumns() {
    return {{"name", "Name"},
            {"kind", "Kind"},
            {"passes", "Passes", Unit::Count},
            {"unit", "Unit", Unit::Text, true},
            {"description", "Description"},
            {"chip", "Chip", Unit::Text, true}};
}

Result<TablePtr> listMetrics(const Settings& settings) {
    const auto chip = openChip(settings);
    MetricTable table(chip.get());
    if (!settings.metrics.empty()) {
        const MetricRequest request = resolveMetrics(settings.metrics);
        if (std::string problem = firstProblem(request, chip.get()); !problem.empty()) return fail(std::move(problem));
        table.add(settings.metrics, "selection", {}, "All that were asked for", true);
        for (const std::string& name : request.hardware) table.addHardware(name);
        return table.table();
    }

    for (const MetricSet& set : metricSets()) table.add(set.name, "set", {}, set.description, true);
    for (const MetricSpec& spec : metricCatalog()) table.addHardware(spec.name);
    for (const NvprofMetric& old : nvprofMetrics()) table.add(old.name, "nvprof", old.unit, old.description);
    if (chip)
        for (const ChipMetric& metric : chip->all())
            if (!findMetricSpec(metric.name)) table.add(metric.name, "metric", metric.unit, metric.description);
    return table.table();
}

std::vector<recorder::Check> checkCounters(const Settings& settings, bool canRecordGpu) {
    const auto cpu = CpuSampler::probe();
    std::vector checks{checkOf("CPU sampling", cpu ? std::nullopt : std::optional(cpu.error()))};
    if (cpu && !cpu->empty()) checks.front().detail += ", but " + *cpu;
    const std::string cupti = recorder::ownCupti(settings.cupti);
    if (canRecordGpu) {
        checks.push_back(checkOf("GPU sampling", probeCounters(cupti, Facility::GpuSampling)));
        checks.push_back(checkOf("GPU counters", probeCounters(cupti, Facility::Metrics)));
    }
    if (settings.metrics.empty()) return checks;
    const std::string problem =
        firstProblem(resolveMetrics(settings.metrics), Chip::open(cupti).value_or(nullptr).get());
    checks.push_back(
        checkOf("Metrics", problem.empty() ? std::nullopt : std::optional(Refusal{problem, "Correct --metrics"})));
    return checks;
}

}  // namespace kt::counters
