#include "gui/analysis/findings_page.h"

#include <QHeaderView>
#include <QPushButton>
#include <QScrollArea>
#include <QSignalBlocker>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <algorithm>
#include <memory>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/common/wording.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/report/analysis/analysis_tables.h"

namespace kt::gui {
namespace {

enum FindingColumn { TitleColumn, LineColumn, SavingColumn, RunShareColumn, StepShareColumn };

constexpr int findingRole = Qt::UserRole;
constexpr int explanationRole = Qt::UserRole + 1;

/// Titles differ mostly in their last words, so they wrap. A tree would size each row for one line.
class WrappingDelegate final : public QStyledItemDelegate {
public:
    explicit WrappingDelegate(QTreeWidget* tree) : QStyledItemDelegate(tree), m_tree(tree) {
        tree->setWordWrap(true);
        connect(tree->header(), &QHeaderView::sectionResized, this, [this] { Q_EMIT sizeHintChanged({}); });
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        constexpr int padding = 16;
        const bool spans = m_tree->isFirstColumnSpanned(index.row(), index.parent());
        const int room = (spans ? m_tree->header()->length() : m_tree->columnWidth(0)) -
                         m_tree->indentation() * (index.parent().isValid() ? 2 : 1) - padding;
        const QFontMetrics& metrics = option.fontMetrics;
        const int height = metrics.boundingRect(0, 0, room, 0, Qt::TextWordWrap, index.data().toString()).height();
        return QStyledItemDelegate::sizeHint(option, index) + QSize(0, std::max(height - metrics.height(), 0));
    }

private:
    const QTreeWidget* m_tree;
};

QLabel* addParagraph(QBoxLayout* layout, const char* role = nullptr) {
    QLabel* label = plainLabel({}, role);
    label->setWordWrap(true);
    // One long name must not widen all lines.
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    layout->addWidget(label);
    return label;
}

void showText(QLabel* label, const QString& text) {
    label->setText(text);
    label->setVisible(!text.isEmpty());
}

/// A copy of a name that may break would hold invisible marks, and match nothing.
void showWrapped(QLabel* label, const QString& text) {
    showText(label, wrappable(text));
    label->setTextInteractionFlags(label->text().size() == text.size() ? Qt::TextSelectableByMouse
                                                                       : Qt::NoTextInteraction);
}

}  // namespace

FindingsPage::FindingsPage(TraceContext* context)
    : AnalysisPage(context),
      m_list(new QTreeWidget),
      m_kernelButton(new QPushButton(tr("Open Kernel Page"))),
      m_codeButton(new QPushButton(tr("Show the Code"))) {
    m_list->setAccessibleName(tr("Findings"));
    m_list->setHeaderLabels({tr("Finding"), tr("Where"), tr("Saves"), tr("Of the run"), tr("Saves of a step")});
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setAllColumnsShowFocus(true);
    m_list->setIndentation(14);
    m_list->setItemDelegateForColumn(0, new WrappingDelegate(m_list));
    m_list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    for (const int column : {SavingColumn, RunShareColumn, StepShareColumn})
        m_list->headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    m_list->header()->setStretchLastSection(false);
    m_list->setTextElideMode(Qt::ElideLeft);
    m_list->setColumnWidth(SavingColumn, fontMetrics().horizontalAdvance("≤ 000.0 ms") + 16);
    for (const int column : {RunShareColumn, StepShareColumn})
        m_list->setColumnWidth(column, fontMetrics().horizontalAdvance(m_list->headerItem()->text(column)) + 24);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);

    auto* details = new QWidget;
    fillWithBase(details);
    auto* column = new QVBoxLayout(details);
    m_title = addParagraph(column, "heading");
    m_place = addParagraph(column, "muted");
    m_advice = addParagraph(column);
    m_evidence = addParagraph(column);
    m_link = new QLabel;
    m_link->setTextInteractionFlags(Qt::TextBrowserInteraction);
    m_link->setOpenExternalLinks(true);
    column->addWidget(m_link);
    column->addStretch();
    // The buttons stay in sight beside the title, however long the text is.
    auto* actions = new QHBoxLayout;
    column->removeWidget(m_title);
    actions->addWidget(m_title, 1);
    actions->addWidget(m_codeButton);
    actions->addWidget(m_kernelButton);
    column->insertLayout(0, actions);
    auto* scroller = new QScrollArea;
    scroller->setAccessibleName(tr("Details of the finding"));
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(details);

    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(m_list);
    splitter->addWidget(scroller);
    splitter->setSizes({5000, 5000});
    tightLayout(Qt::Horizontal, this)->addWidget(splitter);
    setFocusProxy(m_list);

    connect(m_list, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        describe(item);
        reveal(item);
    });
    connect(context, &TraceContext::findingChanged, this, &FindingsPage::followShown);
    // The first finding is current from the start, and a click on it must zoom all the same.
    connect(m_list, &QTreeWidget::itemClicked, this, &FindingsPage::reveal);
    connect(m_list, &QTreeWidget::itemActivated, this, &FindingsPage::reveal);
    connect(m_codeButton, &QPushButton::clicked, this, [this] {
        if (const Finding* finding = findingOf(m_list->currentItem()))
            Q_EMIT this->context()->codeRequested(toQString(finding->line), toQString(finding->module));
    });
    connect(m_kernelButton, &QPushButton::clicked, this, [this] {
        const Finding* finding = findingOf(m_list->currentItem());
        if (finding != nullptr && finding->kernel) Q_EMIT this->context()->kernelPageRequested(*finding->kernel);
    });
}

