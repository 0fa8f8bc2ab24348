#include "gui/session/metric_picker.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>
#include <algorithm>

#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/wording.h"
#include "model/analysis/kernel/metric_catalog.h"

namespace kt::gui {
namespace {

enum PickerColumn { NameColumn, PassesColumn, DescriptionColumn };

QStringList wordsOf(const QString& text) {
    QStringList words;
    for (const std::string& word : splitMetricList(text.toStdString())) words << toQString(word);
    return words;
}

}  // namespace

MetricPicker::MetricPicker(const QString& metrics, QWidget* parent)
    : QWidget(parent),
      m_text(new QLineEdit(metrics)),
      m_search(new QLineEdit),
      m_tree(new QTreeWidget),
      m_about(plainLabel()),
      m_passes(plainLabel({}, "muted")),
      m_source(plainLabel({}, "muted")),
      m_ask(new QPushButton(tr("Ask the Host"))) {
    m_text->setAccessibleName(tr("Chosen metrics"));
    m_text->setPlaceholderText(tr("None: tick some below, or type their names"));
    m_search->setAccessibleName(tr("Search metrics"));
    m_search->setPlaceholderText(tr("Search names and descriptions"));
    m_search->setClearButtonEnabled(true);
    m_search->addAction(icon("search"), QLineEdit::LeadingPosition)->setText(tr("Search"));
    m_tree->setAccessibleName(tr("Metrics"));
    m_tree->setHeaderLabels({tr("Name"), tr("Passes"), tr("Description")});
    m_tree->setUniformRowHeights(true);
    m_tree->setMinimumHeight(190);
    m_tree->setIndentation(14);

    m_tree->setStyleSheet("QTreeView { border: 1px solid palette(mid); border-radius: 6px; padding: 2px }");
    m_tree->hideColumn(DescriptionColumn);  // The names need the width. The current row's is shown below.
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
    m_tree->setTextElideMode(Qt::ElideMiddle);  // Names differ at their ends.
    m_tree->header()->resizeSection(PassesColumn, fontMetrics().horizontalAdvance(tr("Passes")) + 26);
    m_passes->setWordWrap(true);
    m_about->setWordWrap(true);
    m_about->setAccessibleName(tr("About the metric"));
    m_about->hide();
    setFocusProxy(m_text);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    for (QWidget* widget : std::initializer_list<QWidget*>{m_text, m_search, m_tree, m_about, m_passes})
        layout->addWidget(widget);
    m_source->setWordWrap(true);
    m_ask->setAutoDefault(false);
    auto* source = new QHBoxLayout;
    source->addWidget(m_source, 1);
    source->addWidget(m_ask);
    layout->addLayout(source);
    connect(m_ask, &QPushButton::clicked, this, [this] {
        list();
        if (!wordsOf(this->metrics()).isEmpty()) countPasses();
    });

    QTreeWidgetItem* group = addGroup(tr("Sets"));
    group->setExpanded(true);
    for (const MetricSet& set : metricSets()) addChoice(group, toQString(set.name), toQString(set.description));
    for (const MetricSpec& spec : metricCatalog()) {
        if (group->text(NameColumn) != toQString(spec.section)) group = addGroup(toQString(spec.section));
        addChoice(group, toQString(spec.name), toQString(spec.description));
    }
    group = addGroup(tr("As nvprof named them"));
    for (const NvprofMetric& old : nvprofMetrics()) addChoice(group, toQString(old.name), toQString(old.description));

    m_passesDelay.setSingleShot(true);
    m_passesDelay.setInterval(300);
    connect(&m_passesDelay, &QTimer::timeout, this, &MetricPicker::countPasses);
    connect(m_text, &QLineEdit::textChanged, this, &MetricPicker::showChoices);
    connect(m_search, &QLineEdit::textChanged, this, &MetricPicker::filter);
    connect(m_tree, &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem* item) { toggle(item); });
    connect(m_tree, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        const bool isMetric = item && item->parent();
        if (isMetric) m_about->setText(item->text(NameColumn) + ": " + item->text(DescriptionColumn));
        m_about->setVisible(isMetric);
    });
    forgetListed();
}

QString MetricPicker::metrics() const {
    return m_text->text();
}

void MetricPicker::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_host.isEmpty() && !std::exchange(m_listed, true)) list();
}

void MetricPicker::setMachine(const QString& host, const QString& launcher) {
    if (host == m_host && launcher == m_launcher) return;
    m_host = host;
    m_launcher = launcher;
    forgetListed();
}

void MetricPicker::ask(const QStringList& flags, std::function<void(const ToolAnswer&)> done) {
    QStringList arguments = QStringList{"record", "--list-metrics", "--format", "json"} + flags;
    if (!m_host.isEmpty()) arguments << "--host=" + m_host;
    if (!m_host.isEmpty() && !m_launcher.isEmpty()) arguments << "--launcher=" + m_launcher;
    askTool(arguments, this,
            [this, host = m_host, launcher = m_launcher, done = std::move(done)](const ToolAnswer& answer) {
                if (host == m_host && launcher == m_launcher) done(answer);
            });
}

void MetricPicker::list() {
    m_ask->setEnabled(false);
    if (!m_host.isEmpty()) m_source->setText(tr("Asking %1…").arg(m_host));
    ask({}, [this](const ToolAnswer& answer) { addListed(answer); });
}

