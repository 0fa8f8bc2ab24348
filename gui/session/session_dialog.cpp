#include "gui/session/session_dialog.h"

#include <QApplication>
#include <QClipboard>
#include <QDir>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <QShortcut>
#include <QTabBar>

#include "gui/common/palette.h"
#include "gui/common/text.h"
#include "gui/common/theme.h"
#include "gui/common/widgets.h"
#include "gui/session/metric_picker.h"
#include "gui/session/settings_page.h"
#include "gui/session/target_page.h"

namespace kt::gui {

SessionDialog::SessionDialog(const Session& session, const QString& hint, QWidget* parent)
    : QDialog(parent), m_session(session), m_tabs(new QTabWidget), m_message(plainLabel()) {
    setWindowTitle(tr("Session Settings"));
    setAttribute(Qt::WA_DeleteOnClose);
    m_tabs->tabBar()->setAccessibleName(tr("Settings pages"));
    m_tabs->setStyleSheet("QTabWidget::tab-bar { left: 10px; }");
    auto* target = new TargetPage(session);
    addPage(target, tr("Target"), [target](Session& into) { return target->store(into); });
    for (const auto& [group, title] : {std::pair(SettingGroup::Tracing, tr("Tracing")),
                                       {SettingGroup::Counters, tr("Counters")},
                                       {SettingGroup::Other, tr("Other Options")}}) {
        auto* page = new SettingsPage(session.settings, group);
        addPage(page, title, [page](Session& into) { return page->store(into.settings); });
    }

    auto* buttons = new QHBoxLayout;
    const auto addButton = [&](const QString& text, auto action) {
        auto* button = new QPushButton(text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, action);
        buttons->addWidget(button);
        return button;
    };
    addButton(tr("&Copy as Command"), [this] {
        if (!readPages()) return;
        const QString command = toQString(recordCommand(m_session));
        QApplication::clipboard()->setText(command);
        say(tr("Copied: %1").arg(command.left(300)), false);
    });
    buttons->addStretch();
    addButton(tr("Cancel"), [this] { reject(); });
    addButton(tr("&Save"), [this] { confirm(false); });
    QPushButton* run = addButton(tr("&Run"), [this] { confirm(true); });
    run->setIcon(icon("run", Qt::white));
    run->setProperty("primary", true);
    run->setDefault(true);

    m_message->setWordWrap(true);
    // What this machine cannot record does not matter on another.
    const auto showMachine = [this, target, hint] {
        say(target->isRemote() ? QString() : hint, false);
        m_tabs->findChild<MetricPicker*>()->setMachine(target->host(), target->launcher());
    };
    connect(target, &TargetPage::machineChanged, this, showMachine);
    showMachine();
    // A list that has the focus would keep these keys from the tabs.
    for (const auto& [keys, step] :
         {std::pair("Ctrl+Tab", 1), {"Ctrl+PgDown", 1}, {"Ctrl+Shift+Backtab", -1}, {"Ctrl+PgUp", -1}}) {
        new QShortcut(QKeySequence(keys), this, this, [this, by = step] {
            m_tabs->setCurrentIndex((m_tabs->currentIndex() + by + m_tabs->count()) % m_tabs->count());
        });
    }
    auto* footer = new QFrame;
    footer->setObjectName("footer");
    auto* foot = new QVBoxLayout(footer);
    foot->setContentsMargins(20, 12, 20, 12);
    foot->addWidget(m_message);
    foot->addLayout(buttons);
    QBoxLayout* column = tightLayout(Qt::Vertical, this);
    column->addSpacing(4);
    column->addWidget(m_tabs, 1);
    column->addWidget(footer);
    resize(QSize(940, 640).boundedTo(screen()->availableSize() * 0.9));
    target->setFocus();
}

void SessionDialog::addPage(QWidget* page, const QString& title, std::function<Status(Session&)> store) {
    auto* area = new QScrollArea;
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidget(page);
    fillWithBase(page);
    m_tabs->addTab(area, title);
    m_stores.push_back(std::move(store));
}

bool SessionDialog::readPages() {
    for (std::size_t page = 0; page < m_stores.size(); ++page) {
        if (m_stores[page](m_session)) continue;
        m_tabs->setCurrentIndex(static_cast<int>(page));
        say(sentence(m_stores[page](m_session).error().message),
            true);  // Again, now that its field can take the focus.
        return false;
    }
    return true;
}

void SessionDialog::say(const QString& text, bool failure) {
    m_message->setText(text);
    m_message->setHidden(text.isEmpty());
    m_message->setStyleSheet("color: " + (failure ? errorColor(palette()) : mutedTextColor(palette())).name());
}

void SessionDialog::confirm(bool run) {
    if (!readPages()) return;
    Target& target = m_session.target;
    if (run && target.program.empty()) {
        m_tabs->setCurrentIndex(0);
        return say(tr("Name the program to run."), true);
    }
    // Else the session would mean something else whenever this program is started from another folder.
    if (target.workingDirectory.empty() && m_session.remote.host.empty())
        target.workingDirectory = QDir::currentPath().toStdString();
    accept();
    Q_EMIT confirmed(m_session, run);
}

}  // namespace kt::gui
