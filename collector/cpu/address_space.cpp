#include "collector/cpu/address_space.h"

#include <algorithm>
#include <cstring>

#include <elfutils/libdwfl.h>

#include "collector/wire/code_address.h"

namespace kt::perf {
namespace {

constexpr std::size_t mostFrames = 512;
constexpr pid_t anyThread = 1;

}  // namespace

struct AddressSpace::Walk {
    const Sample& sample;
    Registers registers;  ///< Where libdw begins.
    std::vector<Frame> frames;
    std::size_t depth = 0;
    bool resume = false;
    bool cut = false;

    bool read(std::uint64_t address, std::uint64_t* value) {
        const std::uint64_t offset = address - sample.registers[stackPointer];
        if (offset < sample.stack.size() && sample.stack.size() - offset >= sizeof *value) {
            std::memcpy(value, &sample.stack[offset], sizeof *value);
            *value = wire::withoutSignature(*value);  // Only addresses matter to the walk.
            return true;
        }
        // Farther than any stack reaches, it is a wrong guess at a frame pointer.
        cut |= sample.stackCut && offset < (std::uint64_t{64} << 20);
        return false;
    }

    void takeRegisters(Dwfl_Frame* frame) {
        for (unsigned number = 0; number + 1 < registers.size(); ++number)
            dwfl_frame_reg(frame, number, &registers[number]);
    }
};

AddressSpace::AddressSpace(std::uint32_t pid, Binaries& binaries)
    : m_binaries(binaries), m_perfMap(pid, binaries.names), m_inheritedNames(pid, binaries.names) {}

void AddressSpace::map(const Mapping& mapping) {
    // Cut away what the new mapping covers. The kernel does not tell of unmapping.
    auto old = m_regions.upper_bound(mapping.start);
    if (old != m_regions.begin() && std::prev(old)->second.end > mapping.start) --old;
    while (old != m_regions.end() && old->first < mapping.end) {
        auto [start, covered] = std::pair(old->first, old->second);
        old = m_regions.erase(old);
        if (covered.reported) m_session.reset();
        if (covered.end > mapping.end) m_regions.emplace(mapping.end, covered);
        covered.end = mapping.start;
        if (start < mapping.start) m_regions.emplace(start, covered);
    }

    Region region{.end = mapping.end};
    const std::string& path = mapping.path;
    const bool generated = path.starts_with("//anon") || path.starts_with("/memfd:") || !path.starts_with('/');
    if (!generated || path == "[vdso]") {
        region.binary =
            &m_binaries.byPathAndInode.try_emplace({path, mapping.inode}, path, m_binaries.names).first->second;
        region.bias = region.binary->bias(mapping);
    }
    m_regions.insert_or_assign(mapping.start, region);
}

void AddressSpace::inherit(AddressSpace& parent) {
    m_regions = parent.m_regions;
    for (auto& [start, region] : m_regions) region.inherited = true;
    m_session.reset();
    parent.m_perfMap.refresh();
    m_inheritedNames.adopt(parent.m_perfMap);
    m_inheritedNames.adopt(parent.m_inheritedNames);
}

std::string_view AddressSpace::generatedFunction(const Region& region, std::uint64_t address) {
    std::string_view function = m_perfMap.function(address);
    if (function.empty() && region.inherited) function = m_inheritedNames.function(address);
    if (!function.empty()) return function;
    m_perfMap.refresh();
    return m_perfMap.function(address);
}

AddressSpace::Region* AddressSpace::regionAt(std::uint64_t address) {
    auto found = m_regions.upper_bound(address);
    if (found == m_regions.begin()) return nullptr;
    --found;
    return address < found->second.end ? &found->second : nullptr;
}

void AddressSpace::report(Region& region) {
    if (region.bias && !std::exchange(region.reported, true)) region.binary->reportTo(m_session.get(), *region.bias);
}

bool AddressSpace::attach() {
    static const Dwfl_Thread_Callbacks callbacks{
        .next_thread = [](Dwfl*, void*, void**) -> pid_t { return 0; },
        .get_thread = [](Dwfl*, pid_t, void* self, void** thread) { return (*thread = self) != nullptr; },
        .memory_read = [](Dwfl*, Dwarf_Addr address, Dwarf_Word* value,
                          void* self) { return static_cast<AddressSpace*>(self)->m_walk->read(address, value); },
        .set_initial_registers =
            [](Dwfl_Thread* thread, void* self) {
                const Registers& registers = static_cast<AddressSpace*>(self)->m_walk->registers;
                dwfl_thread_state_register_pc(thread, registers.back());
                return dwfl_thread_state_registers(thread, 0, std::tuple_size_v<Registers>, registers.data());
            }};

    m_session = beginDwflSession();
    for (auto& [start, region] : m_regions) region.reported = false;
    // libdw learns the architecture from a module. The others are reported when a stack leads to them.
    for (auto& [start, region] : m_regions) {
        report(region);
        if (region.bias) break;
    }
    if (!dwfl_attach_state(m_session.get(), nullptr, anyThread, &callbacks, this)) m_session.reset();
    return m_session != nullptr;
}

#if defined(__x86_64__)
// Python's stubs have no unwind table, and the interpreter seldom keeps frame pointers. A stub holds one word below its
// return address: padding, or in later versions the saved frame pointer.
bool AddressSpace::leaveGeneratedCode(Dwfl_Frame* frame, std::string_view function, bool innermost) {
    if (innermost || !function.starts_with("py::")) return false;
    Registers& registers = m_walk->registers;
    m_walk->takeRegisters(frame);
    const std::uint64_t stack = registers[stackPointer];
    if (!m_walk->read(stack + 8, &registers.back())) return true;
    if (registers[framePointer] == stack) m_walk->read(stack, &registers[framePointer]);
    registers[stackPointer] += 16;
    m_walk->resume = true;
    return true;
}
#else
// Python's stubs and Java's methods keep a frame record at the top of their frames. libdw would take the link register
// for their return address, though any call that they have made has overwritten it.
bool AddressSpace::leaveGeneratedCode(Dwfl_Frame* frame, std::string_view /*function*/, bool /*innermost*/) {
    Registers& registers = m_walk->registers;
    m_walk->takeRegisters(frame);
    const std::uint64_t record = registers[framePointer];
    m_walk->resume = record >= registers[stackPointer] && m_walk->read(record, &registers[framePointer]) &&
                     m_walk->read(record + 8, &registers.back());
    registers[stackPointer] = record + 16;
    return true;
}
#endif

bool AddressSpace::visit(Dwfl_Frame* frame) {
    Dwarf_Addr address = 0;
    if (!dwfl_frame_pc(frame, &address, nullptr)) return false;
    // Asking for an activation makes libdw unwind this frame, so its module must be known by then.
    if (Region* caller = regionAt(address - 1)) report(*caller);
    bool activation = false;
    if (!dwfl_frame_pc(frame, &address, &activation)) return false;
    if (!activation) --address;  // A return address may lie past the end of its function.

    const Region* region = regionAt(address);
    if (!region) return false;
    std::string_view function;
    if (region->binary) {
        function = region->bias ? region->binary->function(address - *region->bias) : region->binary->label();
    } else {
        function = generatedFunction(*region, address);
    }

    std::vector<Frame>& frames = m_walk->frames;
    const bool sameNamelessFile = function.starts_with('[') && !frames.empty() && frames.back().function == function;
    if (!sameNamelessFile) frames.push_back({function, address});
    if (++m_walk->depth >= mostFrames) {
        m_walk->cut = true;
        return false;
    }
    return region->binary != nullptr || !leaveGeneratedCode(frame, function, activation);
}

std::vector<Frame> AddressSpace::unwind(const Sample& sample) {
    Walk walk{.sample = sample, .registers = sample.registers};
    std::ranges::transform(walk.registers, walk.registers.begin(), wire::withoutSignature);
    if (sample.inKernel) walk.frames.push_back({"[kernel]"});
    m_walk = &walk;
    if (m_session || attach()) {
        const auto visitFrame = [](Dwfl_Frame* frame, void* self) -> int {
            return static_cast<AddressSpace*>(self)->visit(frame) ? DWARF_CB_OK : DWARF_CB_ABORT;
        };
        do {
            // Into the call, as libdw does for every frame but the first.
            if (walk.depth > 0) --walk.registers.back();
            if (Region* region = regionAt(walk.registers.back())) report(*region);
            dwfl_getthread_frames(m_session.get(), anyThread, visitFrame, this);
        } while (std::exchange(walk.resume, false));
    }
    m_walk = nullptr;
    if (walk.frames.empty()) walk.frames.push_back({"[unknown]"});
    if (walk.cut) walk.frames.push_back({"[stack too deep]"});
    return std::move(walk.frames);
}

}  // namespace kt::perf
