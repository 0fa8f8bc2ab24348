#include "model/import/binary/archive.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <optional>
#include <utility>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <simdjson.h>

#include "model/base/files.h"
#include "model/base/os/encodings.h"
#include "model/base/os/paths.h"
#include "model/base/os/system.h"
#include "model/base/text.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t tarBlockBytes = archiveHeadBytes;

/// Empty where it cannot be read. On Windows, libarchive converts a name of a known encoding only into wide letters.
std::string nameOf(archive_entry* entry) {
    const char* given = archive_entry_pathname(entry);
    std::string name = given != nullptr ? given : "";
    if (!os::isWindows || (given != nullptr && simdjson::validate_utf8(name))) return name;
    const wchar_t* wide = archive_entry_pathname_w(entry);
    return wide != nullptr ? fs::path(wide).string() : name;
}

/// A name that file systems accept. Its ends stay, since they hold the rank and the kind of file.
std::string withinNameLimit(const std::string& name) {
    constexpr std::size_t mostBytes = os::isWindows ? 56 : 255, keptBytes = os::isWindows ? 16 : 100;
    if (name.size() <= mostBytes) return name;
    const auto letterAt = [&](std::size_t place) {
        for (int step = 0; step < 3 && (static_cast<unsigned char>(name[place]) & 0xc0U) == 0x80; ++step) ++place;
        return place;
    };
    return fmt::format("{}~{:x}~{}", name.substr(0, letterAt(keptBytes)), std::hash<std::string>()(name),
                       name.substr(letterAt(name.size() - keptBytes)));
}

/// A relative path that only leads down, and not far.
fs::path harmlessPath(std::string_view name) {
    constexpr std::size_t mostFolders = 32,
                          mostBytes = os::isWindows ? 20 : 2048;  // Windows' paths end at 260 letters.
    fs::path path;
    std::string rest;
    std::size_t folders = 0;
    for (std::size_t slash = 0; (slash = name.find('/')) != std::string_view::npos; name.remove_prefix(slash + 1)) {
        const std::string_view part = name.substr(0, slash);
        if (part.empty() || part == "." || part == "..") continue;
        if (++folders <= mostFolders && path.native().size() < mostBytes)
            path /= withinNameLimit(os::plainFileName(part));
        else
            rest += "~" + os::plainFileName(part);
    }
    if (!rest.empty()) path /= withinNameLimit(rest);
    return path / (name.empty() || name == "." || name == ".." ? "unnamed" : withinNameLimit(os::plainFileName(name)));
}

/// The oldest tar files have no mark, but each header has the sum of its bytes.
bool hasTarChecksum(std::string_view head) {
    constexpr std::size_t sumOffset = 148, sumBytes = 8;
    if (head.size() < tarBlockBytes || head.substr(0, tarBlockBytes).find('\0') == std::string_view::npos) return false;
    std::string header(head.substr(0, tarBlockBytes));
    const std::string stated = header.substr(sumOffset, sumBytes);
    header.replace(sumOffset, sumBytes, sumBytes, ' ');
    unsigned long sum = 0;
    for (const char byte : header) sum += static_cast<unsigned char>(byte);
    return sum == std::strtoul(stated.c_str(), nullptr, 8);
}

class Unpacker {
public:
    Unpacker(Input& input, fs::path folder, const ImportContext& context)
        : m_input(input), m_folder(std::move(folder)), m_context(context) {}

    Result<Unpacked> run() {
        // libarchive gives names in the encoding of the thread's locale, and none where that lacks their letters.
        const std::shared_ptr<void> locale = os::useUtf8InThisThread();
        // Reading from the start, and not from a zip's index, works for pipes and cut files, and reads no byte twice.
        archive_read_support_format_zip_streamable(m_archive.get());
        archive_read_support_format_tar(m_archive.get());
        int state = archive_read_open(m_archive.get(), this, nullptr, feed, nullptr);
        for (std::size_t members = 0; state >= ARCHIVE_WARN; ++members) {
            archive_entry* entry = nullptr;
            state = archive_read_next_header(m_archive.get(), &entry);
            if (state != ARCHIVE_OK && state != ARCHIVE_WARN) break;
            if (members == maxArchiveMembers)
                return refuse(fmt::format("has more than {} members, which is the limit", maxArchiveMembers));
            if (Status status = unpack(entry, members); !status) return fail(status.error());
        }
        if (m_outOfMemory) throw std::bad_alloc();
        if (state != ARCHIVE_EOF || lacksEndOfTar()) noteDamage();
        return std::move(m_result);
    }

private:
    static la_ssize_t feed(archive* /*unused*/, void* unpacker, const void** data) {
        auto& self = *static_cast<Unpacker*>(unpacker);
        *data = self.m_stored.data();
        try {
            return static_cast<la_ssize_t>(self.m_input.read(self.m_stored));
        } catch (const std::bad_alloc&) {
            self.m_outOfMemory = true;
            return -1;
        }
    }

    tl::unexpected<Error> refuse(std::string_view why) const {
        return fail(fmt::format("{} {}", m_context.fileName, why));
    }

