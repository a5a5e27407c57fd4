// The witness in a GTK 3 or GTK 4 app. It answers each byte on its socket with a report: see ../report.py.
#include <gtk/gtk.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <glib-unix.h>

#define GTK4 (GTK_MAJOR_VERSION == 4)
#if GTK4
#include <gdk/x11/gdkx.h>
#endif

static GString *events;

static void put_string(GString *out, const char *text) {
    g_string_append_c(out, '"');
    for (const char *at = text ? text : ""; *at; at++) {
        if (*at == '"' || *at == '\\' || (guchar)*at < ' ') g_string_append_printf(out, "\\u%04x", *at);
        else g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

static void put_text(GString *out, const char *key, const char *text) {
    g_string_append_printf(out, ",\"%s\":", key);
    put_string(out, text);
}

static void put_flag(GString *out, const char *key, gboolean flag) {
    g_string_append_printf(out, ",\"%s\":%s", key, flag ? "true" : "false");
}

static void put_item(GString *out, const char *text) {
    if (!text) return;
    if (out->str[out->len - 1] != '[') g_string_append_c(out, ',');
    put_string(out, text);
}

static void put_owned_item(GString *out, char *text) {
    put_item(out, text);
    g_free(text);
}

static gboolean has_property(gpointer object, const char *name, GType type) {
    GParamSpec *property = g_object_class_find_property(G_OBJECT_GET_CLASS(object), name);
    return property && property->value_type == type && (property->flags & G_PARAM_READABLE);
}

static char *text_property(gpointer object, const char *name) {
    char *text = NULL;
    if (has_property(object, name, G_TYPE_STRING)) g_object_get(object, name, &text, NULL);
    return text;
}

static gboolean flag_property(gpointer object, const char *name) {
    gboolean flag = FALSE;
    if (has_property(object, name, G_TYPE_BOOLEAN)) g_object_get(object, name, &flag, NULL);
    return flag;
}

// Addresses are reused, so each widget gets a number.
static guint id_of(gpointer widget) {
    static guint last;
    if (!g_object_get_data(widget, "witness")) g_object_set_data(widget, "witness", GUINT_TO_POINTER(++last));
    return GPOINTER_TO_UINT(g_object_get_data(widget, "witness"));
}

static gboolean is_a(gpointer widget, const char *type) {
    return g_type_is_a(G_OBJECT_TYPE(widget), g_type_from_name(type));
}

#if GTK4
// A popover is no part of the button that opens it.
static GtkWidget *parent_of(GtkWidget *widget) {
    return GTK_IS_NATIVE(widget) ? NULL : gtk_widget_get_parent(widget);
}

static GList *children_of(GtkWidget *widget) {
    GList *children = NULL;
    for (GtkWidget *child = gtk_widget_get_last_child(widget); child; child = gtk_widget_get_prev_sibling(child))
        children = g_list_prepend(children, child);
    return children;
}

static GdkRectangle box_of(GtkWidget *widget) {
    GtkNative *native = gtk_widget_get_native(widget);
    graphene_rect_t bounds;
    if (!gtk_widget_compute_bounds(widget, GTK_WIDGET(native), &bounds)) return (GdkRectangle){0};
    GdkSurface *surface = gtk_native_get_surface(native);
    static GdkSurface *known;
    static gint64 known_at;
    static int x, y;
    if (GDK_IS_X11_SURFACE(surface) && (surface != known || g_get_monotonic_time() - known_at > 5000)) {
        Display *display = gdk_x11_display_get_xdisplay(gdk_surface_get_display(surface));
        Window child;
        XTranslateCoordinates(display, gdk_x11_surface_get_xid(surface), DefaultRootWindow(display), 0, 0, &x, &y, &child);
        known = surface;
        known_at = g_get_monotonic_time();
    }
    double left, top;
    gtk_native_get_surface_transform(native, &left, &top);
    return (GdkRectangle){x + left + bounds.origin.x, y + top + bounds.origin.y, bounds.size.width, bounds.size.height};
}

static gboolean has_focus(GtkWidget *widget) {
    return gtk_widget_get_state_flags(widget) & GTK_STATE_FLAG_FOCUS_WITHIN;
}

static GtkWidget *open_popover;

static gboolean is_blocked(GtkWidget *widget) {
    if (open_popover) return !gtk_widget_is_ancestor(widget, open_popover);
    return !flag_property(gtk_widget_get_root(widget), "is-active");
}

static void find_open_popover(GtkWidget *widget) {
    if (!gtk_widget_get_mapped(widget)) return;
    if (GTK_IS_POPOVER(widget) && gtk_popover_get_autohide(GTK_POPOVER(widget))) open_popover = widget;
    g_autoptr(GList) children = children_of(widget);
    for (GList *child = children; child; child = child->next) find_open_popover(child->data);
}

static GtkWidget *tab_of(GtkNotebook *notebook, GtkWidget *page) {
    GtkWidget *label = gtk_notebook_get_tab_label(notebook, page);
    return label ? gtk_widget_get_parent(label) : NULL;
}
#else
static GtkWidget *parent_of(GtkWidget *widget) {
    return gtk_widget_get_parent(widget);
}

static void collect(GtkWidget *child, gpointer children) {
    *(GList **)children = g_list_prepend(*(GList **)children, child);
}

static GList *children_of(GtkWidget *widget) {
    GList *children = NULL;
    if (GTK_IS_CONTAINER(widget)) gtk_container_forall(GTK_CONTAINER(widget), collect, &children);
    return g_list_reverse(children);
}

static GdkRectangle box_of(GtkWidget *widget) {
    GdkRectangle box;
    gtk_widget_get_allocation(widget, &box);
    int x, y;
    gdk_window_get_origin(gtk_widget_get_window(widget), &x, &y);
    if (gtk_widget_get_has_window(widget)) box.x = box.y = 0;
    return (GdkRectangle){box.x + x, box.y + y, box.width, box.height};
}

static gboolean has_focus(GtkWidget *widget) {
    return gtk_widget_is_focus(widget);
}

// The widget that takes this one's input instead. A menu passes it on to those that it came from.
static GtkWidget *grab_over(GtkWidget *widget) {
    GtkWidget *window = gtk_widget_get_toplevel(widget);
    GtkWindowGroup *group = gtk_window_get_group(GTK_IS_WINDOW(window) ? GTK_WINDOW(window) : NULL);
    GtkWidget *grab = gtk_window_group_get_current_grab(group);
    if (!grab || grab == widget || gtk_widget_is_ancestor(widget, grab)) return NULL;
    for (GtkWidget *menu = grab; GTK_IS_MENU_SHELL(menu); menu = gtk_menu_shell_get_parent_shell(GTK_MENU_SHELL(menu)))
        if (gtk_widget_is_ancestor(widget, menu)) return NULL;
    return grab;
}

static gboolean is_blocked(GtkWidget *widget) {
    return grab_over(widget) != NULL;
}

static GtkWidget *tab_of(GtkNotebook *notebook, GtkWidget *page) {
    return gtk_notebook_get_tab_label(notebook, page);
}
#endif

// The page that this widget is the tab of.
static GtkWidget *page_of(GtkWidget *widget, GtkNotebook **notebook) {
    GtkWidget *parent = gtk_widget_get_parent(widget);
    *notebook = parent ? GTK_NOTEBOOK(gtk_widget_get_ancestor(parent, GTK_TYPE_NOTEBOOK)) : NULL;
    for (int index = 0; *notebook && index < gtk_notebook_get_n_pages(*notebook); index++) {
        GtkWidget *page = gtk_notebook_get_nth_page(*notebook, index);
        if (tab_of(*notebook, page) == widget) return page;
    }
    return NULL;
}

static gboolean is_checkable(GtkWidget *widget) {
    if (is_a(widget, "GtkModelButton")) {
        int role;
        g_object_get(widget, "role", &role, NULL);
        return role == 1 || role == 2;
    }
    return GTK_IS_TOGGLE_BUTTON(widget) || GTK_IS_CHECK_BUTTON(widget) || GTK_IS_SWITCH(widget) ||
           is_a(widget, "GtkCheckMenuItem");
}

static const char *kind_of(GtkWidget *widget) {
    static const char *const kinds[][2] = {
        {"GtkMenuItem", "item"},    {"GtkModelButton", "item"},   {"GtkPopoverMenuBarItem", "item"},
        {"GtkButton", "button"},    {"GtkCheckButton", "button"}, {"GtkSwitch", "button"},
        {"GtkExpander", "button"},  {"GtkSpinButton", "number"},  {"GtkScale", "number"},
        {"GtkEntry", "field"},      {"GtkSearchEntry", "field"},  {"GtkTextView", "field"},
        {"GtkComboBox", "combo"},   {"GtkDropDown", "combo"},     {"GtkListBoxRow", "row"},
        {"GtkFlowBoxChild", "row"}, {"GtkListItemWidget", "row"}, {"GtkLabel", "text"},
        {"GtkWindow", "window"},    {"GtkPopover", "window"},
    };
    GtkNotebook *notebook;
    if (page_of(widget, &notebook)) return "tab";
    for (guint index = 0; index < G_N_ELEMENTS(kinds); index++)
        if (is_a(widget, kinds[index][0])) return kinds[index][1];
    gboolean lone_text = is_a(widget, "GtkText") && !GTK_IS_EDITABLE(gtk_widget_get_parent(widget));
    return lone_text ? "field" : "other";
}

static void put_labels_within(GString *out, GtkWidget *widget) {
    if (GTK_IS_LABEL(widget)) put_item(out, gtk_label_get_text(GTK_LABEL(widget)));
    g_autoptr(GList) children = children_of(widget);
    for (GList *child = children; child; child = child->next)
        if (gtk_widget_get_visible(child->data) && parent_of(child->data)) put_labels_within(out, child->data);
}

static void put_names(GString *out, GtkWidget *widget, const char *kind) {
    g_string_append(out, ",\"names\":[");
    if (strstr("button item tab row text", kind)) put_labels_within(out, widget);
    if (GTK_IS_WINDOW(widget)) put_item(out, gtk_window_get_title(GTK_WINDOW(widget)));
    if (!strstr("other text window", kind)) {
        put_owned_item(out, text_property(widget, "tooltip-text"));
        put_owned_item(out, text_property(widget, "placeholder-text"));
#if !GTK4
        // A tool bar shows the label only in some styles.
        if (GTK_IS_TOOL_BUTTON(parent_of(widget))) put_owned_item(out, text_property(parent_of(widget), "label"));
#endif
        g_autoptr(GList) labels = gtk_widget_list_mnemonic_labels(widget);
        for (GList *label = labels; label; label = label->next) put_labels_within(out, label->data);
    }
    g_string_append_c(out, ']');
}

static char *row_text(GtkTreeModel *model, GtkTreeIter *row, GtkCellLayout *layout) {
    gtk_cell_area_apply_attributes(gtk_cell_layout_get_area(layout), model, row, FALSE, FALSE);
    g_autoptr(GList) cells = gtk_cell_layout_get_cells(layout);
    for (GList *cell = cells; cell; cell = cell->next) {
        char *text = text_property(cell->data, "text");
        if (text) return text;
    }
    return NULL;
}

static void put_editable(GString *out, GtkEditable *editable) {
    g_autofree char *text = gtk_editable_get_chars(editable, 0, -1);
    int start, end;
    gtk_editable_get_selection_bounds(editable, &start, &end);
    put_text(out, "text", text);
    g_string_append_printf(out, ",\"caret\":[%d,%d]", start, end);
}

static void put_combo(GString *out, GtkComboBox *combo) {
    GtkTreeModel *model = gtk_combo_box_get_model(combo);
    GtkTreeIter row;
    g_string_append(out, ",\"options\":[");
    gboolean more = model && gtk_tree_model_get_iter_first(model, &row);
    for (int count = 0; more && count < 12; count++, more = gtk_tree_model_iter_next(model, &row))
        if (!gtk_tree_model_iter_has_child(model, &row)) put_owned_item(out, row_text(model, &row, GTK_CELL_LAYOUT(combo)));
    g_string_append_c(out, ']');
    g_autofree char *chosen = gtk_combo_box_get_active_iter(combo, &row) ? row_text(model, &row, GTK_CELL_LAYOUT(combo)) : NULL;
    if (chosen) put_text(out, "value", chosen);
    g_autoptr(GList) parts = children_of(GTK_WIDGET(combo));
    g_autoptr(GList) inner = parts ? children_of(parts->data) : NULL;
    for (GList *part = inner; part; part = part->next)
        if (GTK_IS_ENTRY(part->data)) put_editable(out, part->data);
    put_flag(out, "expanded", flag_property(combo, "popup-shown"));
}

static void put_number(GString *out, GtkAdjustment *range) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    put_text(out, "value", g_ascii_formatd(digits, sizeof digits, "%.10g", gtk_adjustment_get_value(range)));
    g_string_append_printf(out, ",\"limits\":[%.0f,%.0f]", CLAMP(gtk_adjustment_get_lower(range), -1e6, 1e6),
                           CLAMP(gtk_adjustment_get_upper(range), -1e6, 1e6));
}

static void put_state(GString *out, GtkWidget *widget) {
    if (is_checkable(widget)) put_flag(out, "checked", flag_property(widget, "active"));
    if (GTK_IS_TOGGLE_BUTTON(widget) && is_a(gtk_widget_get_parent(widget), "GtkMenuButton"))
        put_flag(out, "expanded", flag_property(widget, "active"));
    if (GTK_IS_EXPANDER(widget)) put_flag(out, "expanded", flag_property(widget, "expanded"));
    if (GTK_IS_LIST_BOX_ROW(widget) || GTK_IS_FLOW_BOX_CHILD(widget) || is_a(widget, "GtkListItemWidget"))
        put_flag(out, "selected", gtk_widget_get_state_flags(widget) & GTK_STATE_FLAG_SELECTED);
    if (GTK_IS_SPIN_BUTTON(widget)) put_number(out, gtk_spin_button_get_adjustment(GTK_SPIN_BUTTON(widget)));
    if (GTK_IS_SCALE(widget)) put_number(out, gtk_range_get_adjustment(GTK_RANGE(widget)));
    if (GTK_IS_COMBO_BOX(widget)) put_combo(out, GTK_COMBO_BOX(widget));
    if (GTK_IS_EDITABLE(widget)) put_editable(out, GTK_EDITABLE(widget));
    if (has_property(widget, "editable", G_TYPE_BOOLEAN)) put_flag(out, "read_only", !flag_property(widget, "editable"));
    if (GTK_IS_TEXT_VIEW(widget)) {
        GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(widget));
        g_autofree char *text = text_property(buffer, "text");
        GtkTextIter start, end;
        gtk_text_buffer_get_selection_bounds(buffer, &start, &end);
        put_text(out, "text", text);
        g_string_append_printf(out, ",\"caret\":[%d,%d]", gtk_text_iter_get_offset(&start), gtk_text_iter_get_offset(&end));
    }
    GtkNotebook *notebook;
    GtkWidget *page = page_of(widget, &notebook);
    if (page) put_flag(out, "selected", gtk_notebook_page_num(notebook, page) == gtk_notebook_get_current_page(notebook));
#if !GTK4
    GtkWidget *menu = GTK_IS_MENU_ITEM(widget) ? gtk_menu_item_get_submenu(GTK_MENU_ITEM(widget)) : NULL;
    if (menu) put_flag(out, "expanded", gtk_widget_get_mapped(menu));
#endif
}

