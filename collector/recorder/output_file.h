#pragma once

#include <string>
#include <string_view>

#include "model/base/draft_file.h"
#include "model/base/files.h"
#include "model/base/result.h"

namespace kt::recorder {

/// Replaces %r (rank), %h (host), %p (the recorder's pid), %q{VARIABLE} and %%.
Result<std::string> expandOutputName(std::string_view pattern);

/// The file that a recording goes to. It is claimed before the program runs, so that a bad path costs no run and two
/// recorders never share one, but an old file is emptied only once the program has started. A claim that ends with
/// neither `begin` nor `keep` leaves things as they were before it.
class OutputFile {
public:
    static Result<OutputFile> claim(const std::string& path, Replacing replacing);
    /// The first free one of STEM.ktrace, STEM-2.ktrace, ...
    static Result<OutputFile> claimFree(const std::filesystem::path& stem);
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

    /// Its name still leads to it.
    bool isInPlace() const;
    /// Commits a draft for `path`, and goes on with that file.
    Status replaceWith(DraftFile& draft);

    /// For a file that was moved, removed or replaced: finds it, or copies it to a free name. `path` then leads to it.
    /// Gives a sentence that says so, or none where the file is in place.
    Result<std::string> recover();

    /// Another program has written over the bytes that were there at the last call.
    bool wasOverwritten();
    /// Leaves the file to that program, and goes on with an empty one of a free name.
    Status moveOn();

private:
    OutputFile(std::string path, OpenFile file, bool created)
        : m_path(std::move(path)), m_file(std::move(file)), m_provisional(created) {}

    void takeOver(OutputFile& other);

    std::string m_path;
    OpenFile m_file;
    bool m_provisional;   ///< The claim made the file, and nobody has kept it yet.
    std::string m_start;  ///< The first bytes, as they were last seen.
};

}  // namespace kt::recorder