void MetricPicker::forgetListed() {
    m_listed = false;
    m_items.removeIf([this](const auto& entry) { return entry.value()->parent() == m_others; });
    delete std::exchange(m_others, nullptr);
    const QSignalBlocker quiet(m_tree);
    for (QTreeWidgetItem* item : std::as_const(m_items)) item->setText(PassesColumn, {});
    m_tree->hideColumn(PassesColumn);
    m_source->setText(m_host.isEmpty() ? QString()
                                       : tr("Passes and further metrics depend on the GPU of %1.").arg(m_host));
    m_ask->setVisible(!m_host.isEmpty());
    m_ask->setEnabled(true);
    showChoices();
}

QTreeWidgetItem* MetricPicker::addGroup(const QString& title) {
    auto* group = new QTreeWidgetItem(m_tree, {title});
    group->setFirstColumnSpanned(true);
    return group;
}

void MetricPicker::addChoice(QTreeWidgetItem* group, const QString& name, const QString& description) {
    auto* item = new QTreeWidgetItem({name, {}, description});
    item->setCheckState(NameColumn, Qt::Unchecked);
    for (const int column : {NameColumn, DescriptionColumn})
        item->setToolTip(column, plainToolTip(name + '\n' + description));
    group->addChild(item);
    m_items.insert(name, item);
}

void MetricPicker::addListed(const ToolAnswer& answer) {
    const QJsonArray rows = QJsonDocument::fromJson(answer.output).array();
    const QString machine = m_host.isEmpty() ? tr("this machine") : m_host;
    const QString chip = rows.at(0)["chip"].toString();
    const QString why = rows.isEmpty() ? answer.message : tr("No CUPTI that reads counters was found there.");
    m_source->setText(chip.isEmpty()
                          ? tr("No passes or further metrics from %1. %2").arg(machine, why)
                          : tr("Passes and further metrics are a %1's, as %2 lists them.").arg(chip, machine));
    m_ask->setEnabled(true);
    const QSignalBlocker quiet(m_tree);
    for (const auto& value : rows) {
        const QJsonObject row = value.toObject();
        const QString name = row["name"].toString();
        if (!m_items.contains(name)) {
            if (!m_others) m_others = addGroup(tr("All others of %1").arg(row["chip"].toString()));
            addChoice(m_others, name, row["description"].toString());
        }
        if (!row["passes"].isDouble()) continue;
        m_items[name]->setText(PassesColumn, QString::number(row["passes"].toInt()));
        m_tree->showColumn(PassesColumn);
    }
    showTicks();
    filter();
}

void MetricPicker::toggle(const QTreeWidgetItem* item) {
    QStringList words = wordsOf(metrics());
    words.removeAll(item->text(NameColumn));
    if (item->checkState(NameColumn) == Qt::Checked) words << item->text(NameColumn);
    m_text->setText(words.join(','));
}

void MetricPicker::showTicks() {
    const QSignalBlocker quiet(m_tree);
    const QStringList words = wordsOf(metrics());
    for (QTreeWidgetItem* item : std::as_const(m_items))
        item->setCheckState(NameColumn, words.contains(item->text(NameColumn)) ? Qt::Checked : Qt::Unchecked);
}

void MetricPicker::showChoices() {
    showTicks();
    const QStringList words = wordsOf(metrics());
    const MetricRequest request = resolveMetrics(metrics().toStdString());
    m_passes->setText(!request.problems.empty() ? inWindowWords(request.problems.front())
                      : words.isEmpty()         ? QString()
                                                : tr("Hardware metrics to read: %1.").arg(request.hardware.size()));
    m_passes->setHidden(m_passes->text().isEmpty());
    request.problems.empty() && !words.isEmpty() && m_host.isEmpty() ? m_passesDelay.start() : m_passesDelay.stop();
}

void MetricPicker::filter() {
    const QStringList terms = m_search->text().split(' ', Qt::SkipEmptyParts);
    for (int index = 0; index < m_tree->topLevelItemCount(); ++index) {
        QTreeWidgetItem* group = m_tree->topLevelItem(index);
        bool any = false;
        for (int child = 0; child < group->childCount(); ++child) {
            QTreeWidgetItem* item = group->child(child);
            const QString text = item->text(NameColumn) + ' ' + item->text(DescriptionColumn);
            const bool found = std::ranges::all_of(
                terms, [&](const QString& term) { return text.contains(term, Qt::CaseInsensitive); });
            if (item->isHidden() == found) item->setHidden(!found);
            any |= found;
        }
        group->setHidden(!any);
        group->setExpanded(!terms.isEmpty() || index == 0);
    }
}

void MetricPicker::countPasses() {
    const QString asked = metrics();
    ask({"--metrics=" + asked}, [this, asked](const ToolAnswer& answer) {
        const QJsonObject all = QJsonDocument::fromJson(answer.output).array().at(0).toObject();
        if (asked != metrics() || !all["passes"].isDouble()) return;
        m_passes->setText(tr("Hardware metrics to read: %1. Passes for each launch on %2: %3.")
                              .arg(resolveMetrics(asked.toStdString()).hardware.size())
                              .arg(all["chip"].toString())
                              .arg(all["passes"].toInt()));
    });
}

}  // namespace kt::gui
