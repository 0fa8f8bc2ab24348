#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collector/cpu/perf_records.h"
#include "collector/cpu/symbols.h"

struct Dwfl_Frame;

namespace kt::perf {

struct Frame {
    std::string_view function;  ///< Empty for generated code that its perf map does not list yet.
    std::uint64_t address = 0;
};

/// The files that the sampled processes run, and the names found in them.
struct Binaries {
    NamePool names;
    std::map<std::pair<std::string, std::uint64_t>, Binary> byPathAndInode;
};

/// The code that one process has mapped. Turns its samples into call stacks, by unwind tables where the code has them
/// and by frame pointers where it has none.
class AddressSpace {
public:
    AddressSpace(std::uint32_t pid, Binaries& binaries);

    void map(const Mapping& mapping);
    void inherit(AddressSpace& parent);
    /// Innermost first; never empty.
    std::vector<Frame> unwind(const Sample& sample);
    PerfMap& perfMap() { return m_perfMap; }

private:
    struct Region {
        std::uint64_t end = 0;
        Binary* binary = nullptr;  ///< Null for generated code.
        std::optional<std::uint64_t> bias;
        bool reported = false;
        bool inherited = false;
    };
    struct Walk;

    Region* regionAt(std::uint64_t address);
    std::string_view generatedFunction(const Region& region, std::uint64_t address);
    bool attach();
    void report(Region& region);
    bool visit(Dwfl_Frame* frame);
    /// False where libdw can find the caller. Else it ends this part of the walk, and has the next begin there.
    bool leaveGeneratedCode(Dwfl_Frame* frame, std::string_view function, bool innermost);

    Binaries& m_binaries;
    PerfMap m_perfMap;
    PerfMap m_inheritedNames;  ///< Code from before a fork is listed only in the maps of the ancestors.
    std::map<std::uint64_t, Region> m_regions;  ///< By start; none overlap.
    DwflSession m_session;
    Walk* m_walk = nullptr;  ///< While `unwind` runs.
};

}  // namespace kt::perf
