#include "gui/compare/compare_view.h"

#include <QCheckBox>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSplitter>
#include <algorithm>
#include <string>
#include <utility>

#include "gui/common/disposal.h"
#include "gui/common/event_limit.h"
#include "gui/common/job_bar.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/compare/change_style.h"
#include "gui/compare/compare_summary.h"
#include "gui/compare/diff_flames.h"
#include "gui/tables/table_view.h"
#include "gui/timeline/timeline_view.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

QColor verdictColor(const Change& change, const QPalette& palette) {
    using enum ChangeVerdict;
    if (change.verdict == Same || change.verdict == Unknown) return palette.mid().color();
    return changeColor(change.verdict == Slower || change.verdict == Appeared, palette);
}

/// Phases, modules and kernels each divide the same time anew, and ranges nest.
RowGroups changeGroups(const std::shared_ptr<const std::vector<Change>>& changes) {
    enum Group : std::size_t { Phases, Work, Modules, Operators, Calls };
    const auto groupOf = [changes](const Table& /*table*/, std::size_t row) -> std::optional<std::size_t> {
        const Change& change = (*changes)[row];
        if (change.level == ChangeLevel::Phase) return Phases;
        if (change.level != ChangeLevel::Event) return change.level == ChangeLevel::Module ? Modules : Operators;
        if (isGpuWork(change.kind)) return Work;
        return change.kind == EventKind::ApiCall ? std::optional<std::size_t>(Calls) : std::nullopt;
    };
    return {{{CompareView::tr("phases")},
             {CompareView::tr("GPU work")},
             {CompareView::tr("modules")},
             {CompareView::tr("operators")},
             {CompareView::tr("API calls")}},
            groupOf};
}

TimeSpan workOf(const Trace& trace) {
    return trace.gpuSpan().value_or(trace.span());
}

}  // namespace

CompareView::CompareView(const ComparedRun& before, const ComparedRun& after, QWidget* parent)
    : QWidget(parent),
      m_summary(new CompareSummary),
      m_notes(plainLabel()),
      m_linked(new QCheckBox(tr("Pan and zoom together"))),
      m_perStep(new QCheckBox(tr("Per step"))),
      m_flames(new DiffFlames),
      m_table(new TableView(tr("Changes"))) {
    setAccessibleName(tr("Comparison"));
    m_notes->setObjectName("banner");
    m_notes->setWordWrap(true);
    m_notes->setContentsMargins(10, 4, 10, 4);
    m_notes->hide();
    m_table->moveMainColumn(0);
    m_table->setShownAtFirst({"noise_ns", "delta_percent", "before_count", "after_count"}, false);
    m_table->setRowColor(
        [this](const Table& /*table*/, std::size_t row) { return verdictColor((*m_listed)[row], palette()); });
    setFocusProxy(m_table);

    // Large parts are made in their places: each change of parent would apply the style sheet to all within them again.
    auto* parts = new QSplitter(Qt::Horizontal, this);
    auto* runs = new QSplitter(Qt::Vertical, parts);
    makeSide(m_sides[0], before, tr("Before"), runs);
    makeSide(m_sides[1], after, tr("After"), runs);
    runs->setSizes({10'000, 10'000});
    auto* changes = new QSplitter(Qt::Vertical, parts);
    changes->addWidget(m_flames);
    changes->addWidget(m_table);
    changes->setSizes({8'000, 12'000});
    parts->setSizes({10'100, 9'900});
    QBoxLayout* column = tightLayout(Qt::Vertical, this);
    column->addWidget(makeBar());
    column->addWidget(m_notes);
    column->addWidget(parts, 1);

    // The shorter run ends in empty space, which is the gain at a glance.
    const std::int64_t longerNs = std::max(workOf(*before.trace).durationNs(), workOf(*after.trace).durationNs());
    for (const Side& side : m_sides) side.timeline->setLeastWorkNs(longerNs);
    for (const std::size_t index : {0U, 1U})
        connect(m_sides[index].timeline, &TimelineView::visibleSpanChanged, this,
                [this, index] { follow(m_sides[index], m_sides[1 - index]); });
    connect(m_table, &TableView::rowChosen, this, [this](std::size_t row) { showChange((*m_listed)[row]); });
    connect(m_table, &TableView::rowsChanged, this, [this] {
        if (m_comparison && m_table->rows().table == m_changes) m_listed = {m_comparison, &scope().changes};
    });
    compare();
}

