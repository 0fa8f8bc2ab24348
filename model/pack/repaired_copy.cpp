#include "model/pack/repaired_copy.h"

#include <fmt/format.h>

#include "model/base/draft_file.h"
#include "model/export/export.h"
#include "model/import/common/byte_source.h"
#include "model/store/ktrace_reader.h"
#include "model/store/ktrace_writer.h"

namespace kt {

Status writeRepairedCopy(const std::string& path, const std::string& copy, Progress& progress) {
    if (!copy.ends_with(".ktrace")) return fail("the name of a repaired copy must end in .ktrace");
    if (Status usable = checkExportPath(copy, {&path, 1}, true); !usable) return usable;
    const auto input = Input::open(path);
    if (!input) return fail(input.error());
    constexpr std::size_t headBytes = 512;
    if (!isKtrace((*input)->peek(headBytes)))
        return fail(fmt::format("{} is no .ktrace file, and only those need a repaired copy", path));
    Result<DraftFile> draft = DraftFile::create(copy);
    if (!draft) return fail(draft.error());

    KtraceWriter writer([&](std::string_view bytes) { return draft->write(bytes); });
    const ImportOptions options;
    ImportContext context{path, options, writer, progress};
    return readKtrace(**input, context).and_then([&] { return writer.finish(); }).and_then([&] {
        return draft->commit();
    });
}

}  // namespace kt
