#pragma once

#include <string>
#include <string_view>

#include "collector/process/files.h"
#include "model/base/result.h"

namespace kt::recorder {

/// Replaces %r (rank), %h (host), %p (the recorder's pid), %q{VARIABLE} and %%.
Result<std::string> expandOutputName(std::string_view pattern);

/// The file that a recording goes to. It is claimed before the program runs, so that a bad path costs no run and two
/// recorders never share one, but an old file is emptied only once the program has started. A claim that ends with
/// neither `begin` nor `keep` leaves things as they were before it.
class OutputFile {
public:
    static Result<OutputFile> claim(const std::string& path, bool mayReplace);
    /// The first free one of STEM.ktrace, STEM-2.ktrace, ...
    static Result<OutputFile> claimFree(const std::string& stem);
    OutputFile(OutputFile&&) = default;
    OutputFile& operator=(OutputFile&&) = delete;
    ~OutputFile();

    const std::string& path() const { return m_path; }
    int descriptor() const { return m_file.get(); }
    /// It is no pipe and no device.
    bool isRegular() const;

    /// Empties the file, and keeps it.
    void begin();
    void keep() { m_provisional = false; }

private:
    OutputFile(std::string path, OpenFile file, bool created)
        : m_path(std::move(path)), m_file(std::move(file)), m_provisional(created) {}

    std::string m_path;
    OpenFile m_file;
    bool m_provisional;  ///< The claim made the file, and nobody has kept it yet.
};

}  // namespace kt::recorder