static void open_record(GString *out, GtkWidget *widget, const char *part, const char *kind, GdkRectangle box) {
    g_string_append_printf(out, "%s{\"id\":\"%u%s\",\"box\":[%d,%d,%d,%d]", out->str[out->len - 1] == '[' ? "" : ",",
                           id_of(widget), part, box.x, box.y, box.width, box.height);
    put_text(out, "type", G_OBJECT_TYPE_NAME(widget));
    put_text(out, "kind", kind);
    put_flag(out, "shown", gtk_widget_get_mapped(widget));
    put_flag(out, "usable", gtk_widget_get_mapped(widget) && gtk_widget_is_sensitive(widget) && !is_blocked(widget));
}

static char *row_part(GtkTreePath *path) {
    g_autofree char *place = gtk_tree_path_to_string(path);
    return g_strconcat("/", place, NULL);
}

typedef struct {
    GString *out;
    GtkTreeView *view;
    GtkTreePath *first, *last;
} Rows;

static gboolean put_row(GtkTreeModel *model, GtkTreePath *path, GtkTreeIter *row, gpointer data) {
    Rows *rows = data;
    if (gtk_tree_path_compare(path, rows->last) > 0) return TRUE;
    if (gtk_tree_path_compare(path, rows->first) < 0) return FALSE;
    GdkRectangle area, box = box_of(GTK_WIDGET(rows->view));
    gtk_tree_view_get_background_area(rows->view, path, NULL, &area);
    if (!area.height) return FALSE;
    gtk_tree_view_convert_bin_window_to_widget_coords(rows->view, 0, area.y, NULL, &area.y);
    g_autofree char *part = row_part(path);
    open_record(rows->out, GTK_WIDGET(rows->view), part, "row", (GdkRectangle){box.x, box.y + area.y, box.width, area.height});
    g_string_append(rows->out, ",\"names\":[");
    g_autoptr(GList) columns = gtk_tree_view_get_columns(rows->view);
    for (GList *column = columns; column; column = column->next) put_owned_item(rows->out, row_text(model, row, column->data));
    g_string_append_c(rows->out, ']');
    put_flag(rows->out, "selected", gtk_tree_selection_path_is_selected(gtk_tree_view_get_selection(rows->view), path));
    put_flag(rows->out, "expanded", gtk_tree_view_row_expanded(rows->view, path));
    g_string_append_c(rows->out, '}');
    return FALSE;
}

