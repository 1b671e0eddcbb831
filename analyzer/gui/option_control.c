/* A check box, a combo box, a list of check boxes or an entry, by the kind of value. */
#include "analyzer/gui/option_control.h"

#include "analyzer/gui/widgets.h"

#define REPEAT_SEPARATOR ";"

struct ppw_option_control {
    const struct ppw_query_option *option;
    GtkWidget *widget;
    GtkWidget *label;  /* of the button that several choices wait behind */
    GPtrArray *checks; /* those choices */
    /* An entry's value, which it keeps until the user is done with typing another. It may hold
     * bytes that the entry cannot. */
    char *typed;
    bool setting;
    void (*changed)(void *data);
    void *data;
};

GtkWidget *ppw_option_control_widget(const struct ppw_option_control *control)
{
    return control->widget;
}

bool ppw_option_control_has_title(const struct ppw_option_control *control)
{
    return !GTK_IS_ENTRY(control->widget);
}

static const char *choice_title(const struct ppw_query_option *option, unsigned choice)
{
    return (option->titles ? option->titles : option->names)[choice];
}

static char *checked_names(const struct ppw_option_control *control, const char *separator)
{
    GString *names = g_string_new("");

    for (unsigned i = 0; i < control->checks->len; i++)
        if (gtk_toggle_button_get_active(control->checks->pdata[i]))
            g_string_append_printf(names, "%s%s", names->len ? separator : "",
                                   control->option->names[i]);
    return g_string_free(names, !names->len);
}

char *ppw_option_control_get(const struct ppw_option_control *control)
{
    switch (control->option->kind) {
    case PPW_VALUE_FLAG:
        return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(control->widget)) ? g_strdup("yes")
                                                                                : NULL;
    case PPW_VALUE_CHOICE:
        return gtk_combo_box_get_active(GTK_COMBO_BOX(control->widget)) > 0
                   ? g_strdup(gtk_combo_box_get_active_id(GTK_COMBO_BOX(control->widget)))
                   : NULL;
    case PPW_VALUE_CHOICES:
        return checked_names(control, ",");
    default:
        return g_strdup(control->typed);
    }
}

static void on_change(const struct ppw_option_control *control)
{
    if (control->checks) {
        g_autofree char *names = checked_names(control, ", ");
        g_autofree char *text = g_strjoin(" ", control->option->title, names, NULL);

        ppw_label_set(control->label, text);
    }
    if (!control->setting)
        control->changed(control->data);
}

static void set_checks(const struct ppw_option_control *control, const char *value)
{
    g_auto(GStrv) names = g_strsplit(value, ",", -1);

    for (unsigned i = 0; i < control->checks->len; i++)
        gtk_toggle_button_set_active(
            control->checks->pdata[i],
            g_strv_contains((const char *const *)names, control->option->names[i]));
}

void ppw_option_control_set(struct ppw_option_control *control, const char *value)
{
    g_autofree char *shown = ppw_shown(value ? value : "");

    control->setting = true;
    switch (control->option->kind) {
    case PPW_VALUE_FLAG:
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(control->widget), value != NULL);
        break;
    case PPW_VALUE_CHOICE:
        if (!gtk_combo_box_set_active_id(GTK_COMBO_BOX(control->widget), shown))
            gtk_combo_box_set_active(GTK_COMBO_BOX(control->widget), 0);
        break;
    case PPW_VALUE_CHOICES:
        set_checks(control, shown);
        break;
    default:
        g_free(control->typed);
        control->typed = g_strdup(value);
        gtk_entry_set_text(GTK_ENTRY(control->widget), shown);
    }
    control->setting = false;
}

void ppw_option_control_suggest(const struct ppw_option_control *control, const char *value)
{
    const char *hint = value ? value : control->option->unset;
    g_autofree char *shown = ppw_shown(hint ? hint : "");

    if (GTK_IS_ENTRY(control->widget))
        gtk_entry_set_placeholder_text(GTK_ENTRY(control->widget), shown);
}

