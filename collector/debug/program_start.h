#pragma once

// cuda-gdb would start a program through a shell, with its own streams and environment. Instead it is told to start
// `kerneltrail debug --become N`, which reads the program's words and surroundings from descriptor N and becomes it.
// So they arrive byte for byte, and neither a shell nor a file ever sees them.

#include <string>
#include <vector>

#include "model/base/child_process.h"

namespace kt::debug {

class ProgramStart {
public:
    static Result<ProgramStart> prepare(const os::ChildSpec& spec);

    /// The file that the system will run: the program, or the interpreter of a script.
    const std::string& executable() const { return m_executable; }
    /// For the debugger's `exec-wrapper`.
    std::string wrapper() const;
    /// Lets the descriptors pass to the debugger. For its `ChildSpec::prepare`.
    void handOver() const;

private:
    std::string m_executable;
    std::vector<OpenFile> m_files;  ///< The three streams, then the description.
};

/// Returns only where the program could not be started.
Error becomeProgram(int descriptor);

}  // namespace kt::debug
