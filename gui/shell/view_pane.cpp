#include "gui/shell/view_pane.h"

#include <QFrame>
#include <QSettings>
#include <algorithm>

#include "gui/common/palette.h"
#include "gui/common/placeholder.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "gui/shell/views.h"
#include "gui/tables/properties_view.h"

namespace kt::gui {
namespace {

/// -1 where there is none.
int tabOf(const QString& key) {
    const auto found = std::ranges::find_if(viewSpecs(), [&](const ViewSpec& spec) { return key == spec.key; });
    return found == viewSpecs().end() ? -1 : static_cast<int>(found - viewSpecs().begin());
}

int groupOfView(std::size_t view) {
    int group = 0;
    for (std::size_t index = 1; index <= view; ++index)
        group += std::string_view(viewSpecs()[index].group) == viewSpecs()[index - 1].group ? 0 : 1;
    return group;
}

}  // namespace

void rememberSizes(QSplitter* splitter, const QString& key, const QList<int>& initial) {
    splitter->setChildrenCollapsible(false);
    const QVariantList saved = QSettings().value(key).toList();
    splitter->setSizes(saved.size() == 2 ? QList{saved[0].toInt(), saved[1].toInt()} : initial);
    QObject::connect(splitter, &QSplitter::splitterMoved, splitter, [splitter, key] {
        QSettings().setValue(key, QVariantList{splitter->sizes().at(0), splitter->sizes().at(1)});
    });
}

ViewPane::ViewPane(SessionDocument* document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_groups(new QTabBar),
      m_tabs(new QTabBar),
      m_views(new QStackedWidget),
      m_missing(new Placeholder),
      m_properties(new PropertiesView(document->context())),
      m_made(viewSpecs().size()) {
    m_groups->setObjectName("groups");
    m_groups->setAccessibleName(tr("Groups of views"));
    m_groups->setUsesScrollButtons(false);
    m_tabs->setAccessibleName(tr("Views"));
    for (std::size_t view = 0; view < viewSpecs().size(); ++view) {
        m_tabs->addTab(viewSpecs()[view].title);
        if (groupOfView(view) < m_groups->count()) continue;
        m_groups->addTab(viewSpecs()[view].group);
        m_latest.push_back(view);
    }
    auto* bar = new QFrame;
    bar->setObjectName("paneBar");
    m_bar = tightLayout(Qt::Horizontal, bar);
    m_bar->setContentsMargins(6, 0, 6, 0);
    m_bar->setSpacing(2);
    for (QTabBar* tabs : {m_groups, m_tabs}) {
        tabs->setExpanding(false);
        tabs->setIconSize({14, 14});
    }
    auto* rule = new QFrame;
    rule->setObjectName("paneRule");
    rule->setFixedSize(17, fontMetrics().height() + 2);
    m_bar->addWidget(m_groups);
    m_bar->addWidget(rule);
    m_bar->addWidget(m_tabs, 1);
    QSizePolicy keepsRoom = m_tabs->sizePolicy();
    keepsRoom.setRetainSizeWhenHidden(true);
    m_tabs->setSizePolicy(keepsRoom);

    // No view may make the window larger than the screen.
    m_views->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_views->setMinimumSize(300, 110);
    m_views->addWidget(m_missing);
    auto* splitter = new QSplitter;
    splitter->addWidget(m_views);
    splitter->addWidget(m_properties);
    rememberSizes(splitter, "layout/properties", {1070, 295});
    QBoxLayout* column = tightLayout(Qt::Vertical, this);
    column->addWidget(bar);
    column->addWidget(splitter, 1);

    activate(0);
    connect(m_groups, &QTabBar::currentChanged, this, &ViewPane::showGroup);
    connect(m_tabs, &QTabBar::currentChanged, this, &ViewPane::activate);
    connect(document, &SessionDocument::stateChanged, this, &ViewPane::updateTabs);
    connect(document, &SessionDocument::edited, this, &ViewPane::updateTabs);
    connect(document->context(), &TraceContext::selectedEventChanged, this, &ViewPane::updateProperties);
    connectRequests();
}

void ViewPane::connectRequests() {
    TraceContext* context = m_document->context();
    connect(m_document, &SessionDocument::viewRequested, this, [this, context](const QString& key) {
        if (key != "overview") {
            showView(key);
        } else if (currentKey() == "console") {  // Whoever turned to another view during the run stays there.
            showView(context->trace() ? openingView(*context->trace()) : key);
        }
    });
    connect(context, &TraceContext::traceReplaced, this, [this, context] {
        if (context->trace() && !m_document->recording() && currentKey() != "runs")
            showView(openingView(*context->trace()));
    });
    // A view that did not exist has not heard the request.
    const auto showsNew = [this](const QString& key) { return !m_made[tabOf(key)] ? showView(key) : !showView(key); };
    connect(context, &TraceContext::kernelPageRequested, this, [=](const EventRef& kernel) {
        context->selectEvent(kernel);
        if (showsNew("kernel")) Q_EMIT context->kernelPageRequested(kernel);
    });
    connect(context, &TraceContext::codeRequested, this, [=](const QString& line, const QString& module) {
        if (showsNew("code")) Q_EMIT context->codeRequested(line, module);
    });
}

bool ViewPane::applies(std::size_t view) const {
    return !viewSpecs()[view].applies || viewSpecs()[view].applies(m_document);
}

bool ViewPane::offers(const QString& key) const {
    return tabOf(key) >= 0 && (viewSpecs()[tabOf(key)].howToGet || applies(tabOf(key)));
}

bool ViewPane::showView(const QString& key) {
    if (offers(key)) activate(tabOf(key));
    return offers(key);
}

QString ViewPane::currentKey() const {
    return viewSpecs()[m_current].key;
}

void ViewPane::setPropertiesShown(bool shown) {
    m_showProperties = shown;
    updateProperties();
}

void ViewPane::updateProperties() {
    // These need the width more than the facts of the run, which are all that shows without an event.
    const bool isWide = QStringList{"overview", "analysis", "code", "live"}.contains(currentKey());
    m_properties->setVisible(m_showProperties && (!isWide || m_document->context()->selectedEvent()));
}

void ViewPane::addCornerButton(QWidget* button) {
    m_bar->addWidget(button);
}

void ViewPane::showGroup(int group) {
    std::size_t view = m_latest[group];
    for (std::size_t other = 0; other < viewSpecs().size() && !offers(viewSpecs()[view].key); ++other)
        if (groupOfView(other) == group) view = other;
    activate(view);
}

void ViewPane::activate(std::size_t view) {
    m_current = m_latest[groupOfView(view)] = view;
    updateTabs();
    updateProperties();
    Q_EMIT viewChanged();
}

void ViewPane::updateTabs() {
    if (!offers(currentKey())) return activate(0);
    const QSignalBlocker quietGroups(m_groups);
    const QSignalBlocker quietTabs(m_tabs);
    int visibleTabs = 0;
    for (int view = 0; view < m_tabs->count(); ++view) {
        const bool visible = groupOfView(view) == groupOfView(m_current) && offers(viewSpecs()[view].key);
        if (visible != m_tabs->isTabVisible(view)) m_tabs->setTabVisible(view, visible);
        visibleTabs += visible ? 1 : 0;
    }
    m_groups->setCurrentIndex(groupOfView(m_current));
    m_tabs->setCurrentIndex(static_cast<int>(m_current));
    m_tabs->setVisible(visibleTabs > 1 || currentKey() == "notices");

    const ViewSpec& spec = viewSpecs()[m_current];
    QWidget* page = m_missing;
    if (!applies(m_current)) {
        m_missing->setText(tr("No %1 to show").arg(QString(spec.title).toLower()), spec.howToGet);
    } else {
        if (!m_made[m_current]) m_views->addWidget(m_made[m_current] = spec.make(m_document));
        page = m_made[m_current];
    }
    if (page != currentView()) showPage(*m_views, m_views->indexOf(page));

    const TracePtr& trace = m_document->context()->trace();
    const auto notices = trace ? trace->notices() : std::span<const Notice>();
    const bool warns = std::ranges::find(notices, Severity::Warning, &Notice::severity) != notices.end();
    const QIcon sign = warns ? icon("warning", warningColor(palette())) : QIcon();
    m_tabs->setTabText(tabOf("notices"), notices.empty() ? tr("Notices") : tr("Notices (%1)").arg(notices.size()));
    m_tabs->setTabIcon(tabOf("notices"), sign);
    m_groups->setTabIcon(groupOfView(tabOf("notices")), sign);
}

}  // namespace kt::gui
