#include "gui/timeline/timeline_view.h"

#include <QGridLayout>
#include <QPainter>
#include <QScrollBar>
#include <QStackedLayout>
#include <utility>

#include "gui/common/placeholder.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/timeline/color_legend.h"
#include "gui/timeline/event_text.h"
#include "gui/timeline/finding_bar.h"
#include "gui/timeline/overview_strip.h"
#include "gui/timeline/timeline_toolbar.h"

namespace kt::gui {

TimelineView::TimelineView(TraceContext* context, QWidget* parent)
    : QWidget(parent),
      m_timeline(new Timeline(context, this)),
      m_canvas(new TimelineCanvas(m_timeline)),
      m_overview(new OverviewStrip(m_timeline)),
      m_actions(new TimelineActions(m_timeline, m_canvas, this)) {
    setAccessibleName(tr("Timeline"));
    fillWithBase(this);
    auto* toolbar = new TimelineToolbar(m_timeline, m_actions, m_canvas);
    auto* warning = new ElidedLabel;
    warning->setObjectName("banner");
    warning->setAccessibleName(tr("About the timeline's times"));
    warning->setContentsMargins(10, 4, 10, 4);
    auto* content = new QWidget;
    QBoxLayout* column = tightLayout(Qt::Vertical, content);
    column->addWidget(toolbar);
    column->addWidget(warning);
    column->addWidget(new FindingBar(context));
    column->addWidget(makeRows(), 1);
    column->addWidget(new ColorLegend(m_timeline, content));
    auto* placeholder = new Placeholder;
    auto* pages = new QStackedLayout(this);
    pages->addWidget(content);
    pages->addWidget(placeholder);
    setFocusProxy(m_canvas);

    const auto showState = [=, this] {
        const Trace* trace = m_timeline->trace();
        const bool isEmpty = m_timeline->layout().rows().empty();
        const Explanation why = isEmpty ? whyEmpty(trace) : Explanation{};
        placeholder->setText(why.title, why.reason);
        pages->setCurrentWidget(isEmpty ? placeholder : content);
        warning->setText(timeBaseWarning(trace));
        warning->setVisible(!warning->text().isEmpty());
    };
    connect(context, &TraceContext::traceReplaced, this, showState);
    connect(context, &TraceContext::traceGrown, this, showState);
    connect(&m_timeline->data(), &TimelineData::rowsChanged, this, showState);
    connect(m_canvas, &TimelineCanvas::titleWidthChanged, this, [this, toolbar] {
        toolbar->setTitleWidth(m_canvas->frame().plot.left());
        m_overview->setCaptionWidth(m_canvas->frame().plot.left());
    });
    connect(m_timeline, &Timeline::aboutToZoomToFinding, this, &TimelineView::aboutToZoomToFinding);
    connect(m_timeline, &Timeline::bookmarksEdited, this, &TimelineView::bookmarksChanged);
    connect(context, &TraceContext::traceReplaced, this, [this] { m_rowChoices = {}; });
    connect(m_timeline, &Timeline::layoutChanged, this, [this] {
        if (RowChoices now = m_timeline->layout().choices(); now != m_rowChoices) {
            m_rowChoices = std::move(now);
            Q_EMIT rowChoicesChanged();
        }
    });
    connect(&m_timeline->navigator(), &Navigator::changed, this, &TimelineView::visibleSpanChanged);
    showState();
}

// The children go first: they hold the timeline, which as the eldest child would go before them.
TimelineView::~TimelineView() {
    m_timeline->blockSignals(true);
    while (auto* child = findChild<QWidget*>(QString(), Qt::FindDirectChildrenOnly)) delete child;
}

QWidget* TimelineView::makeRows() {
    auto* scrollBar = new QScrollBar(Qt::Vertical);
    scrollBar->setAccessibleName(tr("Scroll the rows"));
    scrollBar->setSingleStep(20);
    connect(m_timeline, &Timeline::changed, scrollBar, [this, scrollBar] {
        const QSignalBlocker quiet(scrollBar);
        scrollBar->setRange(0, m_timeline->layout().maxScroll());
        scrollBar->setPageStep(m_canvas->height());
        scrollBar->setValue(m_timeline->layout().scroll());
        scrollBar->setVisible(scrollBar->maximum() > 0);
    });
    connect(scrollBar, &QScrollBar::valueChanged, this,
            [this](int value) { m_timeline->changeLayout([&](RowLayout& layout) { layout.setScroll(value); }); });

    auto* rows = new QWidget;
    auto* grid = new QGridLayout(rows);
    grid->setContentsMargins({});
    grid->setSpacing(0);
    grid->addWidget(m_overview, 0, 0);
    grid->addWidget(m_canvas, 1, 0);
    grid->addWidget(scrollBar, 1, 1);
    grid->setRowStretch(1, 1);
    grid->setColumnStretch(0, 1);
    return rows;
}

QList<QAction*> TimelineView::menuActions() const {
    return m_actions->menuActions();
}

std::vector<TimelineBookmark> TimelineView::bookmarks() const {
    return m_timeline->bookmarks();
}

void TimelineView::setBookmarks(std::vector<TimelineBookmark> bookmarks) {
    m_timeline->setBookmarks(std::move(bookmarks));
}

RowChoices TimelineView::rowChoicesAsShown() const {
    return m_timeline->layout().choicesAsShown();
}

void TimelineView::setRowChoices(const RowChoices& choices) {
    m_rowChoices = choices;
    m_timeline->changeLayout([&](RowLayout& layout) { layout.setChoices(choices); });
}

void TimelineView::paintPicture(QPainter& painter) const {
    m_overview->paintPicture(painter);
    painter.save();
    painter.translate(0, m_overview->height());
    m_canvas->paintPicture(painter);
    painter.restore();
}

QSize TimelineView::pictureSize() const {
    return m_canvas->size() + QSize(0, m_overview->height());
}

void TimelineView::setLeastWorkNs(std::int64_t durationNs) {
    m_timeline->navigator().setLeastWorkNs(durationNs);
    if (m_timeline->trace()) m_timeline->navigator().grow(*m_timeline->trace());
}

void TimelineView::disableKernelCommands() {
    for (const char* name : {"kernelPage", "collectMetrics"}) m_actions->action(name)->setVisible(false);
}

void TimelineView::leaveHistoryToHost() {
    for (const char* name : {"back", "forward"}) m_actions->action(name)->setVisible(false);
}

bool TimelineView::showsAllWork() const {
    return m_timeline->view() == m_timeline->navigator().home();
}

TimeSpan TimelineView::visibleSpan() const {
    return m_timeline->view();
}

void TimelineView::setVisibleSpan(TimeSpan span) {
    m_timeline->insistOn(span);
}

}  // namespace kt::gui
