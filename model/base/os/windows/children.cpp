#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/processes.h"
#include "model/base/os/windows/calls.h"

namespace kt::os {
namespace {

/// While a handle is open, the process id is not given to another.
struct {
    std::mutex mutex;
    std::map<ProcessId, Handle> handles;
} children;

/// As the C runtime splits a command line again: backslashes count double only before a quote.
std::wstring commandLineOf(const std::vector<std::string>& arguments) {
    std::string line;
    for (const std::string& argument : arguments) {
        line += line.empty() ? "\"" : " \"";
        std::size_t backslashes = 0;
        for (const char letter : argument) {
            if (letter == '"') line.append(backslashes + 1, '\\');
            backslashes = letter == '\\' ? backslashes + 1 : 0;
            line += letter;
        }
        line.append(backslashes, '\\') += '"';
    }
    return wide(line);
}

struct IgnoringCase {
    bool operator()(const std::wstring& one, const std::wstring& other) const {
        return _wcsicmp(one.c_str(), other.c_str()) < 0;
    }
};
using Variables = std::map<std::wstring, std::wstring, IgnoringCase>;

Variables variablesOf(const ChildSpec& spec) {
    Variables variables;
    wchar_t* block = GetEnvironmentStringsW();
    for (std::wstring_view entry = block; !entry.empty(); entry = entry.data() + entry.size() + 1) {
        const std::size_t equals = entry.find(L'=', 1);  // The names of the drives' folders begin with one.
        if (equals != std::wstring_view::npos) variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
    FreeEnvironmentStringsW(block);
    for (const auto& [name, value] : spec.environment) variables[wide(name)] = wide(value);
    return variables;
}

std::wstring blockOf(const Variables& variables) {
    std::wstring block;
    for (const auto& [name, value] : variables) block.append(name).append(L"=").append(value).push_back(L'\0');
    return block + L'\0';
}

Handle inheritableCopyOf(HANDLE handle) {
    HANDLE copy = nullptr;
    DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return Handle(copy);
}

/// Its members are killed when our handle to it closes, however we end.
HANDLE jobThatEndsWithUs() {
    static HANDLE job = [] {
        HANDLE made = CreateJobObjectW(nullptr, nullptr);
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        SetInformationJobObject(made, JobObjectExtendedLimitInformation, &limits, sizeof limits);
        return made;
    }();
    return job;
}

std::optional<int> statusWithin(ProcessId child, DWORD timeoutMs) {
    std::unique_lock lock(children.mutex);
    const auto found = children.handles.find(child);
    if (found == children.handles.end()) return std::nullopt;
    lock.unlock();
    DWORD status = 0;
    if (WaitForSingleObject(found->second.get(), timeoutMs) != WAIT_OBJECT_0) return std::nullopt;
    GetExitCodeProcess(found->second.get(), &status);
    lock.lock();
    children.handles.erase(found);
    return static_cast<int>(status);
}

}  // namespace

Result<ProcessId> startChild(const ChildSpec& spec) {
    if (std::error_code ignored; !spec.folder.empty() && !std::filesystem::exists(spec.folder, ignored))
        return fail("the working directory " + spec.folder + " does not exist");
    Variables variables = variablesOf(spec);
    // Left to itself, Windows would look in the working folder first.
    const auto program = findExecutable(spec.arguments.front(), narrow(variables[L"PATH"]));
    errno = ENOENT;
    if (!program) return failWithErrno("cannot run " + spec.arguments.front());

    const auto streamOf = [&](int number) { return spec.talksOnSockets ? LongToHandle(number) : handleOf(number); };
    const std::array streams{inheritableCopyOf(streamOf(spec.input)), inheritableCopyOf(streamOf(spec.output)),
                             inheritableCopyOf(handleOf(spec.errors))};
    std::vector<HANDLE> inherited;
    for (const Handle& stream : streams)
        if (stream) inherited.push_back(stream.get());
    // Without a list, it would also get what another thread is handing to another child.
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    std::vector<char> space(size);
    STARTUPINFOEXW startup{.StartupInfo = {.cb = sizeof startup,
                                           .dwFlags = STARTF_USESTDHANDLES,
                                           .hStdInput = streams[0].get(),
                                           .hStdOutput = streams[1].get(),
                                           .hStdError = streams[2].get()},
                           .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(space.data())};
    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                              static_cast<void*>(inherited.data()), inherited.size() * sizeof(HANDLE), nullptr,
                              nullptr);

    const bool hasConsole = GetConsoleCP() != 0;
    const DWORD flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | CREATE_SUSPENDED |
                        (spec.outlivesInterrupts ? CREATE_NEW_PROCESS_GROUP : 0) | (hasConsole ? 0 : CREATE_NO_WINDOW);
    PROCESS_INFORMATION started{};
    const bool runs =
        succeeded(CreateProcessW(program->c_str(), commandLineOf(spec.arguments).data(), nullptr, nullptr, TRUE, flags,
                                 blockOf(variables).data(), spec.folder.empty() ? nullptr : wide(spec.folder).c_str(),
                                 &startup.StartupInfo, &started));
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    if (!runs) return failWithErrno("cannot run " + spec.arguments.front());
    if (spec.endsWithUs) AssignProcessToJobObject(jobThatEndsWithUs(), started.hProcess);
    ResumeThread(Handle(started.hThread).get());
    const std::scoped_lock lock(children.mutex);
    return children.handles.emplace(started.dwProcessId, started.hProcess).first->first;
}

int waitForChild(ProcessId child) {
    return statusWithin(child, INFINITE).value_or(EXIT_FAILURE);
}

std::optional<int> pollChild(ProcessId child) {
    return statusWithin(child, 0);
}

Error becomeProgram(std::vector<std::string> arguments) {
    const Result<Finished> finished = runChild({.arguments = std::move(arguments), .endsWithUs = true});
    if (finished) std::exit(finished->status);
    return finished.error();
}

}  // namespace kt::os
