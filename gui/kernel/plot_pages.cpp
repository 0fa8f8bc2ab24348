#include <QBoxLayout>
#include <algorithm>
#include <cmath>
#include <map>

#include "gui/charts/plot.h"
#include "gui/common/palette.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/kernel/kernel_pages.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

/// Adds a line, or with `marker` only its points, in a series' colour.
QCPGraph* addSeries(Plot* plot, std::size_t series, bool marker) {
    QCPGraph* graph = plot->addGraph();
    if (marker) graph->setLineStyle(QCPGraph::lsNone);
    const auto colour = [=] {
        const QColor color = seriesColor(series, QApplication::palette());
        graph->setPen(QPen(color, 2));
        if (marker) graph->setScatterStyle({QCPScatterStyle::ssDisc, color, 10});
    };
    colour();
    QObject::connect(plot, &Plot::themeChanged, graph, colour);
    return graph;
}

/// A sentence over plots that stand side by side.
QWidget* plotPage(const QString& text, std::initializer_list<Plot*> plots) {
    auto* page = new QWidget;
    fillWithBase(page);
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(14, 8, 4, 0);
    QLabel* label = plainLabel(text);
    label->setWordWrap(true);
    layout->addWidget(label);
    QBoxLayout* row = tightLayout(Qt::Horizontal);
    for (Plot* plot : plots) row->addWidget(plot);
    layout->addLayout(row, 1);
    return page;
}

Plot* occupancyPlot(const KernelProfile& profile, OccupancyAxis axis, const QString& name, std::uint32_t own) {
    auto* plot = new Plot;
    plot->setAccessibleName(name);
    QCPGraph* curve = addSeries(plot, 0, false);
    curve->setLineStyle(axis == OccupancyAxis::BlockSize ? QCPGraph::lsStepRight : QCPGraph::lsStepLeft);
    // In KiB, ticks fall on round numbers.
    const double scale = axis == OccupancyAxis::SharedMemory ? 1024 : 1;
    const auto points = occupancyCurve(*profile.sm, *blockDemand(profile.launch), axis);
    for (const OccupancyPoint& point : points) curve->addData(point.value / scale, point.percent);
    addSeries(plot, 1, true)->addData(own / scale, profile.occupancy->percent());

    Plot::setUnit(plot->xAxis, Unit::Count);
    Plot::setUnit(plot->yAxis, Unit::Percent);
    plot->xAxis->setLabel(name);
    const double last = points.back().value / scale;
    plot->xAxis->setRange(-0.02 * last, 1.02 * last);
    plot->yAxis->setRange(0, 108);
    return plot;
}

/// The most that a kernel with this intensity can do.
double underRoof(const KernelFacts& facts, double peak, double flopsPerByte) {
    return facts.peakBytesPerSecond ? std::min(peak, flopsPerByte * *facts.peakBytesPerSecond) : peak;
}

QString rooflineSentence(const KernelFacts& facts, const RooflinePoint& point) {
    QString text = (point.roof.onTensorCores ? tr("On the tensor cores in %1 it does %2%3, at %4 FLOP a byte")
                                             : tr("In %1 it does %2%3, at %4 FLOP a byte"))
                       .arg(toQString(precisionName(point.roof.precision)), point.estimated ? tr("about ") : QString(),
                            toQString(formatFlops(point.flopsPerSecond)), toQString(formatNumber(point.flopsPerByte)));
    if (const Figure peak = point.roof.peakFlopsPerSecond) {
        const double most = underRoof(facts, *peak, point.flopsPerByte);
        text += (most < *peak ? tr(": %1 of what device memory can feed") : tr(": %1 of the arithmetic peak"))
                    .arg(toQString(formatPercent(100 * point.flopsPerSecond / most)));
    }
    return text + '.';
}

/// A roof that the kernel uses has the colour of its point. Others are thin and grey. Gives its label.
QCPItemText* addRoof(Plot* plot, const KernelFacts& facts, double peak, const QString& name,
                     std::optional<std::size_t> series) {
    QCPGraph* line = series ? addSeries(plot, *series, false) : plot->addGraph();
    line->removeFromLegend();
    line->setName(name);
    const QCPRange intensity = plot->xAxis->range();
    for (const double x : {intensity.lower, peak / facts.peakBytesPerSecond.value_or(peak), intensity.upper})
        line->addData(x, underRoof(facts, peak, x) / 1e12);

    auto* label = new QCPItemText(plot);
    label->setText(tr("%1: %2").arg(name, toQString(formatFlops(peak))));
    label->setFont(plot->xAxis->tickLabelFont());
    label->setPadding({4, 0, 4, 0});
    label->setPositionAlignment(Qt::AlignRight | Qt::AlignVCenter);
    label->position->setCoords(intensity.upper, peak / 1e12);
    const auto colour = [=] {
        const QPalette palette = QApplication::palette();
        if (!series) line->setPen(QPen(palette.color(QPalette::PlaceholderText), 1));
        label->setColor(palette.color(series ? QPalette::Text : QPalette::PlaceholderText));
        label->setBrush(palette.base());
    };
    colour();
    QObject::connect(plot, &Plot::themeChanged, label, colour);
    return label;
}

