#include "gui/common/wording.h"

#include <QDirIterator>
#include <QRegularExpression>

#include <gmock/gmock.h>

#include "gui/common/save_names.h"
#include "gui/common/text.h"
#include "tests/gui/driver.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

using gui::inWindowWords;

/// The strings of a C++ file, with those that stand side by side joined.
QStringList stringsOf(const QString& path) {
    static const QRegularExpression token(
        R"re(//.*|R"(\w*)\((?s:.*?)\)\1"|(?<!\w)'(?:[^'\\]|\\.)'|((?:"(?:[^"\\\n]|\\.)*+"\s*)+))re");
    static const QRegularExpression piece(R"re("((?:[^"\\]|\\.)*+)")re");
    QStringList strings;
    for (const QRegularExpressionMatch& found : token.globalMatch(gui::toQString(readFile(path.toStdString())))) {
        QString text;
        for (const QRegularExpressionMatch& part : piece.globalMatch(found.captured(2))) text += part.captured(1);
        if (text.contains(' ')) strings << text.replace("\\\"", "\"");
    }
    return strings;
}

// A new message that names a flag fails here. Give it words in gui/common/wording.cpp, or list it below with the
// reason.
TEST(Wording, NoMessageThatCanReachTheWindowNamesAFlag) {
    const QRegularExpression forTerminalsOnly(
        "/(text_output|status_stream|launch_options|application|debug/debug)\\.cpp$");
    const QRegularExpression excused(QStringList{
        // Flags of other programs.
        "--(cap-add|gpus all|pause\"|gres=|default-stream|output-format|separateProfileRun)", "which --csv gives",
        "^-(break|stack)-.*", "^--(source|function) .*",
        // The debugger starts the program through this flag.
        ".*--become.*",
        // The window never asks for these, and offers only valid choices.
        "--strict", "^--(column: |time-unit is|size-unit is|decimal-mark is|separator cannot)", "^--log-file and",
        "convert it afterwards with kerneltrail export",
        // The window shows only the summary of `doctor`.
        "^`kerneltrail check[^`]*`$", "start kerneltrail through",
        // The window's own, about the program beside it.
        "Cannot start kerneltrail"}
                                         .join('|'));
    const QRegularExpression flag("(?<![\\w-])--[a-z]|kerneltrail [a-z]");
    int reworded = 0;
    for (const char* top : {"model", "collector", "query", "gui"}) {
        for (QDirIterator files(sourcePath(top).c_str(), {"*.cpp", "*.h"}, QDir::Files, QDirIterator::Subdirectories);
             files.hasNext();) {
            const QString path = files.next();
            if (path.contains(forTerminalsOnly) || path.endsWith("/wording.cpp")) continue;
            for (const QString& text : stringsOf(path).filter(flag)) {
                QString shown = path.contains("/gui/") ? text : inWindowWords(text.toStdString());
                reworded += shown != text;
                EXPECT_FALSE(shown.remove(excused).contains(flag)) << path.toStdString() << ": " << text.toStdString();
            }
        }
    }
    EXPECT_GT(reworded, 50);
}

TEST(Wording, NamesTheControl) {
    EXPECT_EQ(gui::sentence("no allocations. Record with --allocations"),
              "No allocations. Record with “Allocations” in Session Settings.");
    EXPECT_EQ(inWindowWords("Record with --api work or --api all."),
              "Record with “API calls” set to work or “API calls” set to all in Session Settings.");
    EXPECT_EQ(inWindowWords("unless it was recorded with --no-context."),
              "unless it was recorded with “Lines, modules and operators” off in Session Settings.");
    EXPECT_EQ(inWindowWords("no kernel matches --kernels 'a with --power'."),
              "no kernel matches “Kernels to measure” 'a with --power' in Session Settings.");
}

TEST(Wording, LeavesTheUsersTextAlone) {
    for (const char* text :
         {"these children still run: python serve.py --delay 3 --metrics all", "cannot open /data/run with --delay.csv",
          "the range \"warm up with --power on\" never opened", "'use --api all' is not NAME=value",
          "cannot open /home/kerneltrail stats/a.ktrace"})
        EXPECT_EQ(inWindowWords(text), text);
    EXPECT_EQ(inWindowWords("the range \"shorten --delay\" opened only within the delay of 2s; shorten --delay"),
              "the range \"shorten --delay\" opened only within the delay of 2s; shorten “Delay” in Session Settings");
}

TEST(SaveNames, ASuffixComesOnce) {
    const QStringList filters{"Trace (*.ktrace)", "JSON (*.json)", "Compressed (*.json.gz)"};
    EXPECT_EQ(gui::withSuffix("train.py", "ktrace", filters), "train.py.ktrace");
    EXPECT_EQ(gui::withSuffix("run.ktrace", "ktrace", filters), "run.ktrace");
    EXPECT_EQ(gui::withSuffix("run.json.json", "json", filters), "run.json");
    EXPECT_EQ(gui::withSuffix("run.gz", "json.gz", filters), "run.json.gz");
    EXPECT_EQ(gui::withoutRepeatedSuffix("/a/run.json.gz.json.gz", filters), "/a/run.json.gz");
}

TEST(Wording, ATimeStaysWithItsUnitAndALongNameMayBreak) {
    EXPECT_EQ(gui::wrappable("3.121 s from 8 steps"), "3.121\u00a0s from 8 steps");
    EXPECT_EQ(gui::wrappable("aten::mm in enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"),
              "aten::mm in enumerate(\u200bDataLoader)#\u200b_SingleProcessDataLoaderIter.__next__");
}

}  // namespace
}  // namespace kt::test