// A main window that lies wholly behind the active one has controls of the same names, which nobody sees.
static gboolean is_hidden_window(GtkWidget *widget) {
    if (GTK4 || !GTK_IS_WINDOW(widget) || !gtk_widget_get_mapped(widget) || flag_property(widget, "is-active")) return FALSE;
    if (gtk_window_get_transient_for(GTK_WINDOW(widget))) return FALSE;
    g_autoptr(GList) windows = gtk_window_list_toplevels();
    for (GList *other = windows; other; other = other->next) {
        if (!flag_property(other->data, "is-active") || !gtk_widget_get_mapped(other->data)) continue;
        GdkRectangle own = box_of(widget), front = box_of(other->data);
        if (gdk_rectangle_equal(&own, &front)) return TRUE;
    }
    return FALSE;
}

static void put_tree(GString *out, GtkWidget *widget) {
    if (is_a(widget, "GtkTooltipWindow") || is_hidden_window(widget)) return;
    const char *kind = kind_of(widget);
    gboolean shown = gtk_widget_get_mapped(widget);
    // A menu has closed by the time that its item's state is asked for.
    gboolean remembered = g_object_get_data(G_OBJECT(widget), "witness") && is_checkable(widget);
    if (remembered || (shown && strcmp(kind, "other"))) {
        open_record(out, widget, "", kind, shown ? box_of(widget) : (GdkRectangle){0});
        put_names(out, widget, kind);
        put_state(out, widget);
        put_flag(out, "focused", has_focus(widget));
        g_string_append_c(out, '}');
    }
    Rows rows = {out, shown && GTK_IS_TREE_VIEW(widget) ? GTK_TREE_VIEW(widget) : NULL, NULL, NULL};
    if (rows.view && gtk_tree_view_get_visible_range(rows.view, &rows.first, &rows.last)) {
        gtk_tree_model_foreach(gtk_tree_view_get_model(rows.view), put_row, &rows);
        gtk_tree_path_free(rows.first);
        gtk_tree_path_free(rows.last);
    }
    g_autoptr(GList) children = children_of(widget);
    for (GList *child = children; child; child = child->next) put_tree(out, child->data);
}

