#include "gui/code/lines_page.h"

#include <QHeaderView>
#include <QPushButton>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <algorithm>
#include <map>

#include "gui/common/fonts.h"
#include "gui/common/palette.h"
#include "gui/common/source_files.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/tables/totals_bar.h"
#include "model/base/names.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

enum CodeColumn { NumberColumn, OwnColumn, InclusiveColumn, IdleColumn, CodeTextColumn };

double shareOf(std::int64_t partNs, std::int64_t wholeNs) {
    return static_cast<double>(partNs) / static_cast<double>(std::max<std::int64_t>(wholeNs, 1));
}

/// An item's position in `CodeFacts::lines`.
QVariant rowOfItem(const QTreeWidgetItem* item) {
    return item ? item->data(0, Qt::UserRole) : QVariant();
}

class PlaceDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        constexpr int margins = 8;
        QStyledItemDelegate::initStyleOption(option, index);
        option->text = elidePlace(option->text, option->fontMetrics, option->rect.width() - margins);
    }
};

}  // namespace

QString elidePlace(const QString& text, const QFontMetrics& metrics, int room) {
    const QString place = text.section("  ", 0, 0);
    const qsizetype colon = place.lastIndexOf(':');
    if (colon < 0 || metrics.horizontalAdvance(place + "  …") <= room)
        return metrics.elidedText(text, Qt::ElideRight, room);
    const QString number = place.mid(colon);
    return metrics.elidedText(place.left(colon), Qt::ElideMiddle, room - metrics.horizontalAdvance(number)) + number;
}

LinesPage::LinesPage()
    : m_lines(makeTree(tr("Lines"), {tr("Line"), tr("GPU time"), tr("GPU idle")}, {1, 2}, 0)),
      m_totals(TotalsBar::under(m_lines)),
      m_source(makeTree(tr("Source"), {tr("Line"), tr("GPU time"), tr("With callees"), tr("GPU idle"), tr("Source")},
                        {NumberColumn, OwnColumn, InclusiveColumn, IdleColumn}, CodeTextColumn)),
      m_fileTotals(TotalsBar::under(m_source)),
      m_path(new ElidedLabel("muted")),
      m_locate(new QPushButton(tr("Locate the File…"))) {
    m_source->setColumnWidth(NumberColumn, fontMetrics().horizontalAdvance("000000") + 8);
    auto* file = new QWidget;
    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(8, 2, 8, 2);
    heading->addWidget(m_path, 1);
    heading->addWidget(m_locate);
    QBoxLayout* column = tightLayout(Qt::Vertical, file);
    m_fileTotals->setAccessibleName(tr("Totals of the file"));
    column->addWidget(m_fileTotals->parentWidget(), 1);
    column->addLayout(heading);
    auto* splitter = new QSplitter;
    splitter->addWidget(m_totals->parentWidget());
    splitter->addWidget(file);
    splitter->setSizes({1000, 1900});
    tightLayout(Qt::Vertical, this)->addWidget(splitter);
    setFocusProxy(m_lines);

    m_lines->setItemDelegateForColumn(0, new PlaceDelegate(m_lines));
    for (QTreeWidget* tree : {m_lines, m_source}) {
        connect(tree, &QTreeWidget::currentItemChanged, this, &LinesPage::choose);
        connect(tree, &QTreeWidget::itemClicked, this, &LinesPage::choose);  // It may be current already.
    }
    connect(m_locate, &QPushButton::clicked, this, [this] {
        locateSource(this, toQString(m_file.value_or("")), [this](const QString& /*found*/) {
            m_file.reset();
            choose(m_lines->currentItem());
        });
    });
}

void LinesPage::setFacts(const CodeFactsPtr& facts) {
    m_facts = facts;
    m_file.reset();
    m_totals->setTotals({{1, toQString(formatDuration(facts->gpuNs))}, {2, toQString(formatDuration(facts->idleNs))}});
    const QSignalBlocker quiet(m_lines);
    m_lines->clear();
    for (const LineSum& sum : facts->lines) {
        const std::string place = sum.file.empty() ? "" : lineLabel({.file = sum.file, .line = sum.line}) + "  ";
        auto* item = new QTreeWidgetItem(m_lines, {toQString(place + shortName(sum.function))});
        item->setData(0, Qt::UserRole, m_lines->topLevelItemCount() - 1);
        item->setToolTip(0, plainToolTip(item->text(0) + '\n' + toQString(sum.file)));
        setTime(item, 1, sum.gpuNs);
        setHeat(item, 1, shareOf(sum.gpuNs, facts->gpuNs), seriesColor(0, palette()));
        setTime(item, 2, sum.idleNs);
        setHeat(item, 2, shareOf(sum.idleNs, facts->idleNs), seriesColor(1, palette()));
        item->setHidden(sum.file.empty() && sum.count == 0 && sum.idleNs == 0);
    }
    showLine(0);
}

bool LinesPage::chooseByName(const QString& line, const QString& /*module*/) {
    const auto found = std::ranges::find_if(m_facts->lines, [wanted = line.toStdString()](const LineSum& sum) {
        return !sum.file.empty() && lineLabel({.file = sum.file, .line = sum.line}) == wanted;
    });
    if (found != m_facts->lines.end()) choose(m_lines->topLevelItem(static_cast<int>(found - m_facts->lines.begin())));
    return found != m_facts->lines.end();
}