/// Of labels that would cover each other, the earlier one is shown.
void keepApart(Plot* plot, const std::vector<QCPItemText*>& labels) {
    QObject::connect(plot, &Plot::afterLayout, plot, [labels] {
        std::vector<double> takenY;
        for (QCPItemText* label : labels) {
            const double y = label->position->pixelPosition().y();
            const int height = QFontMetrics(label->font()).ascent();
            label->setVisible(std::ranges::none_of(takenY, [&](double other) { return std::abs(other - y) < height; }));
            if (label->visible()) takenY.push_back(y);
        }
    });
}

}  // namespace

QWidget* makeOccupancyPage(const KernelProfile& profile) {
    if (!profile.occupancy)
        return makeEmptyPage(tr("No occupancy"),
                             tr("It takes the launch's block size, registers and shared memory, and the "
                                "device's model. This trace lacks one of them."));
    const Occupancy& occupancy = *profile.occupancy;
    QString text = tr("Theoretical occupancy is %1: %2 of an SM's %3 warps, in %4")
                       .arg(toQString(formatPercent(occupancy.percent())))
                       .arg(occupancy.warpsPerSm)
                       .arg(occupancy.maxWarpsPerSm)
                       .arg(toQString(countOf(occupancy.blocksPerSm, "block")));
    if (occupancy.limiter != OccupancyLimiter::None) text += tr(", limited by %1").arg(toQString(occupancy.limiters()));
    const BlockDemand own = *blockDemand(profile.launch);
    return plotPage(
        text + tr(". Each curve varies one demand; the dot is this launch."),
        {occupancyPlot(profile, OccupancyAxis::BlockSize, tr("Threads in a block"), own.threads),
         occupancyPlot(profile, OccupancyAxis::Registers, tr("Registers of a thread"), own.registers),
         occupancyPlot(profile, OccupancyAxis::SharedMemory, tr("Shared memory of a block, in KiB"), own.sharedBytes)});
}

QWidget* makeRooflinePage(const KernelFacts& facts) {
    if (facts.roofline.empty())
        return makeEmptyPage(tr("No roofline"),
                             tr("It takes the metrics of the set \"roofline\", and a kernel that does floating-point "
                                "arithmetic or uses the tensor cores."));
    QCPRange intensity(0.1, 1e5);
    QCPRange rate(facts.roofline.front().flopsPerSecond, facts.roofline.front().flopsPerSecond);
    for (const RooflinePoint& point : facts.roofline) {
        intensity.expand({point.flopsPerByte / 4, point.flopsPerByte * 100});
        rate.expand({point.flopsPerSecond / 3, point.flopsPerSecond * 2});
    }
    std::map<double, std::vector<Roof>> roofsByPeak;
    for (const Roof& roof : facts.roofs) {
        // Roofs within a few percent of each other share a line and a label.
        const double peak = *roof.peakFlopsPerSecond;
        const auto near = roofsByPeak.lower_bound(0.97 * peak);
        (near != roofsByPeak.end() && near->first < 1.03 * peak ? near->second : roofsByPeak[peak]).push_back(roof);
        rate.expand({peak / 3, peak * 2});
    }

    auto* plot = new Plot;
    plot->setAccessibleName(tr("Roofline"));
    Plot::setUnit(plot->xAxis, Unit::Number, true);
    Plot::setUnit(plot->yAxis, Unit::Number, true);
    plot->xAxis->setLabel(tr("FLOP for each byte of device memory"));
    plot->yAxis->setLabel(tr("TFLOP/s"));
    plot->xAxis->setRange(intensity);
    plot->yAxis->setRange(rate / 1e12);
    std::vector<QCPItemText*> labels;
    for (const auto& [peak, roofs] : roofsByPeak) {
        QStringList names;
        for (const Roof& roof : roofs) names << toQString(roof.label());
        const auto point = std::ranges::find_if(
            facts.roofline, [&](const RooflinePoint& it) { return names.contains(toQString(it.roof.label())); });
        const bool used = point != facts.roofline.end();
        labels.insert(used ? labels.begin() : labels.end(),
                      addRoof(plot, facts, peak, names.join("; "),
                              used ? std::optional<std::size_t>(point - facts.roofline.begin()) : std::nullopt));
    }
    keepApart(plot, labels);
    QStringList sentences;
    for (std::size_t series = 0; const RooflinePoint& point : facts.roofline) {
        QCPGraph* marker = addSeries(plot, series++, true);
        marker->setName(toQString(point.roof.label()));
        marker->addData(point.flopsPerByte, point.flopsPerSecond / 1e12);
        sentences << rooflineSentence(facts, point);
    }
    plot->legend->setVisible(facts.roofline.size() > 1);
    plot->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignLeft | Qt::AlignTop);
    if (facts.peakBytesPerSecond)
        sentences << tr("The slope is device memory's %1.").arg(toQString(formatThroughput(*facts.peakBytesPerSecond)));
    return plotPage(sentences.join(' '), {plot});
}

}  // namespace kt::gui
