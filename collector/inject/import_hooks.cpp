#include "collector/inject/import_hooks.h"

#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <alloca.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/inject/cuda_functions.h"
#include "collector/inject/guard.h"
#include "collector/inject/thread_barrier.h"

namespace kt::inject {
namespace {

void (*leaving)() = nullptr;
void (*secondSubscriber)(std::string_view name) = nullptr;
decltype(&cuptiSubscribe) realSubscribe = nullptr;

// This library's own imports are left alone, so these reach the real functions.
template <auto Real, class... Arguments>
auto leave(Arguments... arguments) {
    guarded(leaving);
    return Real(arguments...);
}

/// execl and execlp, which take their arguments as a list.
template <auto Real>
int leaveWithList(const char* path, const char* first, ...) {
    va_list list;
    va_start(list, first);
    std::size_t count = 1;
    for (const char* next = first; next; next = va_arg(list, const char*)) ++count;
    va_end(list);
    auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));  // malloc is not safe after a fork.
    arguments[0] = const_cast<char*>(first);
    va_start(list, first);
    for (std::size_t index = 1; index < count; ++index) arguments[index] = va_arg(list, char*);
    va_end(list);
    return leave<Real>(path, arguments);
}

// Both forms go to the CUPTI that we record with, which refuses. The program's may be another copy, and of another
// major version.
CUptiResult subscribeWithParameters(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data,
                                    CUpti_SubscriberParams* params) {
    guarded([&] { secondSubscriber(params && params->subscriberName ? params->subscriberName : ""); });
    const CUptiResult result = realSubscribe(handle, callback, data);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED && params && params->oldSubscriberName)
        std::snprintf(params->oldSubscriberName, params->oldSubscriberSize, "CUPTI for %s", subscriberName);
    return result;
}

CUptiResult subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
    return subscribeWithParameters(handle, callback, data, nullptr);
}

void* replacementFor(std::string_view name) {
    using Words = char* const*;
    if (name == "_exit" || name == "_Exit") return reinterpret_cast<void*>(&leave<_exit, int>);
    if (name == "abort") return reinterpret_cast<void*>(&leave<std::abort>);
    if (name == "execv") return reinterpret_cast<void*>(&leave<execv, const char*, Words>);
    if (name == "execvp") return reinterpret_cast<void*>(&leave<execvp, const char*, Words>);
    if (name == "execve") return reinterpret_cast<void*>(&leave<execve, const char*, Words, Words>);
    if (name == "execvpe") return reinterpret_cast<void*>(&leave<execvpe, const char*, Words, Words>);
    if (name == "execl") return reinterpret_cast<void*>(&leaveWithList<execv>);
    if (name == "execlp") return reinterpret_cast<void*>(&leaveWithList<execvp>);
    if (name == "cuptiSubscribe") return reinterpret_cast<void*>(&subscribe);
    if (name == "cuptiSubscribe_v2") return reinterpret_cast<void*>(&subscribeWithParameters);
    return nullptr;
}

template <class T>
T* at(std::uintptr_t address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): ELF tables hold addresses as numbers.
}

/// One loaded library or program.
class LoadedObject {
public:
    explicit LoadedObject(const dl_phdr_info& info)
        : m_base(info.dlpi_addr), m_segments(info.dlpi_phdr, info.dlpi_phnum) {}

    std::uintptr_t base() const { return m_base; }

    const ElfW(Phdr) * segmentAround(std::uintptr_t address, ElfW(Word) type) const {
        for (const auto& segment : m_segments)
            if (segment.p_type == type && address - m_base - segment.p_vaddr < segment.p_memsz) return &segment;
        return nullptr;
    }

