// The witness in a Qt 5 or Qt 6 app. It answers each byte on its socket with a report: see ../report.py.
#include <QtWidgets>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace {

QJsonArray events;

template <class T> T *as(QObject *object) {
    return qobject_cast<T *>(object);
}

// Addresses are reused, so each object gets a number.
QString idOf(QObject *object) {
    static QHash<QObject *, int> ids;
    static int last;
    if (!ids.contains(object)) {
        ids[object] = ++last;
        QObject::connect(object, &QObject::destroyed, [object] { ids.remove(object); });
    }
    return QString::number(ids[object]);
}

QString partOf(QAction *action) {
    return "/" + idOf(action);
}

QString partOf(const QModelIndex &index) {
    return index.isValid() ? partOf(index.parent()) + "/" + QString::number(index.row()) : QString();
}

void note(const char *type, const QString &name, QWidget *widget, const QString &part = {}) {
    QJsonArray path;
    if (!part.isEmpty()) path.append(idOf(widget) + part);
    for (QWidget *at = widget; at; at = at->isWindow() ? nullptr : at->parentWidget()) path.append(idOf(at));
    events.append(QJsonObject{{"type", type}, {"name", name}, {"receiver", widget->metaObject()->className()}, {"path", path}});
}

template <class T, class Signal> void hook(QWidget *widget, Signal signal, const char *name) {
    if (auto source = as<T>(widget)) QObject::connect(source, signal, [=] { note("signal", name, source); });
}

// The app's slot for `clicked` comes first and may run a dialog, so `released` is noted as well.
void hookOnce(QWidget *widget) {
    static QSet<QString> hooked;
    if (hooked.contains(idOf(widget))) return;
    hooked.insert(idOf(widget));
    hook<QAbstractButton>(widget, &QAbstractButton::released, "released");
    hook<QAbstractButton>(widget, &QAbstractButton::clicked, "clicked");
    hook<QAbstractButton>(widget, &QAbstractButton::toggled, "toggled");
    if (auto button = as<QToolButton>(widget); button && button->menu())
        QObject::connect(button->menu(), &QMenu::aboutToShow, button, [=] { note("signal", "aboutToShow", button); });
    hook<QLineEdit>(widget, &QLineEdit::textEdited, "textEdited");
    hook<QLineEdit>(widget, &QLineEdit::returnPressed, "returnPressed");
    hook<QComboBox>(widget, &QComboBox::currentTextChanged, "currentTextChanged");
    hook<QAbstractSlider>(widget, &QAbstractSlider::valueChanged, "valueChanged");
    if (auto menu = as<QMenu>(widget))
        QObject::connect(menu, &QMenu::triggered, [=](QAction *action) { note("signal", "triggered", menu, partOf(action)); });
}

QString plain(QString text) {
    if (Qt::mightBeRichText(text)) return QTextDocumentFragment::fromHtml(text).toPlainText();
    return text.section('\t', 0, 0).replace(QRegularExpression("&(.)"), "\\1");
}

bool isInOpenMenus(QWidget *widget) {
    return as<QMenu>(widget) || (as<QMenuBar>(widget) && as<QMenuBar>(widget)->activeAction());
}

bool isBlocked(QWidget *widget) {
    if (QWidget *popup = QApplication::activePopupWidget())
        return widget->window() != popup && !(as<QMenu>(popup) && isInOpenMenus(widget));
    return QApplication::activeModalWidget() && widget->window() != QApplication::activeModalWidget();
}

QJsonObject record(QWidget *widget, const QString &part, const char *kind, QRect box, QJsonArray names, bool enabled = true) {
    QPoint corner = widget->mapToGlobal(box.topLeft());
    bool inView = true;
    for (QWidget *around = widget; around; around = around->isWindow() ? nullptr : around->parentWidget())
        inView &= around->rect().contains(widget->mapTo(around, box.center()));
    return {{"id", idOf(widget) + part},
            {"type", widget->metaObject()->className()},
            {"kind", kind},
            {"names", names},
            {"box", QJsonArray{corner.x(), corner.y(), box.width(), box.height()}},
            {"shown", widget->isVisible()},
            {"usable", enabled && inView && widget->isVisible() && widget->isEnabled() && !isBlocked(widget)}};
}

const char *kindOf(QWidget *widget) {
    if (as<QAbstractButton>(widget) || (as<QGroupBox>(widget) && as<QGroupBox>(widget)->isCheckable())) return "button";
    if (as<QAbstractSpinBox>(widget) || as<QSlider>(widget)) return "number";
    if (as<QLineEdit>(widget) || as<QTextEdit>(widget) || as<QPlainTextEdit>(widget)) return "field";
    if (as<QComboBox>(widget)) return "combo";
    if (as<QLabel>(widget)) return "text";
    return widget->isWindow() ? "window" : nullptr;
}

