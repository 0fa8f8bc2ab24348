#include "model/analysis/kernel/kernel_facts.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include <re2/re2.h>

#include "model/analysis/kernel/metric_aliases.h"
#include "model/analysis/kernel/metric_names.h"
#include "model/schema/communication.h"

namespace kt {
namespace {

constexpr double sectorBytes = 32;
constexpr double warpThreads = 32;

// Arithmetic in which an unknown operand gives an unknown result.
Figure sum(Figure a, Figure b) {
    return a && b ? Figure(*a + *b) : std::nullopt;
}
Figure product(Figure a, Figure b) {
    return a && b ? Figure(*a * *b) : std::nullopt;
}
Figure ratio(Figure a, Figure b) {
    return a && b > 0.0 ? Figure(*a / *b) : std::nullopt;
}
Figure positive(Figure a) {
    return a > 0.0 ? a : std::nullopt;
}
Figure firstKnown(std::initializer_list<Figure> figures) {
    const auto* found = std::ranges::find_if(figures, [](const Figure& figure) { return figure.has_value(); });
    return found == figures.end() ? std::nullopt : *found;
}
Figure largest(std::initializer_list<Figure> figures) {
    return std::max(figures);
}

class Lookup {
public:
    explicit Lookup(std::span<const Metric> metrics) : m_metrics(metrics) {}

    /// The first of `names` that has a value.
    template <class... Names>
    Figure operator()(const Names&... names) const {
        return firstKnown({find(names, {})...});
    }

    /// Nsight Compute gives one name to a percentage and to a rate.
    Figure find(std::string_view name, std::string_view unit) const {
        for (const Metric& metric : m_metrics)
            if (metric.name == name && (unit.empty() || metric.unit == unit) && metric.value &&
                std::isfinite(*metric.value))
                return metric.value;
        return std::nullopt;
    }

    /// One of nvprof's levels from 0 to 10, such as "Mid (4)", as a percentage.
    Figure level(std::string_view name) const {
        if (const Figure value = find(name, {})) return *value * 10;
        const auto metric = std::ranges::find(m_metrics, name, &Metric::name);
        if (metric == m_metrics.end()) return std::nullopt;
        const std::string_view digits = metric->text.substr(metric->text.find('(') + 1);
        int value = 0;
        if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) return std::nullopt;
        return value * 10.0;
    }

    /// The number that `pattern` captures in the text of one of Nsight Compute's rules.
    Figure inRule(std::string_view rule, const RE2& pattern) const {
        double value = 0;
        for (const Metric& metric : m_metrics)
            if (metric.name == rule && RE2::PartialMatch(metric.text, pattern, &value)) return value;
        return std::nullopt;
    }

