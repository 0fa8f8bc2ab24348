// Uses no CUDA, and is built without frame pointers.
//   cpu_split SECONDS          spends 75% of that CPU time in threeQuarters and 25% in oneQuarter
//   cpu_split SECONDS family   does so in a named thread and in a forked child, while the main thread sleeps
//   cpu_split SECONDS jit      does so below generated code, which it lists in its perf map only as it ends
//   cpu_split SECONDS stay     does the same, but then says "done" and stays, without a perf map
//   cpu_split SECONDS heir     does so in a forked child, below generated code that only the parent's perf map lists
//   cpu_split SECONDS work     does a fixed amount of work instead, and prints the CPU time that it took
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string>
#include <thread>

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/generated_caller.h"

namespace {

double seconds = 1;
volatile std::uint64_t result = 1;

double threadSeconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

[[gnu::always_inline]] inline void spin(long rounds) {
    std::uint64_t value = result;
    for (long round = 0; round < rounds; ++round) value = value * 6364136223846793005U + (value >> 7U);
    result = value;
}

}  // namespace

[[gnu::noinline]] void threeQuarters() {
    for (const double end = threadSeconds() + 0.75 * seconds; threadSeconds() < end;) spin(100'000);
}

[[gnu::noinline]] void oneQuarter() {
    for (const double end = threadSeconds() + 0.25 * seconds; threadSeconds() < end;) spin(100'000);
}

[[gnu::noinline]] void both() {
    threeQuarters();
    oneQuarter();
    result = 0;  // So that the last call is no jump.
}

int throughGeneratedCode(const std::string& mode) {
    const GeneratedCaller generated = generateCaller();
    if (!generated) return 1;
    if (mode != "heir") generated(both);
    if (mode == "stay") {
        std::puts("done");
        std::fflush(stdout);
        return pause();
    }
    const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
    std::ofstream(path) << "no entry\n" << reinterpret_cast<void*>(generated) << " 20 void Script.run(int, int)\n";
    std::printf("%s", path.c_str());
    if (mode == "heir" && fork() == 0) {
        generated(both);
        _exit(0);
    }
    wait(nullptr);
    return 0;
}

int main(int count, char** arguments) {
    if (count > 1) seconds = std::strtod(arguments[1], nullptr);
    const std::string mode = count > 2 ? arguments[2] : "";
    if (mode == "jit" || mode == "stay" || mode == "heir") return throughGeneratedCode(mode);
    if (mode == "work") {
        spin(static_cast<long>(seconds * 5e8));
        std::printf("%.6f\n", threadSeconds());
    } else if (mode == "family") {
        if (fork() == 0) {
            oneQuarter();
            _exit(0);
        }
        std::thread([] {
            pthread_setname_np(pthread_self(), "helper");
            threeQuarters();
        }).join();
        wait(nullptr);
    } else {
        both();
    }
    return 0;
}
