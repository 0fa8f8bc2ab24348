#include <QFileInfo>
#include <QPushButton>
#include <QSplitter>
#include <algorithm>
#include <map>

#include "gui/common/fonts.h"
#include "gui/common/source_files.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/kernel/assembly_pane.h"
#include "gui/kernel/kernel_pages.h"
#include "gui/kernel/sample_rows.h"
#include "gui/tables/totals_bar.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

constexpr std::uint32_t contextLines = 6;
constexpr int fileRole = Qt::UserRole;

/// Adds the sampled lines of one file with those around them. Gives the row of the first of `lines`, if it is there.
QTreeWidgetItem* addFile(QTreeWidget* tree, std::string_view file, const std::vector<SourceLine>& lines) {
    const QStringList text = sourceTextLines(readSource(toQString(file)));
    std::map<std::uint32_t, const SourceLine*> shown;
    for (const SourceLine& line : lines) {
        if (line.file != file || !line.line) continue;
        shown[*line.line] = &line;
        const std::int64_t last = std::min<std::int64_t>(text.size(), std::int64_t{*line.line} + contextLines);
        for (std::uint32_t near = std::max(*line.line, contextLines + 1) - contextLines; near <= last; ++near)
            shown.try_emplace(near);
    }
    addSampleHeading(tree, text.isEmpty() ? tr("%1 (not on this machine)").arg(toQString(file)) : toQString(file));

    const QFont font = fixedFont();
    QTreeWidgetItem* hottest = nullptr;
    for (const auto& [number, line] : shown) {
        QTreeWidgetItem* item = addSampleRow(tree);
        item->setText(LineColumn, QString::number(number));
        item->setData(LineColumn, fileRole, toQString(file));
        item->setText(TextColumn, text.value(qsizetype{number} - 1));
        item->setFont(TextColumn, font);
        if (line) showSamples(item, *line);
        item->setToolTip(TextColumn, plainToolTip(item->text(TextColumn).trimmed()));
        if (line == &lines.front()) hottest = item;
    }
    return hottest;
}

/// Goes to the line with the most samples, and gives its row if it has one.
QTreeWidgetItem* fillTree(SampleTree* tree, const std::vector<SourceLine>& lines) {
    QTreeWidgetItem* hottest = nullptr;
    tree->clear();
    std::vector<std::string_view> files;
    for (const SourceLine& line : lines) {
        if (!line.line) {
            // With no lines to tell apart, each reason gets a row.
            for (const auto& stall : line.stalls) {
                QTreeWidgetItem* item = addSampleRow(tree);
                const double share = static_cast<double>(stall.second) / static_cast<double>(line.samples);
                showSamples(item, {.samples = stall.second, .percent = line.percent * share, .stalls = {stall}});
                if (&stall == &line.stalls.front())
                    item->setText(TextColumn, tr("No line information: build with -lineinfo"));
            }
        } else if (std::ranges::find(files, line.file) == files.end()) {
            files.push_back(line.file);
            if (QTreeWidgetItem* row = addFile(tree, line.file, lines)) hottest = row;
        }
    }
    tree->fitColumns();
    tree->centreOn(hottest);
    return hottest;
}

/// The first of the lines' files that cannot be read here.
QString missingFile(const std::vector<SourceLine>& lines) {
    for (const SourceLine& line : lines)
        if (line.line && !QFileInfo(localSourcePath(toQString(line.file))).isFile()) return toQString(line.file);
    return {};
}

/// Empty for a row that is no line of a file.
QString fileOfRow(const QTreeWidgetItem* row) {
    return row ? row->data(LineColumn, fileRole).toString() : QString();
}

void offerDebugging(QTreeWidget* tree, TraceContext* context) {
    QAction* debug = tree->addAction(tr("Debug at This Line"), tree, [tree, context] {
        const QTreeWidgetItem* row = tree->currentItem();
        Q_EMIT context->debugRequested(fileOfRow(row) + ':' + row->text(LineColumn), {});
    });
    debug->setEnabled(false);
    tree->setContextMenuPolicy(Qt::ActionsContextMenu);
    QObject::connect(tree, &QTreeWidget::currentItemChanged, debug,
                     [debug](const QTreeWidgetItem* row) { debug->setEnabled(!fileOfRow(row).isEmpty()); });
}

/// The tree is already joined with its totals.
QWidget* besideAssembly(SampleTree* tree, const QTreeWidgetItem* hottest, std::vector<Listing> listings) {
    if (listings.empty()) return tree->parentWidget();
    auto* assembly = new AssemblyPane(std::move(listings));
    const auto mark = [assembly](const QTreeWidgetItem* row) {
        if (!fileOfRow(row).isEmpty()) assembly->markLine(fileOfRow(row).toStdString(), row->text(LineColumn).toUInt());
    };
    mark(hottest);
    QObject::connect(tree, &QTreeWidget::currentItemChanged, assembly, mark);
    QObject::connect(assembly, &AssemblyPane::lineChosen, tree, [tree](const std::string& file, std::uint32_t line) {
        const QList<QTreeWidgetItem*> rows = tree->findItems(QString::number(line), Qt::MatchExactly, LineColumn);
        const auto found = std::ranges::find_if(
            rows, [&](const QTreeWidgetItem* row) { return isSameFile(fileOfRow(row).toStdString(), file); });
        tree->setCurrentItem(found == rows.end() ? nullptr : *found);
    });
    auto* both = new QSplitter;
    both->addWidget(tree->parentWidget());
    both->addWidget(assembly);
    both->setSizes({5000, 5000});
    return both;
}

}  // namespace

QWidget* makeSourcePage(TraceContext* context, const TracePtr& trace, std::string_view kernel) {
    const std::vector<SourceLine> lines = sourceLines(*trace, kernel);
    if (lines.empty())
        return makeEmptyPage(
            tr("No samples of this kernel"),
            tr("Build with -lineinfo, and tick “Stalls by source line” in Session Settings, or “Stalls by instruction” "
               "to see its PTX and SASS too. A very short kernel may get no sample."));
    auto* tree = new SampleTree(tr("Line"), tr("Source"));
    tree->setAccessibleName(tr("Samples by source line"));
    const QTreeWidgetItem* hottest = fillTree(tree, lines);
    offerDebugging(tree, context);
    std::uint64_t samples = 0;
    for (const SourceLine& line : lines) samples += line.samples;
    TotalsBar::under(tree)->setTotals({}, tr("Total: %1 samples").arg(toQString(formatCount(samples))));

    auto* page = new QWidget;
    fillWithBase(page);
    auto* locate = new QPushButton(tr("Locate the File…"));
    QBoxLayout* column = tightLayout(Qt::Vertical, page);
    column->addWidget(besideAssembly(tree, hottest, listingsOf(*trace, kernel)), 1);
    column->addWidget(locate, 0, Qt::AlignHCenter);
    locate->setHidden(missingFile(lines).isEmpty());
    // The trace holds the text of the lines' names.
    QObject::connect(locate, &QPushButton::clicked, page, [page, tree, locate, lines, kept = trace] {
        locateSource(page, missingFile(lines), [tree, locate, lines, kept](const QString& /*found*/) {
            fillTree(tree, lines);
            locate->setHidden(missingFile(lines).isEmpty());
        });
    });
    return page;
}

}  // namespace kt::gui
