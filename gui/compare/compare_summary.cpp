#include "gui/compare/compare_summary.h"

#include <algorithm>
#include <cstdlib>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/compare/change_style.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

QString verdictText(const ComparedScope& scope, bool ofOneStep) {
    const DiffTotal& total = scope.length.percent() ? scope.length : scope.busy;
    if (!total.percent() || *total.afterNs <= 0) return CompareSummary::tr("No times to compare");
    const QString subject = ofOneStep                ? CompareSummary::tr("A step")
                            : scope.length.percent() ? CompareSummary::tr("The run")
                                                     : CompareSummary::tr("The GPU's work");
    const std::int64_t deltaNs = *total.afterNs - *total.beforeNs;
    if (std::abs(deltaNs) <= scope.noiseNs) return CompareSummary::tr("%1 takes as long as before").arg(subject);
    const auto [shorterNs, longerNs] = std::minmax(*total.beforeNs, *total.afterNs);
    const double factor = static_cast<double>(longerNs) / static_cast<double>(shorterNs);
    const QString amount =
        factor >= 2 ? QString::number(factor, 'f', 1) + "×" : toQString(formatPercent(std::abs(*total.percent())));
    return (deltaNs > 0 ? CompareSummary::tr("%1 is %2 slower") : CompareSummary::tr("%1 is %2 faster"))
        .arg(subject, amount);
}

/// The first change is that of a phase where there are any, and else the one with the most effect.
QString causeText(const ComparedScope& scope) {
    const Change* first = scope.changes.empty() ? nullptr : &scope.changes.front();
    if (!first || !first->deltaNs) return {};
    if (first->verdict == ChangeVerdict::Same) return CompareSummary::tr("Nothing changed beyond the noise.");
    const QString name = toQString(listedName(first->name));
    return CompareSummary::tr("Most changed: %1, %2")
        .arg(first->level == ChangeLevel::Phase ? CompareSummary::tr("the phase “%1”").arg(name) : name,
             signedDurationText(*first->deltaNs));
}

}  // namespace

void CompareSummary::Figure::show(const QString& name, const DiffTotal& total) const {
    widget->setVisible(total.beforeNs && total.afterNs);
    if (widget->isHidden()) return;
    title->setText(name);
    values->setText(beforeAndAfterText(total));
    change->setText(changeText(total));
}

CompareSummary::CompareSummary(QWidget* parent)
    : QWidget(parent), m_verdict(new ElidedLabel("heading")), m_cause(new ElidedLabel) {
    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    words->addStretch();
    words->addWidget(m_verdict);
    words->addWidget(m_cause);
    words->addStretch();
    QBoxLayout* row = tightLayout(Qt::Horizontal, this);
    row->setSpacing(26);
    row->addLayout(words, 1);
    for (Figure& figure : m_figures) {
        figure = {new QWidget, plainLabel({}, "muted"), plainLabel({}, "heading"), plainLabel()};
        QBoxLayout* column = tightLayout(Qt::Vertical, figure.widget);
        for (QLabel* label : {figure.title, figure.values, figure.change}) column->addWidget(label);
        row->addWidget(figure.widget);
    }
    setMinimumHeight(sizeHint().height());
}

void CompareSummary::setScope(const ComparedScope& scope, bool ofOneStep) {
    m_verdict->setText(verdictText(scope, ofOneStep));
    m_cause->setText(causeText(scope));
    m_figures[0].show(ofOneStep ? tr("Step time") : tr("First to last GPU work"), scope.length);
    m_figures[1].show(ofOneStep ? tr("GPU idle in a step") : tr("GPU idle"), scope.idle);
    m_figures[2].show(ofOneStep ? tr("GPU busy in a step") : tr("GPU busy"), scope.busy);
}

void CompareSummary::setMessage(const QString& message) {
    m_verdict->setText(message);
    m_cause->clear();
    for (const Figure& figure : m_figures) figure.widget->hide();
}

}  // namespace kt::gui
