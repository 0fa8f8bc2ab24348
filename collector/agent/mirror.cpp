#include "collector/agent/mirror.h"

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/base/draft_file.h"

namespace kt::remote {

namespace fs = std::filesystem;

Mirror::Mirror(const Link& link, RunFolder run)
    : m_link(link),
      m_run(std::move(run)),
      m_userNamed(OutputNames::from(wordsIn(m_run.outputNames())).stem.empty()),
      m_output(m_run.console(standardOutput)),
      m_errors(m_run.console(standardError)) {}

Result<Mirror::News> Mirror::read(const fs::path& path) {
    // Opened anew each time, because only that makes NFS show what another node has written.
    OpenFile file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno == ENOENT) return News{};
    struct stat state{};
    if (!file || fstat(file.get(), &state) != 0) return failWithErrno("cannot read " + path.string());
    // An empty file is only a claim, and must not replace one at the near end: the program may fail to start.
    if (state.st_size == 0) return News{};
    Position& position = m_positions[path];
    News news{.afresh = !position.file || position.inode != state.st_ino || position.offset > state.st_size};
    position = {std::move(file), state.st_ino, news.afresh ? 0 : position.offset};
    news.bytes.resize(std::min(chunkBytes, static_cast<std::size_t>(state.st_size - position.offset)));
    const ssize_t size = pread(position.file.get(), news.bytes.data(), news.bytes.size(), position.offset);
    if (size < 0) return failWithErrno("cannot read " + path.string());
    news.bytes.resize(static_cast<std::size_t>(size));
    position.offset += size;
    return news;
}

/// Empty where the user chose the name.
std::string Mirror::freeStemOf(const fs::path& trace) const {
    constexpr std::string_view mark = "-snapshot";
    const std::string stem = trace.stem();
    const std::size_t at = stem.rfind(mark);
    if (at != std::string::npos && fs::exists(m_run.traces() / (stem.substr(0, at) + ".ktrace")))
        return stem.substr(0, at + mark.size());
    return m_userNamed ? "" : stem;
}

Status Mirror::readFiles(Kind kind, const fs::path& folder, std::vector<Message>& messages) {
    for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
        if (kind == Kind::Trace ? path.extension() != ".ktrace" : isDraftName(path)) continue;
        Result<News> news = read(path);
        if (!news) return fail(news.error());
        if (news->bytes.empty() && !news->afresh) continue;
        Message heading{kind, {path.filename(), news->afresh ? "new" : ""}};
        if (kind == Kind::Trace && news->afresh)
            heading.fields.insert(heading.fields.end(),
                                  {freeStemOf(path), readWholeFile(m_run.localNames() / path.filename()).value_or("")});
        messages.push_back(std::move(heading));
        messages.push_back({Kind::Data, {std::move(news->bytes)}});
    }
    return {};
}

Status Mirror::readConsole(std::vector<Message>& messages) {
    for (const auto& [kind, stream, reader] :
         {std::tuple(Kind::Output, standardOutput, &m_output), std::tuple(Kind::Errors, standardError, &m_errors)}) {
        Result<SpoolReader::Piece> piece = reader->read();
        if (!piece) return fail(piece.error());
        if (piece->skippedBytes > 0)
            messages.push_back({Kind::Errors,
                                {fmt::format("kerneltrail: {} bytes of {} are left out: they arrived before, or lay "
                                             "beyond the last {} MiB, which are kept while nobody follows\n",
                                             piece->skippedBytes, stream, (segmentLimit * segmentBytes) >> 20)}});
        if (!piece->bytes.empty()) messages.push_back({kind, {std::move(piece->bytes)}});
        if (piece->finishedSegment)
            messages.push_back({Kind::Delivered, {stream, std::to_string(*piece->finishedSegment)}});
    }
    return {};
}

Status Mirror::readStatusStreams(std::vector<Message>& messages) {
    std::error_code none;
    for (const fs::directory_entry& entry : fs::directory_iterator(m_run.statusStreams(), none)) {
        Result<News> news = read(entry.path());
        if (!news) return fail(news.error());
        if (!news->bytes.empty()) messages.push_back({Kind::Status, {entry.path().filename(), std::move(news->bytes)}});
    }
    return {};
}

Result<bool> Mirror::step() {
    // The console is read first and sent last, so that a file which it names has its name at the near end by then.
    std::vector<Message> console;
    std::vector<Message> messages;
    const Status read = readStatusStreams(console)
                            .and_then([&] { return readConsole(console); })
                            .and_then([&] { return readFiles(Kind::Trace, m_run.traces(), messages); })
                            .and_then([&] { return readFiles(Kind::Log, m_run.logs(), messages); });
    if (!read) return fail(read.error());
    std::ranges::move(console, std::back_inserter(messages));
    for (const Message& message : messages) {
        if (const Status sent = m_link.send(message); !sent) return fail(sent.error());
    }
    return !messages.empty();
}

}  // namespace kt::remote