static void note(const char *type, const char *name, GtkWidget *widget, const char *part) {
    g_string_append_printf(events, "%s{\"type\":\"%s\"", events->len ? "," : "", type);
    put_text(events, "name", name);
    put_text(events, "receiver", G_OBJECT_TYPE_NAME(widget));
    g_string_append(events, ",\"path\":[");
    if (part) put_owned_item(events, g_strdup_printf("%u%s", id_of(widget), part));
    for (; widget; widget = parent_of(widget)) put_owned_item(events, g_strdup_printf("%u", id_of(widget)));
    g_string_append(events, "]}");
}

static void note_press(GtkWidget *widget, gboolean on_rows, int x, int y) {
    g_autoptr(GtkTreePath) path = NULL;
    if (on_rows) gtk_tree_view_get_path_at_pos(GTK_TREE_VIEW(widget), x, y, &path, NULL, NULL, NULL);
    g_autofree char *part = path ? row_part(path) : NULL;
    note("press", "", widget, part);
}

static gboolean on_signal(GSignalInvocationHint *hint, guint count, const GValue *values, gpointer data) {
    gpointer source = g_value_get_object(values);
    if (GTK_IS_WIDGET(source)) note("signal", g_signal_name(hint->signal_id), source, NULL);
    return TRUE;
}

