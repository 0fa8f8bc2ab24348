#include "gui/session/target_page.h"

#include <QDir>
#include <QPushButton>
#include <QRegularExpression>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/session/fields.h"
#include "model/base/os/system.h"
#include "model/base/shell_words.h"
#include "model/session/typed_command.h"

namespace kt::gui {
namespace {

QLineEdit* lineEdit(const QString& text, const QString& placeholder) {
    auto* field = new QLineEdit;
    field->setMaxLength(1 << 22);  // The default would cut a long command line without a word.
    field->setText(text);
    field->setPlaceholderText(placeholder);
    return field;
}

QPushButton* browseButton(const QString& title, OpenKind kind, const std::function<void(const QStringList&)>& chosen) {
    auto* button = new QPushButton(TargetPage::tr("Browse…"));
    button->setAutoDefault(false);
    button->setAccessibleName(title);
    QObject::connect(button, &QPushButton::clicked, button, [=] { askOpenPaths(button, title, kind, chosen); });
    return button;
}

Status refuse(QWidget* field, const std::string& why) {
    field->setFocus();
    return fail(field->accessibleName().toStdString() + ": " + why);
}

/// `arePaths` is for this machine's paths, in which Windows' backslashes escape nothing.
Status storeWords(QLineEdit* field, std::vector<std::string>& words, bool arePaths = false) {
    QString text = field->text();
    if (arePaths && os::isWindows) text.replace(QRegularExpression(R"(\\(?!''))"), "/");
    auto split = splitWords(text.toStdString());
    if (!split) return refuse(field, split.error().message);
    words = std::move(*split);
    return {};
}

}  // namespace

TargetPage::TargetPage(const Session& session, QWidget* parent)
    : QWidget(parent),
      m_name(lineEdit(editableText(session.name), tr("The program's name"))),
      m_program(lineEdit({}, tr("An executable or a script, such as ./solver or python3"))),
      m_programHint(plainLabel({}, "muted")),
      m_split(new QPushButton(tr("Split"))),
      m_arguments(lineEdit({}, tr("Quoted as in a shell; nothing is expanded"))),
      m_folder(lineEdit(editableText(session.target.workingDirectory), QDir::currentPath())),
      m_environment(new QPlainTextEdit),
      m_host(lineEdit(editableText(session.remote.host), tr("This machine"))),
      m_launcher(lineEdit(editableText(session.remote.launcher), tr("None; or such as srun --gres=gpu:1"))),
      m_files(lineEdit(toQString(joinWords(session.remote.files)), tr("None; or local files that the program needs"))) {
    showCommand(session.target);
    m_environment->setPlaceholderText(tr("NAME=value, one a line"));
    m_environment->setProperty("role", "field");
    m_environment->setTabChangesFocus(true);
    m_environment->setFixedHeight(fontMetrics().lineSpacing() * 3 + 18);

    const auto browse = [](const QString& title, OpenKind kind, QLineEdit* field) {
        return browseButton(title, kind, [field](const QStringList& paths) { field->setText(paths.front()); });
    };
    QFormLayout* form = makeForm(this);
    addField(form, tr("&Program"), m_program, {}, browse(tr("Choose the program"), OpenKind::File, m_program));
    auto* hint = new QHBoxLayout;
    hint->addWidget(m_programHint, 1);
    hint->addWidget(m_split);
    static_cast<QBoxLayout*>(form->itemAt(0, QFormLayout::FieldRole)->layout())->addLayout(hint);
    m_programHint->setWordWrap(true);
    m_split->setAutoDefault(false);
    m_programHint->hide();
    m_split->hide();
    connect(m_program, &QLineEdit::editingFinished, this, [this] { examineProgram(false); });
    connect(m_folder, &QLineEdit::editingFinished, this, [this] { examineProgram(false); });
    connect(m_split, &QPushButton::clicked, this, [this] { examineProgram(true); });
    addField(form, tr("&Arguments"), m_arguments);
    addField(form, tr("&Working directory"), m_folder, {},
             browse(tr("Choose the directory"), OpenKind::Folder, m_folder));
    addField(form, tr("&Environment"), m_environment);
    addField(form, tr("Session &name"), m_name);
    QLabel* remote = plainLabel(tr("On another machine"), "heading");
    remote->setContentsMargins(0, 8, 0, 0);
    remote->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    form->addRow(remote);
    addField(form, tr("SSH &host"), m_host,
             tr("As ssh takes it, with your keys and its config. The paths above are then that machine's."));
    addField(form, tr("&Launcher"), m_launcher);
    QPushButton* addFiles = browseButton(tr("Choose files to copy"), OpenKind::Files, [this](const QStringList& paths) {
        for (const QString& path : paths)
            m_files->setText((m_files->text() + ' ' + toQString(quoteWord(path.toStdString()))).trimmed());
    });
    addField(form, tr("Copy &first"), m_files, {}, addFiles);

    const auto showRemote = [this, addFiles] {
        for (QWidget* widget : std::initializer_list<QWidget*>{m_launcher, m_files, addFiles})
            widget->setEnabled(isRemote());
        m_folder->setPlaceholderText(isRemote() ? tr("The home folder, or a new one for the copies")
                                                : QDir::currentPath());
        Q_EMIT machineChanged();
    };
    connect(m_host, &QLineEdit::textChanged, this, showRemote);
    connect(m_launcher, &QLineEdit::textChanged, this, &TargetPage::machineChanged);
    showRemote();
    setFocusProxy(m_program);
}

void TargetPage::showCommand(const Target& target) {
    m_program->setText(editableText(target.program));
    m_arguments->setText(toQString(joinWords(target.arguments)));
    QStringList assignments;
    for (const auto& [name, value] : target.environment)
        assignments << editableText(std::string(name).append("=").append(value));
    m_environment->setPlainText(assignments.join('\n'));
}

void TargetPage::examineProgram(bool always) {
    Target typed{editedBytes(m_program->text()), {}, editedBytes(m_folder->text())};
    TypedProgram judged = judgeProgram(typed, isRemote());
    if (Session session; (judged == TypedProgram::Command || always) && store(session)) {
        showCommand(session.target.program == typed.program ? splitProgram(session.target) : session.target);
        judged = TypedProgram::Program;
    }
    m_programHint->setText(
        judged == TypedProgram::Script
            ? tr("No shell runs this. For pipes, redirections or wildcards, make sh the program, and "
                 "-c 'the whole command' its arguments.")
            : tr("This is taken as one path. If it holds arguments, move them to the next field."));
    m_programHint->setVisible(judged != TypedProgram::Program);
    m_split->setVisible(judged == TypedProgram::Doubtful);
}

Status TargetPage::store(Session& session) const {
    session.name = editedBytes(m_name->text());
    session.remote.host = editedBytes(m_host->text().trimmed());
    session.remote.launcher = editedBytes(m_launcher->text());
    Target& target = session.target;
    target.program = editedBytes(m_program->text());
    target.workingDirectory = editedBytes(m_folder->text());
    target.environment.clear();
    for (const QString& line : m_environment->toPlainText().split('\n')) {
        if (line.trimmed().isEmpty()) continue;
        const std::string assignment = editedBytes(line);
        const std::size_t equals = assignment.find('=');
        if (equals == 0 || equals == std::string::npos || assignment.find(' ') < equals)
            return refuse(m_environment, "'" + line.toStdString() + "' is not NAME=value");
        target.environment.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
    return storeWords(m_arguments, target.arguments).and_then([&] {
        if (judgeProgram(target, isRemote()) == TypedProgram::Command) target = splitProgram(target);
        return storeWords(m_files, session.remote.files, true);
    });
}

}  // namespace kt::gui