    std::span<const Metric> all() const { return m_metrics; }

private:
    std::span<const Metric> m_metrics;
};

MemoryLevel deviceMemory(const Lookup& get, Figure seconds) {
    const Figure bytes =
        firstKnown({get(metric::dramBytes),
                    sum(get(metric::dramReadBytes, metricAlias(metric::dramReadBytes), "dram_read_bytes"),
                        get(metric::dramWriteBytes, metricAlias(metric::dramWriteBytes), "dram_write_bytes")),
                    product(sum(get("dram_read_transactions"), get("dram_write_transactions")), sectorBytes)});
    const Figure rate =
        firstKnown({get("dram__bytes.sum.per_second"), get.find("Memory Throughput", "bytes/s"),
                    sum(get("dram_read_throughput"), get("dram_write_throughput")), ratio(bytes, seconds)});
    return {.name = "device memory",
            .usePercent = firstKnown({get(metric::dramUse, "dram__throughput.avg.pct_of_peak_sustained_elapsed",
                                          "DRAM Throughput", "SOL FB", "SOL DRAM"),
                                      get.level("dram_utilization")}),
            .bytes = firstKnown({bytes, product(rate, seconds)}),
            .bytesPerSecond = rate};
}

std::vector<MemoryLevel> memoryLevels(const Lookup& get, Figure seconds) {
    const Figure l1Sectors = firstKnown({get(metric::l1Sectors), sum(get(metric::loadSectors, "gld_transactions"),
                                                                     get(metric::storeSectors, "gst_transactions"))});
    const Figure l2Sectors =
        firstKnown({get(metric::l2Sectors), sum(get("l2_read_transactions"), get("l2_write_transactions"))});
    std::vector<MemoryLevel> levels{
        {.name = "L1 and shared memory",
         .usePercent = firstKnown({get(metric::l1Use, "L1/TEX Cache Throughput", "SOL TEX", "SOL L1/TEX Cache"),
                                   largest({get.level("tex_utilization"), get.level("shared_utilization"),
                                            get.level("l1_shared_utilization")})}),
         .bytes = product(l1Sectors, sectorBytes),
         .hitPercent = get(metric::l1HitRate, "L1/TEX Hit Rate", "L1 Hit Rate", "tex_cache_hit_rate")},
        {.name = "L2 cache",
         .usePercent = firstKnown(
             {get(metric::l2Use, "L2 Cache Throughput", "SOL L2", "SOL L2 Cache"), get.level("l2_utilization")}),
         .bytes = product(l2Sectors, sectorBytes),
         .hitPercent = get(metric::l2HitRate, "L2 Hit Rate", "l2_tex_hit_rate", "l2_tex_read_hit_rate")}};
    for (MemoryLevel& level : levels) level.bytesPerSecond = ratio(level.bytes, seconds);
    levels.push_back(deviceMemory(get, seconds));
    std::erase_if(levels, [](const MemoryLevel& level) {
        return !level.usePercent && !level.bytes && !level.bytesPerSecond && !level.hitPercent;
    });
    return levels;
}

std::vector<UnitUse> unitUses(const Lookup& get) {
    std::vector<UnitUse> units;
    const auto add = [&](std::string_view name, std::string_view hardware, std::string_view nvprof) {
        if (const Figure use = firstKnown({get(hardware), get.level(nvprof)})) units.push_back({name, *use});
    };
    add("single precision", metric::floatUse, "single_precision_fu_utilization");
    add("double precision", metric::doubleUse, "double_precision_fu_utilization");
    add("integer and logic", metric::integerUse, "alu_fu_utilization");
    add("tensor cores", metric::tensorUse, "tensor_precision_fu_utilization");
    add("special functions", "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed", "special_fu_utilization");
    return units;
}

void addGlobalAccess(KernelFacts& facts, const Lookup& get) {
    static const RE2 loadBytes(R"(global loads.*? ([\d.]+) of the 32 bytes)");
    static const RE2 storeBytes(R"(global stores.*? ([\d.]+) of the 32 bytes)");
    static const RE2 excess(R"( (\d+) excessive sectors)");
    static const RE2 total(R"(total (\d+) sectors)");
    const auto percent = [](Figure bytes) { return product(bytes, 100 / sectorBytes); };
    const Figure loads = firstKnown({percent(get(metric::loadBytesPerSector)), get("gld_efficiency")});
    const Figure stores = firstKnown({percent(get(metric::storeBytesPerSector)), get("gst_efficiency")});
    facts.efficiencyMeasured = loads || stores;
    // The tools give 0 where the kernel has no such instruction.
    facts.loadEfficiencyPercent =
        positive(firstKnown({loads, percent(get.inRule("MemoryCacheAccessPattern", loadBytes))}));
    facts.storeEfficiencyPercent =
        positive(firstKnown({stores, percent(get.inRule("MemoryCacheAccessPattern", storeBytes))}));
    facts.loadSectors = get(metric::loadSectors, "gld_transactions");
    facts.storeSectors = get(metric::storeSectors, "gst_transactions");
    facts.globalSectors = get.inRule("UncoalescedGlobalAccess", total);
    facts.excessSectors = get.inRule("UncoalescedGlobalAccess", excess);
}

/// A wave is as many blocks as all SMs hold at once.
Figure leastSmCount(const Lookup& get, Figure blocks) {
    constexpr double roundingWaves = 0.005;  // They are printed with two decimals.
    Figure blocksPerSm;
    for (const Metric& metric : get.all())
        if ((metric.name.starts_with("Block Limit ") || metric.name.starts_with("launch__occupancy_limit_")) &&
            metric.value > 0.0 && (!blocksPerSm || metric.value < blocksPerSm))
            blocksPerSm = metric.value;
    const Figure waves = sum(get("launch__waves_per_multiprocessor", "Waves Per SM"), roundingWaves);
    const Figure count = ratio(blocks, product(waves, blocksPerSm));
    return count ? positive(std::round(*count)) : std::nullopt;
}

void addToRoofline(KernelFacts& facts, const Roof& roof, Figure flops, const MemoryLevel& dram, Figure seconds,
                   bool estimated) {
    if (roof.peakFlopsPerSecond) facts.roofs.push_back(roof);
    const Figure intensity = ratio(positive(flops), dram.bytes);
    const Figure rate = ratio(flops, seconds);
    if (intensity && rate) facts.roofline.push_back({roof, *intensity, *rate, estimated});
}

struct FlopCounters {
    Precision precision;
    std::string_view adds, multiplies, fused, peak, nvprofCount, nvprofShare;
    bool hasPairs = false;
};

void addRooflinePoint(KernelFacts& facts, const Lookup& get, const FlopCounters& precision, const MemoryLevel& dram,
                      Figure seconds) {
    const Figure clockHz = get(metric::smClock);
    const auto count = [&](std::string_view name) {
        // Nsight Compute's roofline section keeps only the rate.
        return firstKnown(
            {get(name), product(get(std::string(name) + ".per_cycle_elapsed"), product(clockHz, seconds))});
    };
    const auto pairs = [&](std::string_view name) { return precision.hasPairs ? count(name).value_or(0) : 0; };
    const double paired =
        2 * pairs(metric::pairedAdds) + 2 * pairs(metric::pairedMultiplies) + 4 * pairs(metric::pairedFused);
    const Figure single =
        sum(sum(count(precision.adds), count(precision.multiplies)), product(count(precision.fused), 2.0));
    const Figure flops = positive(firstKnown({get(precision.nvprofCount), sum(single, paired)}));
    const Figure rate = ratio(flops, seconds);
    const Figure peak = firstKnown(
        {product(product(get(precision.peak), 2.0), clockHz), ratio(product(rate, 100.0), get(precision.nvprofShare))});
    addToRoofline(facts, {precision.precision, false, positive(peak)}, flops, dram, seconds, false);
}

void addTensorRoofs(KernelFacts& facts, const Lookup& get, const Device& device, const MemoryLevel& dram,
                    Figure seconds) {
    for (const Precision precision : allPrecisions) {
        Figure flops;
        for (const metric::TensorCounter& counter : metric::tensorCounters)
            if (counter.precision == precision && get(counter.name) && (counter.partOf.empty() || !get(counter.partOf)))
                flops = flops.value_or(0) + *get(counter.name);
        const Figure peak = hasTensorCores(device, precision)
                                ? positive(product(peakFlopsPerCycle(device, precision), get(metric::smClock)))
                                : std::nullopt;
        const bool estimated = !flops && facts.arithmetic && facts.arithmetic->precision == precision;
        if (estimated) flops = product(product(peak, seconds), ratio(facts.tensorPercent, 100.0));
        addToRoofline(facts, {precision, true, peak}, flops, dram, seconds, estimated);
    }
}

std::vector<StallShare> stallShares(const Lookup& get) {
    std::vector<StallShare> shares;
    double total = 0;
    for (const StallReason& reason : stallReasons()) {
        const Figure warps = get(stallMetric(reason));
        total += warps.value_or(0);
        if (warps) shares.push_back({&reason, *warps});
    }
    // A few reasons, asked for by name, do not tell their share of the whole.
    if (total > 0 && shares.size() * 4 >= stallReasons().size() * 3) {
        for (StallShare& share : shares) share.percent *= 100 / total;
    } else {
        shares.clear();
        for (const Metric& metric : get.all())
            if (const StallReason* reason = findStallReason(metric.name);
                reason && metric.name.starts_with("stall_") && metric.value)
                shares.push_back({reason, *metric.value});
    }
    std::erase_if(shares, [](const StallShare& share) { return !(share.percent > 0); });
    std::ranges::stable_sort(shares, std::greater{}, &StallShare::percent);
    return shares;
}

}  // namespace