QWidget* CompareView::makeBar() {
    m_linked->setChecked(true);
    m_perStep->setChecked(true);
    connect(m_linked, &QCheckBox::toggled, this, [this] {
        for (Side& side : m_sides) side.anchorNs = side.timeline->visibleSpan().startNs;
        follow(m_sides[0], m_sides[1]);
    });
    connect(m_perStep, &QCheckBox::toggled, this, [this] {
        m_isAligned = false;
        showComparison();
    });
    auto* jobBar = new JobBar(&m_job, tr("Comparing"));
    connect(jobBar, &JobBar::cancelled, this, [this] { explain(tr("The comparison was cancelled")); });
    auto* realign = new QPushButton(tr("Align"));
    realign->setToolTip(tr("Shows what is compared on both timelines, from a common start"));
    connect(realign, &QPushButton::clicked, this, &CompareView::align);
    auto* swap = new QPushButton(tr("Swap"));
    swap->setToolTip(tr("Exchanges before and after"));
    connect(swap, &QPushButton::clicked, this, [this] { Q_EMIT swapRequested(m_sides[1].run(), m_sides[0].run()); });

    auto* options = new QVBoxLayout;
    options->setSpacing(2);
    options->addWidget(m_perStep);
    options->addWidget(m_linked);
    auto* bar = new QWidget;
    bar->setObjectName("paneBar");
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(12, 5, 10, 5);
    row->addWidget(m_summary, 1);
    row->addSpacing(20);
    row->addWidget(jobBar);
    row->addLayout(options);
    row->addWidget(realign);
    row->addWidget(swap);
    return bar;
}

void CompareView::makeSide(Side& side, const ComparedRun& run, const QString& role, QWidget* parent) {
    auto* page = new QWidget(parent);
    side = {.role = role, .name = run.name, .context = new TraceContext(this), .title = new ElidedLabel};
    side.context->setTrace(run.trace);
    side.context->selectSpan(run.span);
    connect(side.context, &TraceContext::selectedSpanChanged, this, &CompareView::compare);
    connect(side.context, &TraceContext::readFailed, this, [this](const QString& message) {
        m_notes->setText(message);
        m_notes->show();
    });
    side.timeline = new TimelineView(side.context, page);
    side.timeline->setAccessibleName(role);
    side.timeline->disableKernelCommands();
    side.anchorNs = workOf(*run.trace).startNs;
    side.title->setObjectName("paneBar");
    side.title->setContentsMargins(10, 3, 10, 3);

    fillWithBase(page);
    QBoxLayout* column = tightLayout(Qt::Vertical, page);
    column->addWidget(side.title);
    column->addWidget(side.timeline, 1);
}

void CompareView::compare() {
    m_job.cancel();
    for (const Side& side : m_sides)
        if (const QString why = whyTooManyEvents(*side.context); !why.isEmpty())
            return explain(tooManyEventsTitle(), side.role + ": " + why);
    explain(tr("Comparing…"));
    m_job.start([before = ComparedSpan(m_sides[0].run()), after = ComparedSpan(m_sides[1].run())](
                    Progress& progress) { return compareRuns(before, after, progress); },
                [this](Result<std::shared_ptr<const Comparison>> made) {
                    if (!made) return explain(tr("These runs cannot be compared"), sentence(made.error().message));
                    m_comparison = std::move(*made);
                    // It gives the timelines their steps. That of a span must not replace that of the whole run.
                    for (const std::size_t index : {0U, 1U})
                        if (TraceContext* side = m_sides[index].context;
                            m_comparison->analyses[index] && (!side->analysis() || !side->selectedSpan()))
                            side->setAnalysis(m_comparison->analyses[index]);
                    showComparison();
                });
}

void CompareView::explain(const QString& title, const QString& reason) {
    dropInBackground(std::exchange(m_comparison, nullptr));
    m_summary->setMessage(title);
    m_perStep->setEnabled(false);
    m_flames->setTrees(nullptr, {});
    m_table->setEmptyText(title, reason);
    m_table->setRowGroups({});
    m_table->setTable(nullptr);
    m_listed = nullptr;
    showTitles();
}

bool CompareView::showsStep() const {
    return m_comparison && m_comparison->step && m_perStep->isChecked();
}

const ComparedScope& CompareView::scope() const {
    return showsStep() ? *m_comparison->step : m_comparison->whole;
}