void LinesPage::reveal(std::uint32_t work) {
    const ContextId line = m_facts->index[m_facts->work[work].context].line;
    const Frame frame = line != ContextId::None ? m_facts->trace->frame(line) : Frame();
    const auto found = std::ranges::find_if(m_facts->lines, [&](const LineSum& sum) {
        return sum.file == frame.file && sum.line == frame.line && std::ranges::binary_search(sum.work, work);
    });
    if (found != m_facts->lines.end()) showLine(found - m_facts->lines.begin());
}

void LinesPage::choose(const QTreeWidgetItem* item) {
    const QVariant row = rowOfItem(item);
    if (!row.isValid()) return;
    showLine(row.toUInt());
    const LineSum& sum = m_facts->lines[row.toUInt()];
    Q_EMIT chosen(sum.work);
    if (sum.work.empty() && sum.idleNs > 0) Q_EMIT idleLineChosen(row.toUInt());
}

void LinesPage::showLine(std::size_t row) {
    const QSignalBlocker quietLines(m_lines);
    const QSignalBlocker quietSource(m_source);
    m_lines->setCurrentItem(m_lines->topLevelItem(static_cast<int>(row)));
    if (m_file != m_facts->lines[row].file) showFile(m_facts->lines[row].file);
    for (int index = 0; index < m_source->topLevelItemCount(); ++index) {
        QTreeWidgetItem* item = m_source->topLevelItem(index);
        if (rowOfItem(item) != static_cast<int>(row) || item == m_source->currentItem()) continue;
        m_source->setCurrentItem(item);
        m_source->scrollToItem(item, QAbstractItemView::PositionAtCenter);
    }
}

void LinesPage::showFile(std::string_view file) {
    m_file = file;
    const auto stored = std::ranges::find(m_facts->trace->sourceFiles(), file, &SourceFile::path);
    const bool isStored = stored != m_facts->trace->sourceFiles().end();
    std::map<std::uint32_t, std::size_t> rows;
    for (std::size_t row = 0; row < m_facts->lines.size(); ++row)
        if (const LineSum& sum = m_facts->lines[row]; sum.file == file && sum.line) rows[*sum.line] = row;
    const QStringList text = rows.empty() ? QStringList()
                                          : sourceTextLines(isStored ? QByteArray::fromStdString(stored->text)
                                                                     : readSource(toQString(file)));

    std::int64_t gpuNs = 0;
    std::int64_t idleNs = 0;
    for (const auto& [number, row] : rows) {
        gpuNs += m_facts->lines[row].gpuNs;
        idleNs += m_facts->lines[row].idleNs;
    }
    m_fileTotals->setTotals(
        {{OwnColumn, toQString(formatDuration(gpuNs))}, {IdleColumn, toQString(formatDuration(idleNs))}});
    m_fileTotals->setHidden(rows.empty());
    m_source->clear();
    for (std::uint32_t number = 1; number <= text.size(); ++number) {
        const auto row = rows.find(number);
        addSourceRow(number, text[number - 1], row != rows.end() ? std::optional(row->second) : std::nullopt);
    }
    for (const auto& [number, row] : rows)
        if (number == 0 || number > text.size()) addSourceRow(number, {}, row);
    m_locate->setVisible(text.isEmpty() && !rows.empty());
    const QString note = file.empty()
                             ? tr("This work has no stack. PyTorch's profiler keeps stacks with with_stack=True.")
                         : rows.empty()   ? tr("%1 has no line information: build it with -g.")
                         : isStored       ? tr("%1, as it was recorded")
                         : text.isEmpty() ? tr("%1 is not on this machine.")
                                          : tr("%1, as it is now");
    m_path->setText(file.empty() ? note : note.arg(toQString(file)));
}

void LinesPage::addSourceRow(std::uint32_t number, const QString& text, std::optional<std::size_t> row) {
    auto* item = new QTreeWidgetItem(m_source, {QString::number(number)});
    item->setTextAlignment(NumberColumn, Qt::AlignRight | Qt::AlignVCenter);
    item->setForeground(NumberColumn, mutedTextColor(palette()));
    item->setText(CodeTextColumn, text);
    if (row) item->setToolTip(CodeTextColumn, plainToolTip(text.trimmed()));
    item->setFont(CodeTextColumn, fixedFont());
    if (!row) return;
    const LineSum& sum = m_facts->lines[*row];
    item->setData(0, Qt::UserRole, static_cast<int>(*row));
    setTime(item, OwnColumn, sum.gpuNs);
    setTime(item, InclusiveColumn, sum.totalGpuNs);
    setTime(item, IdleColumn, sum.idleNs);
    setHeat(item, OwnColumn, shareOf(sum.gpuNs, m_facts->gpuNs), seriesColor(0, palette()));
    setHeat(item, IdleColumn, shareOf(sum.idleNs, m_facts->idleNs), seriesColor(1, palette()));
}

}  // namespace kt::gui