QJsonArray namesOf(QWidget *widget) {
    QJsonArray names{plain(widget->toolTip()), widget->property("placeholderText").toString(), plain(widget->property("title").toString())};
    if (as<QAbstractButton>(widget) || as<QLabel>(widget)) names.prepend(plain(widget->property("text").toString()));
    if (widget->isWindow()) return {widget->windowTitle()};
    for (QLabel *label : widget->parentWidget()->findChildren<QLabel *>())
        if (label->buddy() == widget) names.append(plain(label->text()));
    return names;
}

template <class Editor> void addDocument(QJsonObject &out, QWidget *widget) {
    auto editor = as<Editor>(widget);
    if (!editor) return;
    out["text"] = editor->toPlainText();
    out["caret"] = QJsonArray{editor->textCursor().selectionStart(), editor->textCursor().selectionEnd()};
}

void addState(QJsonObject &out, QWidget *widget) {
    // Nobody can type in a field that never takes the focus, as in a preview.
    out["read_only"] = widget->property("readOnly").toBool() || (widget->focusPolicy() == Qt::NoFocus && !widget->focusProxy());
    out["focused"] = widget->hasFocus();
    if (widget->property("checkable").toBool()) out["checked"] = widget->property("checked").toBool();
    if (as<QAbstractSpinBox>(widget) || as<QLineEdit>(widget)) out["text"] = widget->property("text").toString();
    if (auto line = as<QLineEdit>(widget)) out["caret"] = QJsonArray{line->cursorPosition(), line->selectionLength()};
    addDocument<QTextEdit>(out, widget);
    addDocument<QPlainTextEdit>(out, widget);
    if (as<QSpinBox>(widget) || as<QDoubleSpinBox>(widget) || as<QSlider>(widget)) {
        out["value"] = widget->property("value").toString();
        out["limits"] = QJsonArray{widget->property("minimum").toInt(), widget->property("maximum").toInt()};
    }
    if (auto combo = as<QComboBox>(widget)) {
        QJsonArray options;
        for (int index = 0; index < qMin(combo->count(), 12); index++) options.append(combo->itemText(index));
        out["options"] = options;
        out["value"] = combo->currentText();
        if (combo->isEditable()) out["text"] = combo->currentText();
        out["expanded"] = combo->view()->isVisible();
    }
}

template <class Menu> void addItems(QJsonArray &out, QWidget *widget) {
    auto menu = as<Menu>(widget);
    if (!menu) return;
    for (QAction *action : menu->actions()) {
        // A menu has closed by the time that its item's state is asked for.
        if (!action->isVisible() || action->isSeparator() || !(menu->isVisible() || action->isCheckable())) continue;
        QRect box = menu->isVisible() ? menu->actionGeometry(action) : QRect();
        QJsonObject item = record(menu, partOf(action), "item", box, {plain(action->text())}, action->isEnabled());
        if (action->isCheckable()) item["checked"] = action->isChecked();
        if (action->menu()) item["expanded"] = action->menu()->isVisible();
        out.append(item);
    }
}

void addTabs(QJsonArray &out, QTabBar *bar) {
    for (int index = 0; index < bar->count(); index++) {
        QJsonObject tab = record(bar, "/" + QString::number(index), "tab", bar->tabRect(index), {plain(bar->tabText(index))},
                                 bar->isTabEnabled(index));
        tab["selected"] = index == bar->currentIndex();
        out.append(tab);
    }
}

void addRows(QJsonArray &out, QAbstractItemView *view, const QModelIndex &parent) {
    QAbstractItemModel *model = view->model();
    auto tree = as<QTreeView>(view);
    for (int number = 0; number < qMin(model->rowCount(parent), 2000); number++) {
        QModelIndex index = model->index(number, 0, parent);
        if (tree && tree->isExpanded(index)) addRows(out, view, index);
        QRect box;
        QJsonArray names;
        bool selected = false;
        for (int column = 0; column < (as<QListView>(view) ? 1 : model->columnCount(parent)); column++) {
            QModelIndex cell = index.siblingAtColumn(column);
            box |= view->visualRect(cell);
            names.append(cell.data().toString());
            selected |= view->selectionModel()->isSelected(cell);
        }
        if (!box.intersects(view->viewport()->rect())) continue;
        QJsonObject row = record(view, partOf(index), "row", box.translated(view->viewport()->pos()), names,
                                 index.flags() & Qt::ItemIsEnabled);
        row["selected"] = selected;
        if (tree) row["expanded"] = tree->isExpanded(index);
        if (index.data(Qt::CheckStateRole).isValid()) row["checked"] = index.data(Qt::CheckStateRole).toInt() == Qt::Checked;
        out.append(row);
    }
}