static void hook(GType type, const char *name, GSignalEmissionHook handler) {
    if (G_TYPE_IS_INTERFACE(type)) g_type_default_interface_ref(type);
    else g_type_class_ref(type);
    g_signal_add_emission_hook(g_signal_lookup(name, type), 0, handler, NULL, NULL);
}

static gboolean on_row_activated(GSignalInvocationHint *hint, guint count, const GValue *values, gpointer data) {
    note("signal", "row-activated", g_value_get_object(values + 1), NULL);
    return TRUE;
}

#if GTK4
static gboolean on_event(GSignalInvocationHint *hint, guint count, const GValue *values, gpointer data) {
    GdkEvent *event = g_value_peek_pointer(values + 1);
    GtkNative *native = gtk_native_get_for_surface(g_value_get_object(values));
    if (!native) return TRUE;
    if (gdk_event_get_event_type(event) == GDK_KEY_PRESS && !gdk_key_event_is_modifier(event)) {
        GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(GTK_WIDGET(native)));
        note("key", gdk_keyval_name(gdk_key_event_get_keyval(event)), focus ? focus : GTK_WIDGET(native), NULL);
    }
    if (gdk_event_get_event_type(event) != GDK_BUTTON_PRESS) return TRUE;
    double x, y, left, top;
    gdk_event_get_position(event, &x, &y);
    gtk_native_get_surface_transform(native, &left, &top);
    GtkWidget *widget = gtk_widget_pick(GTK_WIDGET(native), x - left, y - top, GTK_PICK_DEFAULT);
    if (!widget) widget = GTK_WIDGET(native);
    int row_x = 0, row_y = 0;
    if (GTK_IS_TREE_VIEW(widget) && gtk_widget_translate_coordinates(GTK_WIDGET(native), widget, x - left, y - top, &x, &y))
        gtk_tree_view_convert_widget_to_bin_window_coords(GTK_TREE_VIEW(widget), x, y, &row_x, &row_y);
    note_press(widget, GTK_IS_TREE_VIEW(widget), row_x, row_y);
    return TRUE;
}
#else
// A notebook takes the presses on its tabs itself. Only their labels have boxes, so the padding is added.
static GtkWidget *tab_at(GtkNotebook *notebook, int x, int y) {
    for (int index = 0; index < gtk_notebook_get_n_pages(notebook); index++) {
        GtkWidget *tab = tab_of(notebook, gtk_notebook_get_nth_page(notebook, index));
        if (!tab || !gtk_widget_get_mapped(tab)) continue;
        GdkRectangle box = box_of(tab), near = {x - 6, y - 6, 12, 12};
        if (gdk_rectangle_intersect(&box, &near, NULL)) return tab;
    }
    return GTK_WIDGET(notebook);
}

