#include "gui/analysis/steps_page.h"

#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>
#include <algorithm>
#include <cmath>

#include "gui/charts/plot.h"
#include "gui/common/palette.h"
#include "gui/common/placeholder.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/tables/table_view.h"
#include "model/report/analysis/step_tables.h"

namespace kt::gui {

StepsPage::StepsPage(TraceContext* context)
    : AnalysisPage(context),
      m_pages(new QStackedWidget),
      m_summary(plainLabel()),
      m_plot(new Plot),
      m_phases(new TableView(tr("Phases"))),
      m_work(new TableView(tr("Work in a step"))),
      m_kinds(new TableView(tr("Kinds of step"))),
      m_outliers(new TableView(tr("Slow steps"))) {
    auto* placeholder = new Placeholder;
    placeholder->setText(tr("No steps"), tr("Neither a range nor the sequence of kernels repeats over most of the run. "
                                            "Enter the name of a range, mark or kernel that begins each step above."));
    m_summary->setWordWrap(true);
    m_plot->setAccessibleName(tr("Time of each step"));
    m_plot->xAxis->setLabel(tr("Step"));
    auto ticker = QSharedPointer<QCPAxisTickerFixed>::create();
    ticker->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    m_plot->xAxis->setTicker(ticker);
    m_plot->xAxis->setSubTicks(false);
    m_phases->setEmptyText({}, tr("The trace shows no phases in these steps."));
    auto* tables = new QTabWidget;
    tables->setDocumentMode(true);
    for (const auto& [title, table] : {std::pair(tr("Phases"), m_phases),
                                       {tr("Work"), m_work},
                                       {tr("Kinds"), m_kinds},
                                       {tr("Slow steps"), m_outliers}}) {
        table->hideTools();
        if (table != m_outliers) table->moveMainColumn(0);
        tables->addTab(table, title);
    }
    m_outliers->setEmptyText({}, tr("No step is far slower than the median."));

    auto* chart = new QWidget;
    fillWithBase(chart);
    QBoxLayout* column = tightLayout(Qt::Vertical, chart);
    column->setContentsMargins(8, 6, 8, 0);
    column->addWidget(m_summary);
    column->addWidget(m_plot, 1);
    auto* splitter = new QSplitter;
    splitter->addWidget(chart);
    splitter->addWidget(tables);
    splitter->setSizes({5500, 4500});
    m_pages->addWidget(placeholder);
    m_pages->addWidget(splitter);
    tightLayout(Qt::Vertical, this)->addWidget(m_pages);

    connect(m_plot, &Plot::themeChanged, this, &StepsPage::drawSteps);
    connect(m_plot, &Plot::mousePress, this, [this](QMouseEvent* event) {
        if (!analysis() || !analysis()->steps) return;
        // Many steps may share a pixel, and the slowest of them is the one that shows.
        const auto& spans = analysis()->steps->spans;
        const auto stepAt = [&](double offset) {
            const double step = m_plot->xAxis->pixelToCoord(event->position().x() + offset);
            return spans.begin() + std::clamp<std::ptrdiff_t>(std::llround(step) - 1, 0, std::ssize(spans) - 1);
        };
        revealStep(std::size_t(std::ranges::max_element(stepAt(-3), stepAt(3) + 1, {}, &TimeSpan::durationNs) -
                               spans.begin()));
    });
    connect(m_outliers, &TableView::rowChosen, this, [this](std::size_t row) {
        if (analysis() && analysis()->steps && row < analysis()->steps->outliers.size())
            revealStep(analysis()->steps->outliers[row]);
    });
}

void StepsPage::fill() {
    m_pages->setCurrentIndex(analysis()->steps ? 1 : 0);
    if (!analysis()->steps) return;
    m_summary->setText(
        wrappable(toQString(stepsSentence(*analysis()->steps) + " " + stepFlopsSentence(*analysis())).trimmed()));
    m_phases->setTable(phasesTable(*analysis()));
    m_work->setTable(stepWorkTable(*analysis()));
    m_kinds->setTable(stepKindsTable(*analysis()));
    m_outliers->setTable(outliersTable(*analysis()));
    drawSteps();
}

void StepsPage::drawSteps() {
    if (!analysis() || !analysis()->steps) return;
    constexpr std::size_t mostDots = 200;
    const Steps& steps = *analysis()->steps;
    m_plot->clearGraphs();
    QCPGraph* all = m_plot->addGraph();
    all->setPen(QPen(seriesColor(0, palette())));
    if (steps.spans.size() <= mostDots) all->setScatterStyle({QCPScatterStyle::ssDisc, 5});
    for (std::size_t index = 0; index < steps.spans.size(); ++index)
        all->addData(double(index + 1), double(steps.spans[index].durationNs()));
    QCPGraph* slow = m_plot->addGraph();
    slow->setLineStyle(QCPGraph::lsNone);
    slow->setScatterStyle({QCPScatterStyle::ssDiamond, warningColor(palette()), warningColor(palette()), 9});
    QVector<QCPGraphData> points;
    for (const std::size_t index : steps.outliers)
        points.append({double(index + 1), double(steps.spans[index].durationNs())});
    slow->data()->set(points);

    // A first step that takes seconds would flatten all others.
    const auto [shortest, longest] = std::ranges::minmax(steps.spans, {}, &TimeSpan::durationNs);
    const bool logarithmic = longest.durationNs() > 10 * steps.medianNs();
    Plot::setUnit(m_plot->yAxis, Unit::Nanoseconds, logarithmic);
    m_plot->yAxis->setRange(logarithmic ? std::max(1.0, double(shortest.durationNs()) / 2) : 0,
                            double(longest.durationNs()) * (logarithmic ? 2 : 1.15));
    m_plot->xAxis->setRange(0.5, double(steps.spans.size()) + 0.5);
    m_plot->replot();
}

void StepsPage::revealStep(std::size_t index) {
    Q_EMIT context()->revealSpanRequested(analysis()->steps->spans[index]);
}

}  // namespace kt::gui