QJsonArray allWidgets() {
    QJsonArray out;
    for (QWidget *widget : QApplication::allWidgets()) {
        hookOnce(widget);
        addItems<QMenu>(out, widget);
        if (!widget->isVisible() || widget->window()->windowType() == Qt::ToolTip) continue;
        addItems<QMenuBar>(out, widget);
        if (auto bar = as<QTabBar>(widget)) addTabs(out, bar);
        auto view = as<QAbstractItemView>(widget);
        if (view && view->model() && !as<QHeaderView>(view)) addRows(out, view, view->rootIndex());
        if (!kindOf(widget)) continue;
        QJsonObject entry = record(widget, {}, kindOf(widget), widget->rect(), namesOf(widget));
        addState(entry, widget);
        out.append(entry);
    }
    return out;
}

void notePress(QWidget *widget, QPoint onScreen) {
    // An open menu gets every press, and hands those on its parents over to them.
    QWidget *under = QApplication::widgetAt(onScreen);
    if (as<QMenu>(widget) && isInOpenMenus(under)) widget = under;
    QPoint point = widget->mapFromGlobal(onScreen);
    QString part;
    if (auto menu = as<QMenu>(widget); menu && menu->actionAt(point)) part = partOf(menu->actionAt(point));
    if (auto bar = as<QMenuBar>(widget); bar && bar->actionAt(point)) part = partOf(bar->actionAt(point));
    if (auto bar = as<QTabBar>(widget)) part = "/" + QString::number(bar->tabAt(point));
    if (auto view = as<QAbstractItemView>(widget->parentWidget()); view && view->viewport() == widget) {
        part = partOf(view->indexAt(point));
        widget = view;
    }
    note("press", {}, widget, part);
}

// A completer's list passes keys on to its field, and a combo box or a spin box to the editor in it.
QWidget *typedInto(QWidget *widget) {
    if (widget->focusProxy()) widget = widget->focusProxy();
    auto editor = widget->findChild<QLineEdit *>({}, Qt::FindDirectChildrenOnly);
    return editor && editor->focusProxy() == widget ? editor : widget;
}

// Input comes to a window and then to widgets, from the receiver up. Only the first widget counts.
class Filter : public QObject {
    bool fresh = false;

    bool eventFilter(QObject *object, QEvent *event) override {
        bool press = event->type() == QEvent::MouseButtonPress || event->type() == QEvent::MouseButtonDblClick;
        if (!press && event->type() != QEvent::KeyPress) return false;
        if (object->isWindowType()) fresh = true;
        QWidget *widget = as<QWidget>(object);
        if (!widget || !std::exchange(fresh, false)) return false;
        if (press) {
            notePress(widget, static_cast<QMouseEvent *>(event)->globalPos());
            return false;
        }
        int key = static_cast<QKeyEvent *>(event)->key();
        bool modifier = (key >= Qt::Key_Shift && key <= Qt::Key_ScrollLock) || key == Qt::Key_AltGr;
        if (!modifier) note("key", QKeySequence(key).toString(), typedInto(widget));
        return false;
    }
};

void start() {
    qunsetenv("LD_PRELOAD");
    QTimer::singleShot(0, [] {
        sockaddr_un address{AF_UNIX, {}};
        qstrncpy(address.sun_path, qgetenv("WITNESS_SOCKET"), sizeof address.sun_path);
        int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (connect(line, reinterpret_cast<sockaddr *>(&address), sizeof address)) return;
        qApp->installEventFilter(new Filter);
        auto questions = new QSocketNotifier(line, QSocketNotifier::Read, qApp);
        QObject::connect(questions, &QSocketNotifier::activated, [=] {
            char question;
            if (read(line, &question, 1) != 1) return questions->setEnabled(false);
            QJsonObject report{{"widgets", allWidgets()}, {"events", std::exchange(events, {})}};
            QByteArray text = QJsonDocument(report).toJson(QJsonDocument::Compact) + '\n';
            send(line, text.data(), text.size(), MSG_NOSIGNAL);
        });
    });
}

}  // namespace

Q_COREAPP_STARTUP_FUNCTION(start)