void CompareView::showComparison() {
    m_perStep->setEnabled(true);
    m_perStep->setVisible(m_comparison->step.has_value());
    m_summary->setScope(scope(), showsStep());
    QStringList notes;
    for (const std::string& note : m_comparison->notes) notes << sentence(note);
    if (!showsStep() && m_sides[0].run().span.has_value() != m_sides[1].run().span.has_value()) {
        m_summary->setMessage(tr("A span against a whole run"));
        notes << tr("A span of one run is compared with the whole of the other. Select a span of that one too.");
    }
    m_notes->setText(notes.join(' '));
    m_notes->setVisible(!notes.isEmpty());
    m_flames->setTrees({m_comparison, &scope().trees},
                       showsStep() ? tr("The mean step") : tr("All work and idle time"));
    m_flames->setHidden(scope().trees.empty());
    m_table->setEmptyText(tr("Nothing to compare"), tr("It takes kernels, copies, calls or ranges in both runs."));
    m_table->setScopeText(showsStep() ? tr("for one step") : QString());
    m_changes = diffTable(scope().changes);
    m_table->setRowGroups(changeGroups({m_comparison, &scope().changes}));
    m_table->setTable(m_changes);
    showTitles();
    // Whoever is selecting a span keeps the view.
    if (!std::exchange(m_isAligned, true)) align();
}

void CompareView::showTitles() {
    for (std::size_t index = 0; index < m_sides.size(); ++index) {
        const Side& side = m_sides[index];
        QStringList parts{side.role + ": " + side.name};
        if (const auto& span = side.context->selectedSpan())
            parts << tr("the selected %1").arg(toQString(formatDuration(span->durationNs())));
        std::vector<TimelineBookmark> marks;
        if (showsStep()) {
            const TimeSpan step = scope().shown[index];
            const std::int64_t originNs = side.context->trace()->originNs();
            marks = {{step.startNs - originNs, tr("Step")}, {step.endNs - originNs, tr("End")}};
            parts << tr("a typical step takes %1, at %2")
                         .arg(toQString(formatDuration(step.durationNs())),
                              toQString(formatDuration(step.startNs - originNs)));
        }
        side.timeline->setBookmarks(std::move(marks));
        side.title->setText(parts.join("   ·   "));
    }
}

void CompareView::align() {
    if (!m_comparison) return;
    const QScopedValueRollback steering(m_steering, true);
    const std::array<TimeSpan, 2>& shown = scope().shown;
    const std::int64_t longerNs = std::max<std::int64_t>({shown[0].durationNs(), shown[1].durationNs(), 1});
    const std::int64_t marginNs = longerNs / 100;
    for (std::size_t index = 0; index < m_sides.size(); ++index) {
        Side& side = m_sides[index];
        side.anchorNs = shown[index].startNs;

        const TimeSpan work = workOf(*side.context->trace());
        // A late step of the faster run needs room after that run's end.
        if (side.anchorNs + longerNs > work.endNs)
            side.timeline->setLeastWorkNs(side.anchorNs + longerNs - work.startNs);
        side.timeline->setVisibleSpan({side.anchorNs - marginNs, side.anchorNs + longerNs + marginNs});
    }
}

void CompareView::follow(const Side& leader, const Side& follower) {
    if (m_steering || !m_linked->isChecked()) return;
    const QScopedValueRollback steering(m_steering, true);
    const TimeSpan view = leader.timeline->visibleSpan();
    const std::int64_t shiftNs = follower.anchorNs - leader.anchorNs;
    follower.timeline->setVisibleSpan({view.startNs + shiftNs, view.endNs + shiftNs});
}

void CompareView::showChange(const Change& change) {
    if (change.level == ChangeLevel::Phase) return align();  // It has no event, and is a part of the steps.
    const QScopedValueRollback steering(m_steering, true);
    const auto lengthOf = [](const DiffSide& side) { return side.longest ? side.longest->event.durationNs() : 0; };
    const std::int64_t longerNs = std::max<std::int64_t>({lengthOf(change.before), lengthOf(change.after), 100});
    const std::array events{change.before.longest, change.after.longest};
    for (std::size_t index = 0; index < m_sides.size(); ++index) {
        Side& side = m_sides[index];
        side.context->selectEvent(events[index]);
        if (!events[index]) continue;
        const std::int64_t startNs = events[index]->event.startNs;
        Q_EMIT side.context->revealEventRequested(*events[index]);
        side.timeline->setVisibleSpan({startNs - longerNs / 2, startNs + longerNs * 3 / 2});
        if (events[1 - index]) side.anchorNs = startNs;
    }
    // What vanished or appeared has no twin, but the other timeline keeps the same scale.
    for (const std::size_t index : {0U, 1U}) {
        if (events[index] || !events[1 - index] || !m_linked->isChecked()) continue;
        const std::int64_t startNs = m_sides[index].timeline->visibleSpan().startNs;
        m_sides[index].timeline->setVisibleSpan(
            {startNs, startNs + m_sides[1 - index].timeline->visibleSpan().durationNs()});
    }
}

}  // namespace kt::gui