void FindingsPage::fill() {
    const Analysis& result = *analysis();
    const QString chosen = m_list->currentItem() != nullptr ? m_list->currentItem()->text(0) : QString();
    const QSignalBlocker blocker(m_list);
    m_list->clear();
    m_findings.clear();
    // With steps, the length of a run says nothing about a fix.
    for (const int column : {SavingColumn, RunShareColumn}) m_list->setColumnHidden(column, result.steps.has_value());
    m_list->setColumnHidden(StepShareColumn, !result.steps);
    m_list->hideColumn(LineColumn);
    m_list->setColumnWidth(LineColumn, 0);
    if (result.findings.main.empty())
        addGroup(result.run ? tr("No large finding") : tr("Little can be checked"),
                 toQString(noFindingsSentence(result)));
    addFindings(m_list->invisibleRootItem(), result.findings.main);
    if (!result.startUp.rows.empty() || !result.findings.startUp.empty()) {
        QString text = toQString(startUpSentence(result));
        for (const PathRow& row :
             std::span(result.startUp.rows).first(std::min<std::size_t>(result.startUp.rows.size(), 5)))
            text += QStringLiteral("\n%1  %2")
                        .arg(toQString(formatDuration(row.criticalNs)), toQString(elide(row.name, 80)));
        addFindings(addGroup(tr("Start-up"), text), result.findings.startUp);
    }
    if (!result.findings.folded.empty()) {
        addFindings(addGroup(tr("Worth %1 (%2)").arg(toQString(minorText(result))).arg(result.findings.folded.size()),
                             tr("These are real, but fixing them would hardly shorten the run.")),
                    result.findings.folded);
    }
    QStringList unchecked;
    for (const MissingData& missing : result.missingData) unchecked << inWindowWords(missingDataSentence(missing));
    if (!unchecked.isEmpty()) addGroup(tr("Not checked (%1)").arg(unchecked.size()), unchecked.join('\n'));

    m_list->setCurrentItem(m_list->findItems(chosen, Qt::MatchRecursive).value(0, m_list->topLevelItem(0)));
    describe(m_list->currentItem());
    followShown();
}

void FindingsPage::followShown() {
    const Finding* shown = context()->finding().get();
    for (QTreeWidgetItemIterator item(m_list); shown != nullptr && *item != nullptr; ++item) {
        if (findingOf(*item) != shown || *item == m_list->currentItem()) continue;
        const QSignalBlocker blocker(m_list);
        m_list->setCurrentItem(*item);
        return describe(*item);
    }
}

QTreeWidgetItem* FindingsPage::addGroup(const QString& title, const QString& explanation) {
    auto* item = new QTreeWidgetItem(m_list, {title});
    item->setData(0, explanationRole, explanation);
    item->setFirstColumnSpanned(true);
    QFont font = m_list->font();
    font.setItalic(true);
    item->setFont(0, font);
    return item;
}

void FindingsPage::addFindings(QTreeWidgetItem* parent, std::span<const Finding> findings) {
    for (const Finding& finding : findings) {
        auto* item = new QTreeWidgetItem(parent, {toQString(printable(finding.title))});
        item->setToolTip(0, plainToolTip(item->text(0)));
        item->setData(0, findingRole, qulonglong{m_findings.size()});
        m_findings.push_back(&finding);
        if (const QString where = toQString(printable(finding.line.empty() ? finding.module : finding.line));
            !where.isEmpty()) {
            item->setText(LineColumn, where);
            m_list->showColumn(LineColumn);
            const int wanted =
                std::min(fontMetrics().horizontalAdvance(where) + 20, 24 * fontMetrics().averageCharWidth());
            m_list->setColumnWidth(LineColumn, std::max(m_list->columnWidth(LineColumn), wanted));
        }
        if (finding.savingNs.value_or(0) == 0) continue;
        const QString bound = finding.atMost ? QStringLiteral("≤ ") : QString();
        item->setText(SavingColumn, bound + toQString(formatDuration(*finding.savingNs)));
        if (const auto& run = analysis()->run)
            item->setText(RunShareColumn, toQString(formatPercent(percentOf(*finding.savingNs, run->durationNs()))));
        if (finding.stepSavingPercent)
            item->setText(StepShareColumn, bound + toQString(formatPercent(*finding.stepSavingPercent)));
        for (const int column : {SavingColumn, RunShareColumn, StepShareColumn})
            item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
}

const Finding* FindingsPage::findingOf(const QTreeWidgetItem* item) const {
    if (!analysis() || item == nullptr || !item->data(0, findingRole).isValid()) return nullptr;
    return m_findings[item->data(0, findingRole).toULongLong()];
}

void FindingsPage::describe(const QTreeWidgetItem* item) {
    if (item == nullptr) return;
    const Finding* finding = findingOf(item);
    m_title->setText(item->text(0));
    m_kernelButton->setVisible(finding != nullptr && finding->kernel);
    m_codeButton->setVisible(finding != nullptr && !(finding->line.empty() && finding->module.empty()));
    if (finding == nullptr) {
        showWrapped(m_evidence, item->data(0, explanationRole).toString());
        for (QLabel* label : {m_place, m_advice, m_link}) label->hide();
        return;
    }
    const std::string place = placeText(*analysis(), *finding);
    showWrapped(m_place, sentence(savingText(*analysis(), *finding) + (place.empty() ? "" : ", " + place)));
    showWrapped(m_evidence, inWindowWords(finding->evidence));
    showText(m_advice, tr("Fix: %1").arg(inWindowWords(finding->advice)));
    showText(m_link, tr("<a href=\"%1\">Read more about this</a>").arg(toQString(finding->rule.link())));
}

void FindingsPage::reveal(const QTreeWidgetItem* item) {
    const Finding* finding = findingOf(item);
    context()->showFinding(finding ? std::shared_ptr<const Finding>(analysis(), finding) : nullptr);
}

}  // namespace kt::gui