void ppw_option_add_words(const struct ppw_query_option *option, const char *value,
                          GPtrArray *words)
{
    g_auto(GStrv) values =
        g_strsplit(value ? value : "", REPEAT_SEPARATOR, option->kind == PPW_VALUE_TEXTS ? -1 : 1);

    for (char **one = values; *one; one++)
        if (*g_strstrip(*one))
            g_ptr_array_add(words,
                            g_strconcat("--", option->name,
                                        option->kind == PPW_VALUE_FLAG ? NULL : "=", *one, NULL));
}

static gboolean finish_typing(struct ppw_option_control *control)
{
    g_autofree char *text = g_strstrip(g_strdup(gtk_entry_get_text(GTK_ENTRY(control->widget))));
    g_autofree char *before = ppw_shown(control->typed ? control->typed : "");

    if (!g_str_equal(text, before)) {
        g_free(control->typed);
        control->typed = *text ? g_steal_pointer(&text) : NULL;
        on_change(control);
    }
    return GDK_EVENT_PROPAGATE;
}

static GtkWidget *new_entry(struct ppw_option_control *control)
{
    enum ppw_value_kind kind = control->option->kind;
    bool is_long = kind == PPW_VALUE_TEXTS || kind == PPW_VALUE_LINE || kind == PPW_VALUE_TEXT;
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "width-chars", 5, "max-width-chars",
                     control->option->minor ? 32 : (is_long ? 18 : 7), "max-length", 8000, NULL);

    g_signal_connect_swapped(entry, "activate", G_CALLBACK(finish_typing), control);
    g_signal_connect_swapped(entry, "focus-out-event", G_CALLBACK(finish_typing), control);
    return entry;
}

static GtkWidget *new_combo(struct ppw_option_control *control)
{
    const struct ppw_query_option *option = control->option;
    GtkComboBoxText *combo = ppw_combo_new(option->title, NULL, 20);

    if (option->unset)
        gtk_combo_box_text_append(combo, "", option->unset);
    for (unsigned i = 0; option->names[i]; i++)
        gtk_combo_box_text_append(combo, option->names[i], choice_title(option, i));
    gtk_combo_box_set_active(GTK_COMBO_BOX(combo), 0);
    g_signal_connect_swapped(combo, "changed", G_CALLBACK(on_change), control);
    return GTK_WIDGET(combo);
}

static GtkWidget *new_check(struct ppw_option_control *control, const char *title)
{
    GtkWidget *check = gtk_check_button_new_with_label(title);

    g_signal_connect_swapped(check, "toggled", G_CALLBACK(on_change), control);
    return check;
}

static GtkWidget *new_checks(struct ppw_option_control *control)
{
    GtkWidget *list =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "margin", 6, NULL);

    control->checks = g_ptr_array_new();
    for (unsigned i = 0; control->option->names[i]; i++) {
        g_ptr_array_add(control->checks, new_check(control, choice_title(control->option, i)));
        gtk_container_add(GTK_CONTAINER(list), control->checks->pdata[i]);
    }
    control->label =
        ppw_label_shortened(ppw_label_new(control->option->title, NULL), PANGO_ELLIPSIZE_END);
    gtk_label_set_max_width_chars(GTK_LABEL(control->label), 18);
    return ppw_drop_button(control->label, control->option->title, list);
}

struct ppw_option_control *ppw_option_control_new(const struct ppw_query_option *option,
                                                  void (*changed)(void *data), void *data)
{
    struct ppw_option_control *control = g_new(struct ppw_option_control, 1);
    g_autofree char *hint = g_strdup_printf(
        "%s (--%s)%s", option->help, option->name,
        option->kind == PPW_VALUE_TEXTS ? "\nSeparate several with " REPEAT_SEPARATOR : "");

    *control = (struct ppw_option_control){ option, .changed = changed, .data = data };
    control->widget = option->kind == PPW_VALUE_FLAG      ? new_check(control, option->title)
                      : option->kind == PPW_VALUE_CHOICE  ? new_combo(control)
                      : option->kind == PPW_VALUE_CHOICES ? new_checks(control)
                                                          : new_entry(control);
    gtk_widget_set_tooltip_text(ppw_named(control->widget, option->title), hint);
    ppw_option_control_suggest(control, NULL);
    return control;
}
