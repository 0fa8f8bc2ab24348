#include "gui/session/settings_page.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/common/wording.h"
#include "gui/session/fields.h"
#include "gui/session/metric_picker.h"

namespace kt::gui {

SettingsPage::SettingsPage(const Settings& settings, SettingGroup group, QWidget* parent) : QWidget(parent) {
    QBoxLayout* columns = tightLayout(Qt::Horizontal, this);
    auto* fields = new QWidget;
    QFormLayout* form = makeForm(fields);
    for (const SettingSpec& spec : settingSpecs()) {
        if (spec.group != group) continue;
        m_fields.push_back(makeField(spec, settingText(settings, spec)));
        QWidget* field = m_fields.back().widget;
        if (qobject_cast<MetricPicker*>(field)) {
            // It needs the whole height, so the other fields go beside it.
            columns->addLayout(titledColumn(toQString(spec.label), field, inWindowWords(spec.help)), 5);
            form->setRowWrapPolicy(QFormLayout::WrapAllRows);
            form->setVerticalSpacing(8);
        } else {
            addField(form, toQString(spec.label), field, inWindowWords(spec.help));
        }
    }
    columns->addWidget(fields, 5);
}

SettingsPage::Field SettingsPage::makeField(const SettingSpec& spec, const std::string& text) {
    constexpr int narrowWidth = 150;
    if (spec.type == SettingType::Switch) {
        auto* box = new QCheckBox;
        box->setChecked(text == "on");
        return {&spec, box, [box] { return box->isChecked() ? "on" : "off"; }};
    }
    if (spec.type == SettingType::Choice) {
        auto* list = new QComboBox;
        for (const std::string_view choice : spec.choices) list->addItem(toQString(choice));
        list->setCurrentText(toQString(text));
        list->setFixedWidth(narrowWidth);
        return {&spec, list, [list] { return list->currentText().toStdString(); }};
    }
    if (spec.key == "metrics") {
        auto* picker = new MetricPicker(toQString(text));
        return {&spec, picker, [picker] { return picker->metrics().toStdString(); }};
    }
    auto* line = new QLineEdit(editableText(text));
    if (spec.type != SettingType::Text) line->setFixedWidth(narrowWidth);
    return {&spec, line, [line] { return editedBytes(line->text()); }};
}

Status SettingsPage::store(Settings& settings) const {
    for (const Field& field : m_fields) {
        if (Status set = setSetting(settings, *field.spec, field.text()); !set) {
            field.widget->setFocus();
            return set;
        }
    }
    return {};
}

}  // namespace kt::gui