    /// libarchive accepts a tar that stops between two members.
    bool lacksEndOfTar() const {
        archive* reader = m_archive.get();
        return (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
               std::cmp_less(archive_filter_bytes(reader, 0) - archive_read_header_position(reader), tarBlockBytes);
    }

    void noteDamage() {
        if (!m_result.damage.empty()) return;
        const char* said = archive_error_string(m_archive.get());
        m_result.damage = "the archive is cut off or damaged";
        if (said != nullptr) m_result.damage += fmt::format(" ({})", printable(said));
    }

    Status unpack(archive_entry* entry, std::size_t number) {
        const std::string given = nameOf(entry);
        const fs::path name = harmlessPath(given.empty() ? fmt::format("member-{}", number) : given);
        if (archive_entry_is_encrypted(entry) != 0) return refuse("needs a password; unpack it first");
        // PyTorch's checkpoints are zip files too, and often large.
        if (number == 0 && name.filename() == "data.pkl") m_checkpointFolder = name.parent_path() / "data";
        if (name.filename() == "0" && name.parent_path() == m_checkpointFolder)
            return refuse("holds PyTorch's tensors, and no trace");

        const fs::path path = m_folder / name;
        const bool link = archive_entry_filetype(entry) == AE_IFLNK || archive_entry_hardlink(entry) != nullptr;
        if (link)
            m_result.leftOut.push_back(fmt::format("{} is a link, which is not followed", os::portableText(path)));
        const bool array = name.extension() == ".npy";
        if (array && !std::exchange(m_sawArray, true))
            m_result.leftOut.push_back(
                fmt::format("{}, like any .npy, holds NumPy's tensors, and no trace", os::portableText(path)));
        // macOS keeps each file's attributes in a folder of its own.
        const bool wanted = !link && !array && archive_entry_filetype(entry) == AE_IFREG && *name.begin() != "__MACOSX";
        std::ofstream file;
        std::error_code ignored;
        if (wanted) {
            if (fs::exists(path, ignored))
                return refuse(fmt::format("has two members called {}; pack each rank under a name of its own",
                                          printable(os::portableText(name))));
            fs::create_directories(path.parent_path(), ignored);
            file.open(path, std::ios::binary);
        }
        if (Status status = copyData(file); !status || !wanted) return status;
        file.close();
        if (!file) {
            return failWithErrno(fmt::format("cannot unpack {} into {}, which needs room for all of it",
                                             os::portableText(path), os::temporaryFolderVariable));
        }
        if (Input::open(path.string())
                .map([](const auto& member) { return isArchive(member->peek(tarBlockBytes)); })
                .value_or(false)) {
            m_result.leftOut.push_back(fmt::format("{} is an archive within an archive", os::portableText(path)));
            fs::remove(path, ignored);
        }
        return {};
    }

    /// Data that is not wanted is read too, so that it counts against the limit.
    Status copyData(std::ofstream& file) {
        for (std::int64_t weight = 0; file;) {
            const la_ssize_t size = archive_read_data(m_archive.get(), m_plain.data(), m_plain.size());
            if (size < 0) noteDamage();
            if (size <= 0) break;
            // A member that is compressed itself will grow again when it is read.
            constexpr std::int64_t weightOfCompressed = 50;
            if (weight == 0) weight = isCompressed({m_plain.data(), m_plain.data() + size}) ? weightOfCompressed : 1;
            if (!canAfford(weight * size)) {
                return refuse(
                    fmt::format("expands more than {} times, which is the limit; if it holds real traces, "
                                "unpack it first",
                                Input::maxExpansion));
            }
            if (!m_context.progress.report(m_input.fraction())) return cancelled();
            if (file.is_open()) file.write(m_plain.data(), size);
        }
        return {};
    }

    bool canAfford(std::int64_t bytes) {
        const std::uint64_t storedBytes = m_input.storedBytesRead();
        const std::uint64_t earned = Input::maxExpansion * (storedBytes - std::exchange(m_paidBytes, storedBytes));
        m_creditBytes = std::min(m_creditBytes + static_cast<std::int64_t>(earned), mostCreditBytes) - bytes;
        return m_creditBytes >= 0;
    }

    static constexpr auto mostCreditBytes = static_cast<std::int64_t>(Input::expansionAllowanceBytes);

    Input& m_input;
    fs::path m_folder;
    const ImportContext& m_context;
    std::vector<char> m_stored = std::vector<char>(std::size_t{64} << 10);
    std::vector<char> m_plain = std::vector<char>(std::size_t{256} << 10);
    std::unique_ptr<archive, decltype(&archive_read_free)> m_archive{archive_read_new(), archive_read_free};
    std::uint64_t m_paidBytes = 0;  ///< The stored bytes that have earned credit.
    std::int64_t m_creditBytes = mostCreditBytes;
    bool m_outOfMemory = false;
    bool m_sawArray = false;
    std::optional<fs::path> m_checkpointFolder;
    Unpacked m_result;
};

}  // namespace

bool isArchive(std::string_view head) {
    constexpr std::size_t tarMagicOffset = 257;
    const std::string_view tarMagic = head.substr(std::min(tarMagicOffset, head.size()));
    return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06") || hasTarChecksum(head) ||
           (tarMagic.starts_with("ustar") && tarMagic.substr(0, 8).find('\0') != std::string_view::npos);
}

Result<Unpacked> unpackArchive(Input& input, const fs::path& folder, const ImportContext& context) {
    return Unpacker(input, folder, context).run();
}

}  // namespace kt