static void on_event(GdkEvent *event, gpointer data) {
    GtkWidget *widget = gtk_get_event_widget(event);
    if (widget && event->type == GDK_BUTTON_PRESS) {
        if (grab_over(widget)) widget = grab_over(widget);
        if (GTK_IS_NOTEBOOK(widget)) widget = tab_at(GTK_NOTEBOOK(widget), event->button.x_root, event->button.y_root);
        gboolean on_rows = GTK_IS_TREE_VIEW(widget) && event->any.window == gtk_tree_view_get_bin_window(GTK_TREE_VIEW(widget));
        note_press(widget, on_rows, event->button.x, event->button.y);
    }
    if (widget && event->type == GDK_KEY_PRESS && !event->key.is_modifier) {
        if (grab_over(widget)) widget = grab_over(widget);
        GtkWidget *window = gtk_widget_get_toplevel(widget);
        GtkWidget *focus = GTK_IS_WINDOW(window) ? gtk_window_get_focus(GTK_WINDOW(window)) : NULL;
        note("key", gdk_keyval_name(event->key.keyval), focus ? focus : widget, NULL);
    }
    gtk_main_do_event(event);
}
#endif

static gboolean answer(int socket, GIOCondition condition, gpointer data) {
    char question;
    if (read(socket, &question, 1) != 1) return G_SOURCE_REMOVE;
    g_autoptr(GList) windows = gtk_window_list_toplevels();
#if GTK4
    // The private class exists only once a menu has been made.
    static gboolean menus_hooked;
    if (!menus_hooked && g_type_from_name("GtkModelButton")) {
        hook(g_type_from_name("GtkModelButton"), "clicked", on_signal);
        menus_hooked = TRUE;
    }
    open_popover = NULL;
    for (GList *window = windows; window; window = window->next) find_open_popover(window->data);
#endif
    g_autoptr(GString) out = g_string_new("{\"widgets\":[");
    for (GList *window = windows; window; window = window->next) put_tree(out, window->data);
    g_string_append_printf(out, "],\"events\":[%s]}\n", events->str);
    g_string_truncate(events, 0);
    return send(socket, out->str, out->len, MSG_NOSIGNAL) == (ssize_t)out->len;
}