    /// `table` and `tableBytes` are the dynamic tags of a table of relocations.
    template <class Replace>
    void redirectImports(int table, int tableBytes, const Replace& replace) const {
        std::array<std::uintptr_t, DT_NUM> tags{};
        for (const auto& segment : m_segments) {
            if (segment.p_type != PT_DYNAMIC) continue;
            for (const auto* entry = at<ElfW(Dyn)>(m_base + segment.p_vaddr); entry->d_tag != DT_NULL; ++entry)
                if (entry->d_tag > 0 && entry->d_tag < DT_NUM) tags[entry->d_tag] = entry->d_un.d_ptr;
        }
        // The loader has made these addresses absolute, except in the vDSO, which imports nothing.
        if (table == DT_JMPREL && tags[DT_PLTREL] != DT_RELA) return;
        for (const int tag : {table, DT_SYMTAB, DT_STRTAB})
            if (!segmentAround(tags[tag], PT_LOAD)) return;
        for (const auto& slot : std::span(at<ElfW(Rela)>(tags[table]), tags[tableBytes] / sizeof(ElfW(Rela)))) {
            const auto& symbol = at<ElfW(Sym)>(tags[DT_SYMTAB])[ELF64_R_SYM(slot.r_info)];
            if (symbol.st_shndx != SHN_UNDEF || symbol.st_value != 0) continue;
            if (void* replacement = replace(at<char>(tags[DT_STRTAB] + symbol.st_name)))
                overwrite(m_base + slot.r_offset, replacement);
        }
    }

private:
    void overwrite(std::uintptr_t address, void* value) const {
        const std::uintptr_t pageBytes = getpagesize();
        const std::uintptr_t page = address & ~(pageBytes - 1);
        // The loader protects only the whole pages of this segment.
        const auto* relro = segmentAround(address, PT_GNU_RELRO);
        const bool locked = relro && page + pageBytes <= m_base + relro->p_vaddr + relro->p_memsz;
        if (locked && mprotect(at<void>(page), pageBytes, PROT_READ | PROT_WRITE) != 0) return;
        __atomic_store_n(at<void*>(address), value, __ATOMIC_RELEASE);
        if (locked) mprotect(at<void>(page), pageBytes, PROT_READ);
    }

    std::uintptr_t m_base;
    std::span<const ElfW(Phdr)> m_segments;
};

std::vector<std::pair<std::string, LoadedObject>> loadedObjects() {
    std::vector<std::pair<std::string, LoadedObject>> objects;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* list) {
            guarded([&] { static_cast<decltype(objects)*>(list)->emplace_back(info->dlpi_name, *info); });
            return 0;
        },
        &objects);
    return objects;
}

bool standsFor(void* handle, const LoadedObject& object) {
    link_map* map = nullptr;
    return dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 && map->l_addr == object.base();
}

}  // namespace

void installImportHooks(void (*beforeLeaving)(), void (*onSecondSubscriber)(std::string_view name), void* cupti) {
    leaving = beforeLeaving;
    secondSubscriber = onSecondSubscriber;
    realSubscribe = KT_FIND(cupti, cuptiSubscribe);
    fenceAllThreads();  // A thread that jumps to a hook must see all that the hook needs.
    // Listed first and opened afterwards: dlopen within the listing would take the loader's locks in the wrong order.
    for (const auto& [name, object] : loadedObjects()) {
        // Opening it waits for another thread that may still be relocating it, and keeps it from being unloaded.
        void* handle = dlopen(name.empty() ? nullptr : name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (!handle) continue;
        // Only the jump slots: through those a function is called, and never compared.
        if (standsFor(handle, object) && !object.segmentAround(reinterpret_cast<std::uintptr_t>(&leaving), PT_LOAD))
            object.redirectImports(DT_JMPREL, DT_PLTRELSZ, replacementFor);
        dlclose(handle);
    }
    dlerror();
}

void redirectImport(void* handle, std::string_view name, void* replacement) {
    const auto replace = [&](std::string_view imported) { return imported == name ? replacement : nullptr; };
    fenceAllThreads();
    for (const auto& [path, object] : loadedObjects()) {
        if (!standsFor(handle, object)) continue;
        object.redirectImports(DT_JMPREL, DT_PLTRELSZ, replace);
        object.redirectImports(DT_RELA, DT_RELASZ, replace);  // A library built with -fno-plt has no jump slots.
    }
}

}  // namespace kt::inject
