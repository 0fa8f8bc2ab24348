#pragma once

// The table of all notices. Files and `info --format json` hold the codes and the names of their fields, so these are
// an interface: add, never rename. The sentences may change, since no code reads them.
//
// In a sentence:
//   {name}            is the text of that field. One whose name ends in _ns holds nanoseconds, and shows as a duration.
//   {count}           is the notice's count.
//   {#event}          is the count with its noun, and {#launch has|launches have} spells out both forms.
//   < and {name}>     is left out where that field is absent or empty.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/schema/records.h"

namespace kt {

struct NoticeInfo {
    std::string_view code;
    Severity severity;
    bool incomplete;  ///< Data is missing, so the run's `Ending` says that the trace is incomplete.
    std::string_view sentence;
};

inline constexpr auto noticeTable = [] {
    using enum Severity;
    constexpr bool whole = false;
    constexpr bool incomplete = true;
    return std::to_array<NoticeInfo>({
        // From the collector inside the program.
        {"cupti-unusable", Warning, incomplete, "GPU work was not recorded because {detail}."},
        {"cupti-taken", Warning, incomplete,
         "GPU work was not recorded because another profiler in the program ({detail}) took CUPTI first, and it serves "
         "only one: turn that profiler off."},
        {"cupti-setup-failed", Warning, incomplete,
         "GPU work was not recorded because CUPTI could not be set up ({detail}): name one that suits the driver with "
         "--cupti PATH."},
        {"cupti-activity-refused", Warning, incomplete, "{detail}."},
        {"cupti-times-changed", Warning, incomplete,
         "This CUPTI changed the times of some GPU records after they had been read; they may be off."},
        {"second-profiler", Warning, whole,
         "The program started a profiler of its own ({detail}). CUPTI serves only one, so that profiler gets no GPU "
         "events while KernelTrail records."},
        {"no-flush-thread", Warning, whole,
         "The collector could not start its thread, so a crash would lose GPU records."},
        {"nvtx-deferred-events", Warning, incomplete,
         "NVTX events and counter samples that the program submitted later, with timestamps of its own, were not "
         "recorded."},
        {"pc-samples-dropped", Warning, whole,
         "The GPU dropped PC samples, so some source lines show fewer than they had."},
        {"python-unknown", Warning, whole,
         "Python lines and modules are missing, because this release cannot read the stacks of Python {detail}. It "
         "knows CPython 3.9 to 3.15 with the GIL."},
        {"pytorch-unknown", Warning, whole,
         "PyTorch's operators, shapes and module paths, and the lines of its backward pass, are missing, because this "
         "release does not know PyTorch {detail}. It knows 2.1 to 2.16."},
        {"stack-samples-refused", Info, whole,
         "What Python did between its CUDA calls is missing, because this system forbids process_vm_readv."},

        // From the recorder.
        {"whole-graphs-refused", Info, whole,
         "Each kernel of a CUDA graph was timed, despite --graphs whole. Timing graphs as a whole needs CUPTI 12.4 or "
         "later, and does not go with --sync-launches, --hang-timeout or counters."},
        {"work-without-times", Warning, incomplete,
         "{process}: {#GPU operation has|GPU operations have} no times, because {cause} before CUPTI read them; such "
         "events count, but add to no total."},
        {"launches-without-work", Warning, incomplete,
         "{process}: {#launch has|launches have} no GPU record; `kerneltrail stats --report missing` lists those in "
         "the trace."},
        {"imported-work-lost", Warning, incomplete,
         "{file}: {#launch has|launches have} no GPU record though later work has<, {graphs} of them of CUDA graphs>"
         "<, in {partial_replays} replays that lack only some kernels>. The profiler lost that work, so the GPU was "
         "busier than the trace shows."},
        {"pack-other-runs", Info, whole,
         "{file} holds {runs} runs, and this is run {shown}; to read another, name it as in {file}/{other}"},
        {"duration-impossible", Warning, incomplete,
         "{file}: the duration of {#event} cannot be true, such as {duration_ns} for {name}, which outlasts what "
         "waited for it. Each is cut to the longest that it can have been."},
        {"time-impossible", Warning, incomplete,
         "{file}: {#event has|events have} a time far before all others, such as {name}. They count, but have no "
         "duration and stand where they were launched, if that is known."},
        {"kernels-unfinished", Warning, incomplete, "{process}: {kernels} had not finished when {cause}."},
        {"kernels-running-at-snapshot", Info, whole, "{process}: {kernels} had not finished at the snapshot."},
        {"device-launches", Warning, incomplete,
         "{process}: {kernels} can launch kernels or graphs from the GPU. CUPTI gives no record of such work, so it is "
         "missing from the counts and the timeline."},
        {"records-dropped", Warning, incomplete,
         "{process}: {#record was|records were} dropped because the recorder fell behind, or over {threads} threads "
         "were recording at once; write to a faster disk, or record less."},
        {"records-overwritten", Warning, incomplete,
         "{process}: {#record was|records were} skipped because the program overwrote the collector's memory."},
        {"more-processes-lost-data", Warning, incomplete,
         "More processes lost data while the program ran; only the first {named} are named."},
        {"process-not-recorded", Warning, incomplete, "Process {pid} was not recorded: {cause}."},
        {"process-of-another-user", Warning, whole,
         "A process of another user was refused; to record under sudo, put sudo first."},
        {"children-outlive-recording", Warning, incomplete,
         "Recording has ended, and these children of the program still run: {children}. To record what they do with "
         "CUDA later, add --wait all."},
        {"children-outlive-interruption", Warning, incomplete,
         "Recording was interrupted, and these children of the program still run: {children}."},
        {"program-killed", Info, incomplete,
         "The program was {ending}, so GPU work of its last moments may be missing."},
        {"context-faulted", Info, incomplete,
         "A GPU fault ended a context, so GPU work of its last moments may be missing."},
        {"profiler-calls-ignored", Info, whole,
         "The program calls cudaProfilerStart or cudaProfilerStop. The timeline marks those calls, and the whole run "
         "was recorded; to record only the part between them, add --start-paused."},
        {"never-started", Warning, whole, "Nothing was recorded, because {cause}."},
        {"cuda-never-used", Warning, whole,
         "The program never used CUDA, or found no driver, so there is no GPU work to show; if it should have, run "
         "`kerneltrail doctor`, and check that no script clears its environment."},
        {"no-work-while-recording", Warning, whole,
         "No GPU work ran while recording was on; start it earlier, or record for longer."},
        {"no-gpu-work", Warning, whole,
         "The program started CUDA but ran nothing on a GPU; check its output for errors."},
        {"output-overwritten", Warning, whole,
         "Another program wrote over {former} during the run. All of it is saved in {path}."},
        {"output-moved", Warning, whole, "{detail}"},
        {"flight-recorder-window", Info, whole,
         "The flight recorder kept the last {kept_ns}, and left out {#earlier event}.< The trace begins {start_ns} "
         "into the run.>< Its start shows {held} still held then.>"},
        {"flight-recorder-full", Warning, whole,
         "The flight recorder kept what fits in {room}, which is less than the last {kept_ns}, and left out {#earlier "
         "event}.< The trace begins {start_ns} into the run.>< Its start shows {held} still held then.>"},

        // About CPU samples and hardware counters.
        {"cpu-sampling-refused", Warning, whole, "CPU samples are missing, because {cause}."},
        {"cpu-samples-lost", Warning, whole,
         "{count} CPU samples and thread switches were lost, because they came faster than they could be read. Lower "
         "--cpu-rate."},
        {"cpu-time-not-sampled", Info, whole, "{percent}% of the CPU time shows as [not sampled]: {cause}."},
        {"cpu-sampling-throttled", Warning, whole,
         "The kernel took fewer CPU samples than asked for. Lower --cpu-rate, or raise "
         "kernel.perf_event_max_sample_rate."},
        {"generated-code-unnamed", Info, whole,
         "CPU samples in generated code show its address until their process ends and its perf map is read. For Java, "
         "`jcmd PID Compiler.perfmap` writes the map at once, so that a snapshot has the names."},
        {"metrics-refused", Warning, whole, "Kernel metrics are missing, because {cause}. {remedy}."},
        {"gpu-sampling-refused", Warning, whole, "GPU activity over time is missing, because {cause}. {remedy}."},
        {"pc-sampling-refused", Warning, whole, "PC samples are missing, because {cause}. {remedy}."},
        {"gpu-samples-lost", Warning, whole,
         "GPU activity over time has gaps, because its samples were not read in time."},
        {"rerun-skipped", Warning, whole,
         "The program was not run again for {purpose}, because it did not end by itself. Record a run that does."},
        {"rerun-failed", Warning, whole, "The program could not be run again for {purpose}: {cause}"},
        {"rerun-ended-differently", Warning, whole,
         "The program ran differently for {purpose}: {ending}, against {first_ending} the first time."},
        {"rerun-notice", Warning, whole, "In the run for {purpose}: {detail}"},
        {"metrics-request-invalid", Warning, whole, "{detail}"},
        {"metrics-no-kernel-recorded", Warning, whole, "No metrics were collected, because no kernel was recorded."},
        {"metrics-no-kernel-matches", Warning, whole,
         "No metrics were collected, because no kernel matches --kernels '{pattern}'."},
        {"metrics-skip-communication", Info, whole,
         "No metrics for {kernels}: communication kernels hang when they are replayed."},
        {"metrics-skip-short-kernels", Warning, whole,
         "No metrics for {kernels}: one run measures only the kernels that took longest. Choose with --kernels."},
        {"metrics-skip-graphs", Info, whole,
         "No metrics for {kernels}: their CUDA graph cannot be run node by node. Launch them directly to measure "
         "them."},
        {"metrics-of-first-launches", Warning, whole,
         "Metrics are from the program's first launches, which may be warm-up and lie outside the recorded time: "
         "--delay, --keep-last and kerneltrail control do not carry over to the second run. To measure later launches, "
         "use --capture-range or cudaProfilerStart."},
        {"metrics-other-shapes", Warning, whole,
         "The program ran differently the second time: other grids or blocks for {kernels}. Those metrics are left "
         "out."},
        {"metrics-other-shapes-in-window", Warning, whole,
         "The measured launches and the recorded ones have other grids or blocks for {kernels}. Those metrics are left "
         "out."},
        {"metrics-other-launch-count", Warning, whole,
         "The program ran differently the second time: another number of launches for {kernels}. Metrics are averages "
         "over the measured launches, and belong to no one launch."},
        {"metrics-unpaired", Info, whole,
         "Launches cannot be paired between the two runs for {kernels}, as with several processes, --delay, "
         "--duration, --keep-last or kerneltrail control. Metrics are averages over the measured launches, and belong "
         "to no one launch."},
        {"metrics-other-duration", Info, whole,
         "Replay changed the duration of {kernels} by over a quarter, as a colder L2 cache does. Its rates, clocks and "
         "DRAM traffic differ from the timeline's run."},
        {"metrics-not-measured", Warning, whole,
         "The program ran differently the second time: no launch could be measured for {kernels}."},

        // From `check`.
        {"check-incomplete", Warning, incomplete, "The check is incomplete: {cause}"},
        {"check-errors-unlisted", Warning, whole, "{tool} stopped listing errors, and only counted {#more error}"},
        {"check-warning", Warning, whole, "{tool}: {detail}"},
        {"check-without-lines", Info, whole, "Compile with nvcc -lineinfo to see source lines"},

        // About a .ktrace file.
        {"ktrace-damaged", Warning, incomplete,
         "{file} is damaged: {size} cannot be read, the first at offset {offset}."},
        {"ktrace-cut-off", Warning, incomplete,
         "{file} has no end marker after {size}: it is still being recorded, or it was cut off."},
        {"ktrace-names-lost", Warning, incomplete, "{file} lacks the names of {#event}, which are left out."},
        {"ktrace-unknown-chunks", Warning, whole, "{file} holds {#chunk} that only a newer KernelTrail can read."},
        {"ktrace-unknown-events", Warning, whole,
         "{file} holds {#event} of a kind that only a newer KernelTrail can show."},
        {"ktrace-unknown-records", Warning, whole,
         "{file} holds {#record} of a kind that only a newer KernelTrail can show."},
        {"kernels-running-at-cut", Warning, whole, "{kernels} had not finished where the recording stops."},
        {"nccl-range-ends-missed", Warning, whole,
         "{recording} was recorded by a release that missed the ends of some of NCCL's ranges, so the duration of "
         "{#range} is unknown. Record the program again to measure it."},
        {"impossible-times", Warning, whole,
         "{#event} had impossible times, such as an end before the start, and now have the nearest possible ones."},

        // About an export of a span: what it was cut from, and which answers it cannot give.
        {"extract", Info, whole,
         "This extract holds only the events from {from_ns} to {to_ns} of a trace that lasts {source_ns}."},
        {"extract-cuts-memory", Info, whole,
         "This extract lacks the memory that was allocated before it, so peaks of memory are unknown."},
        {"extract-cuts-launches", Info, whole,
         "This extract lacks the GPU work of {#launch|launches}, which ran outside it."},
        {"extract-cuts-range", Info, whole,
         "This extract cuts through the work of the range \"{range}\", whose GPU time is therefore unknown."},
        {"extract-cuts-many-ranges", Info, whole,
         "This extract cuts through the work of many ranges, whose GPU time is therefore unknown."},

        // From the importers.
        {"input-damaged", Warning, incomplete, "{file}: {cause}"},
        {"import-repair", Warning, whole, "{file}: {place}< and {more} more>: {problem}"},
        {"table-repair", Warning, whole, "{place}{problem}<; {outcome}>"},
        {"table-remark", Info, whole, "{place}{problem}<; {outcome}>"},
        {"ends-without-beginning", Warning, whole, "{file}: skipped {#end} without a beginning"},
        {"ranges-before-profiling", Info, whole,
         "{file}: {count} NVTX ranges began before profiling did, and are not shown"},
        {"gpu-events-without-process", Info, whole,
         "{file}: several processes use CUDA and GPU events name none, so each was given to the process before it in "
         "the file; one file for each rank is safer"},
        {"barrier-packets-left-out", Info, whole, "{file}: the GPUs' barrier packets are left out"},
        {"driver-calls-renamed", Info, whole,
         "{file}: the file names driver calls after their work; they are shown as cuLaunchKernel, cuMemcpy and so on"},
        {"events-capped", Warning, incomplete,
         "{file}: it holds {#event}, which is the most that {tool} writes, so later ones are missing; {remedy}"},
        {"operators-as-kernels", Info, whole,
         "{file}: PyTorch's legacy profiler timed operators on the GPU, not kernels, so each stretch of an operator's "
         "own time is shown as a kernel, and includes any wait for a launch"},
        {"range-durations-unknown", Info, whole,
         "{file}: CUPTI's range profiler gives each kernel an equal share of the run as its time, so only their order "
         "and their metrics are known"},
        {"gpu-clock-disagrees", Info, whole,
         "{file}: GPU work begins {seconds} s after the last API call, so the two clocks disagree; durations hold, but "
         "delays between CPU and GPU do not"},
        {"tables-not-shown", Info, whole, "{file}: these tables are not shown: {tables}"},
        {"xprof-lost-events", Warning, incomplete, "{file}: XProf lost events: {detail}"},
        {"xprof-says", Info, whole, "{file}: XProf says: {detail}"},
        {"snapshot-earlier-tensors", Info, whole,
         "{file}: {#tensor was|tensors were} allocated before the snapshot's history begins; they are shown at its "
         "start"},
        {"snapshot-without-history", Info, whole,
         "{file}: the snapshot has no history, so it shows what was alive when it was taken, and no earlier peak; call "
         "torch.cuda.memory._record_memory_history() first"},
        {"no-activity-recorded", Info, whole, "{file}: the profiler recorded no CUDA or NVTX activity"},
        {"nsight-systems-says", Info, whole, "{file}: Nsight Systems says: {detail}"},

        // About files that are opened together.
        {"file-skipped", Warning, whole, "skipped: {cause}"},
        {"folder-not-read", Info, whole,
         "The folder {folder}<, like {more} more,> lies beside traces, and was not read; name it to have it read."},
        {"rank-empty", Warning, incomplete,
         "{file}: it holds nothing, unlike the files that are named like it, so it seems cut off"},
        {"rank-repeated", Warning, whole,
         "Rank {rank} ran at different times in {files}< (likewise {others})>. These are different jobs: "
         "{consequence}."},
        {"ranks-apart", Warning, whole,
         "The ranks did not run together: {early} ended {break_ns} before {late} began. {verdict}: {consequence}."},
        {"ranks-missing", Warning, whole,
         "No file holds {ranks}, next to {files}. Totals and waits between ranks cover only the ranks that are here."},
        {"clocks-far-apart", Info, whole,
         "{file}: it lies over an hour from the files before it, so it is of another run or on another clock"},
        {"clocks-unrelated", Info, whole,
         "{file}: its clock has nothing in common with that of the files before it, so the two are set to begin "
         "together"},
        {"events-counted-once", Info, whole, "{file}: <{some} of >its events count once, as {other} gives them"},
        {"totals-counted-once", Info, whole, "{file}: its {kinds} count once, as {giver} them"},
        {"metrics-disputed", Warning, whole,
         "Several files give different values for one metric of {kernel}< and {more} more kernels>. All are listed, "
         "but "
         "a verdict rests on one; open the files one at a time to tell them apart."},
        {"metrics-owner-unknown", Warning, whole,
         "{file}: several processes launch its kernels, and nothing says whose its metrics are, so they may be shown "
         "on "
         "another's launches; open it alone, or beside the timeline of its own process"},
    });
}();

/// A row of the table. A code that is not in it does not compile.
class NoticeCode {
public:
    consteval NoticeCode(const char* code) {  // NOLINT(*-explicit-*): a code is written as its text.
        while (noticeTable.at(m_index).code != code) ++m_index;
    }
    /// For a code that has come from the collector.
    static constexpr std::optional<NoticeCode> at(std::uint16_t index) {
        NoticeCode code;
        code.m_index = index;
        return index < noticeTable.size() ? std::optional(code) : std::nullopt;
    }

    constexpr std::uint16_t index() const { return m_index; }

private:
    constexpr NoticeCode() = default;

    std::uint16_t m_index = 0;
};

}  // namespace kt