static gboolean start(gpointer data) {
    if (!gdk_display_get_default()) return G_SOURCE_CONTINUE;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, g_getenv("WITNESS_SOCKET"), sizeof address.sun_path);
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(line, (struct sockaddr *)&address, sizeof address)) return G_SOURCE_REMOVE;
    events = g_string_new("");
    hook(GTK_TYPE_BUTTON, "clicked", on_signal);
    hook(GTK_TYPE_TOGGLE_BUTTON, "toggled", on_signal);
    hook(GTK_TYPE_EDITABLE, "changed", on_signal);
    hook(GTK_TYPE_ENTRY, "activate", on_signal);
    hook(GTK_TYPE_COMBO_BOX, "changed", on_signal);
    hook(GTK_TYPE_RANGE, "value-changed", on_signal);
    hook(GTK_TYPE_SWITCH, "state-set", on_signal);
    hook(GTK_TYPE_LIST_BOX, "row-activated", on_row_activated);
    hook(GTK_TYPE_FLOW_BOX, "child-activated", on_row_activated);
#if GTK4
    hook(GTK_TYPE_CHECK_BUTTON, "toggled", on_signal);
    hook(GDK_TYPE_SURFACE, "event", on_event);
#else
    hook(GTK_TYPE_MENU_ITEM, "activate", on_signal);
    gdk_event_handler_set(on_event, NULL, NULL);
#endif
    // Behind input and layout, so that a report has what came before the question.
    g_unix_fd_add_full(G_PRIORITY_DEFAULT_IDLE, line, G_IO_IN | G_IO_HUP, answer, NULL, NULL);
    return G_SOURCE_REMOVE;
}

#if GTK4
// GTK 4 has no modules. The app's children may use another toolkit.
__attribute__((constructor)) static void preloaded(void) {
    g_unsetenv("LD_PRELOAD");
    g_timeout_add(20, start, NULL);
}
#else
void gtk_module_init(int *count, char ***arguments) {
    g_timeout_add(20, start, NULL);
}
#endif