std::string Roof::label() const {
    return std::string(precisionName(precision)) + (onTensorCores ? " tensor cores" : "");
}

KernelFacts kernelFacts(std::span<const Metric> metrics, std::string_view kernel, const Device& device) {
    const Lookup get(metrics);
    KernelFacts facts{.communicates = isCommunication(kernel)};
    if (metrics.empty()) return facts;
    facts.arithmetic = arithmeticOfKernel(kernel);
    // nvprof lists no duration among its metrics, but a count and its throughput give it.
    facts.durationNs = firstKnown(
        {get(metric::duration, "Duration"),
         ratio(product(positive(get("dram_read_transactions")), sectorBytes * 1e9), get("dram_read_throughput"))});
    const Figure seconds = ratio(facts.durationNs, 1e9);
    facts.blocks = get(metric::gridSize, "Grid Size");
    facts.smCount = get("launch__sm_count", "# SMs", "device__attribute_multiprocessor_count");
    facts.leastSmCount = leastSmCount(get, facts.blocks);
    facts.levels = memoryLevels(get, seconds);
    facts.units = unitUses(get);

    facts.computePercent = get(metric::computeUse, "Compute (SM) Throughput", "SM [%]");
    facts.memoryPercent = firstKnown({get(metric::memoryUse, "Memory [%]"), get.find("Memory Throughput", "%")});
    if (!facts.computePercent && get("issue_slot_utilization") && !facts.units.empty())
        facts.computePercent =
            largest({get("issue_slot_utilization"), std::ranges::max(facts.units, {}, &UnitUse::percent).percent});
    if (!facts.memoryPercent && get.level("dram_utilization"))
        facts.memoryPercent = std::ranges::max(facts.levels, {}, &MemoryLevel::usePercent).usePercent;

    facts.achievedOccupancyPercent =
        firstKnown({get(metric::achievedOccupancy, "Achieved Occupancy"), product(get("achieved_occupancy"), 100.0)});
    facts.theoreticalOccupancyPercent = get("sm__maximum_warps_per_active_cycle_pct", "Theoretical Occupancy");
    facts.instructionsPerCycle = get(metric::ipc, "Executed Ipc Active", "ipc", "executed_ipc");
    facts.activeThreadsPercent =
        firstKnown({product(get(metric::activeThreads, "Avg. Active Threads Per Warp"), 100 / warpThreads),
                    get("warp_execution_efficiency")});
    // The tools give 0 where the kernel has no such instruction.
    facts.branchEfficiencyPercent = positive(get(metric::branchEfficiency, "Branch Efficiency", "branch_efficiency"));
    addGlobalAccess(facts, get);
    facts.bankConflictPercent =
        ratio(product(firstKnown({get(metric::bankConflicts),
                                  sum(get("shared_ld_bank_conflict"), get("shared_st_bank_conflict"))}),
                      100.0),
              firstKnown({get(metric::sharedWavefronts),
                          sum(get("shared_load_transactions"), get("shared_store_transactions"))}));

    const MemoryLevel dram = deviceMemory(get, seconds);
    addRooflinePoint(facts, get,
                     {Precision::Fp32, metric::floatAdds, metric::floatMultiplies, metric::floatFused,
                      metric::floatPeak, "flop_count_sp", "flop_sp_efficiency", true},
                     dram, seconds);
    addRooflinePoint(facts, get,
                     {Precision::Fp64, metric::doubleAdds, metric::doubleMultiplies, metric::doubleFused,
                      metric::doublePeak, "flop_count_dp", "flop_dp_efficiency"},
                     dram, seconds);
    facts.tensorPercent = firstKnown({get(metric::tensorUse), get.level("tensor_precision_fu_utilization")});
    facts.deviceMemoryPercent = dram.usePercent;
    addTensorRoofs(facts, get, device, dram, seconds);
    std::ranges::stable_sort(facts.roofline, std::greater(), &RooflinePoint::flopsPerSecond);
    while (!facts.roofline.empty() && facts.roofline.back().flopsPerSecond < facts.roofline[0].flopsPerSecond / 100)
        facts.roofline.pop_back();
    facts.peakBytesPerSecond = positive(product(get(metric::dramPeak), get(metric::dramClock)));
    facts.stalls = stallShares(get);
    return facts;
}

}  // namespace kt
