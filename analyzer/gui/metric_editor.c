/* A line for each metric, checked as it is typed against the view on screen. */
#include "analyzer/gui/metric_editor.h"

#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/links.h"
#include "analyzer/gui/widgets.h"
#include "analyzer/views/metrics/metrics.h"

#define HELP                                                                                \
    "Each metric is a column in every view that has its names. A formula takes + - * / ^, " \
    "parentheses, and functions such as sqrt, min and max."

struct line {
    struct editor *editor;
    GtkWidget *grid, *name, *formula, *verdict;
};

struct editor {
    struct ppw_result *shown; /* or NULL */
    GtkWidget *dialog, *list, *add, *names;
    GPtrArray *lines;
};

static const char *text_of(GtkWidget *entry)
{
    return gtk_entry_get_text(GTK_ENTRY(entry));
}

static bool is_blank(const struct line *line)
{
    return !*text_of(line->name) && !*text_of(line->formula);
}

static void set_style(GtkWidget *widget, const char *style, bool is_set)
{
    (is_set ? gtk_style_context_add_class
            : gtk_style_context_remove_class)(gtk_widget_get_style_context(widget), style);
}

/* A column of 0 marks nothing. */
static void mark_column(GtkWidget *entry, unsigned column)
{
    const char *text = text_of(entry);
    PangoAttrList *marks = pango_attr_list_new();

    if (column && *text) {
        const char *at = g_utf8_offset_to_pointer(text, MIN(column, g_utf8_strlen(text, -1)) - 1);
        PangoAttribute *looks[] = { pango_attr_underline_new(PANGO_UNDERLINE_ERROR),
                                    pango_attr_background_new(0xe6e6, 0x9f9f, 0),
                                    pango_attr_foreground_new(0, 0, 0) };

        for (size_t i = 0; i < G_N_ELEMENTS(looks); i++) {
            looks[i]->start_index = at - text;
            looks[i]->end_index = g_utf8_next_char(at) - text;
            pango_attr_list_insert(marks, looks[i]);
        }
    }
    gtk_entry_set_attributes(GTK_ENTRY(entry), marks);
    pango_attr_list_unref(marks);
}

/* Returns whether it may be kept. A name that this view lacks may be another's. */
static bool show_verdict(const struct line *line, const struct ppw_metric *metric)
{
    const struct ppw_result *shown = line->editor->shown;
    bool is_wrong = metric && metric->error && !ppw_metric_lacks_name(metric);
    g_autofree char *verdict =
        !metric    ? g_strdup("")
        : is_wrong ? g_strdup(metric->error->message)
        : metric->error
            ? g_strdup_printf("Not in %s: %s", shown->view->title, metric->error->message)
        : shown ? g_strdup_printf("Shows in %s", shown->view->title)
                : g_strdup("Well formed");

    *verdict = g_ascii_toupper(*verdict);
    ppw_label_set(line->verdict, verdict);
    set_style(line->verdict, GTK_STYLE_CLASS_ERROR, is_wrong);
    set_style(line->verdict, GTK_STYLE_CLASS_DIM_LABEL, !is_wrong);
    set_style(line->name, GTK_STYLE_CLASS_ERROR, is_wrong && !metric->column);
    set_style(line->formula, GTK_STYLE_CLASS_ERROR, is_wrong && metric->column);
    mark_column(line->formula, metric && metric->error ? metric->column : 0);
    return !is_wrong;
}

static GArray *read_lines(const struct editor *editor)
{
    GArray *metrics = ppw_metric_list_new();

    for (unsigned i = 0; i < editor->lines->len; i++) {
        const struct line *line = editor->lines->pdata[i];

        if (!is_blank(line))
            ppw_metric_list_add(metrics, text_of(line->name), text_of(line->formula), false);
    }
    return metrics;
}

static void try_in_view(const struct editor *editor, GArray *metrics)
{
    const struct ppw_result *shown = editor->shown;
    g_autofree struct ppw_input *input = ppw_result_input(shown);
    g_autofree char *names = ppw_metrics_try(metrics, shown->table, input);
    g_autofree char *text =
        g_strdup_printf("Names in %s: %s", shown->view->title, *names ? names : "none");

    ppw_label_set(editor->names, text);
}

static void check(const struct editor *editor)
{
    g_autoptr(GArray) metrics = read_lines(editor);
    const struct ppw_metric *metric = (const struct ppw_metric *)metrics->data;
    bool is_sound = true;

    ppw_metrics_check(metrics);
    if (editor->shown)
        try_in_view(editor, metrics);
    for (unsigned i = 0; i < editor->lines->len; i++)
        is_sound &= show_verdict(editor->lines->pdata[i],
                                 is_blank(editor->lines->pdata[i]) ? NULL : metric++);
    gtk_dialog_set_response_sensitive(GTK_DIALOG(editor->dialog), GTK_RESPONSE_ACCEPT, is_sound);
    gtk_widget_set_sensitive(editor->add, editor->lines->len < PPW_WORKSPACE_MAX_METRICS);
}

static void remove_line(struct line *line)
{
    struct editor *editor = line->editor;

    gtk_widget_destroy(line->grid);
    g_ptr_array_remove(editor->lines, line);
    check(editor);
    gtk_widget_grab_focus(editor->add);
}

static GtkWidget *new_entry(struct editor *editor, const char *name, const char *text,
                            const char *example)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", valid, "placeholder-text", example,
                                    "activates-default", TRUE, "width-chars", 16, NULL);

    g_signal_connect_swapped(entry, "changed", G_CALLBACK(check), editor);
    return ppw_styled(ppw_named(entry, name), GTK_STYLE_CLASS_MONOSPACE);
}

static struct line *add_line(struct editor *editor, const char *name, const char *formula)
{
    struct line *line = g_new(struct line, 1);
    GtkWidget *remove = ppw_icon_button(GTK_TYPE_BUTTON, "list-remove-symbolic", "Remove metric");
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 6, "row-spacing", 2, NULL);

    *line = (struct line){ editor, GTK_WIDGET(grid), new_entry(editor, "Metric name", name, "name"),
                           new_entry(editor, "Formula", formula, "such as page-faults / calls"),
                           ppw_label_wrapped(ppw_label_new("", NULL)) };
    gtk_widget_set_hexpand(line->formula, TRUE);
    gtk_grid_attach(grid, line->name, 0, 0, 1, 1);
    gtk_grid_attach(grid, ppw_label_new("=", NULL), 1, 0, 1, 1);
    gtk_grid_attach(grid, line->formula, 2, 0, 1, 1);
    gtk_grid_attach(grid, remove, 3, 0, 1, 1);
    gtk_grid_attach(grid, line->verdict, 2, 1, 2, 1);
    g_signal_connect_swapped(remove, "clicked", G_CALLBACK(remove_line), line);
    gtk_container_add(GTK_CONTAINER(editor->list), line->grid);
    gtk_widget_show_all(line->grid);
    g_ptr_array_add(editor->lines, line);
    return line;
}

static void add_blank_line(struct editor *editor)
{
    if (editor->lines->len < PPW_WORKSPACE_MAX_METRICS)
        gtk_widget_grab_focus(add_line(editor, "", "")->name);
    check(editor);
}

static void lay_out(struct editor *editor)
{
    GtkBox *content = GTK_BOX(gtk_dialog_get_content_area(GTK_DIALOG(editor->dialog)));
    GtkWidget *scrolled = ppw_scrolled(editor->list, GTK_POLICY_NEVER);

    gtk_window_set_default_size(GTK_WINDOW(editor->dialog), 760, 480);
    gtk_dialog_set_default_response(GTK_DIALOG(editor->dialog), GTK_RESPONSE_ACCEPT);
    gtk_container_set_focus_vadjustment(
        GTK_CONTAINER(editor->list),
        gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scrolled)));
    g_object_set(content, "margin", 12, "spacing", 10, NULL);
    g_object_set(editor->names, "selectable", TRUE, "can-focus", FALSE, NULL);
    gtk_widget_set_halign(editor->add, GTK_ALIGN_START);
    g_signal_connect_swapped(editor->add, "clicked", G_CALLBACK(add_blank_line), editor);
    gtk_box_pack_start(content, ppw_label_wrapped(ppw_label_new(HELP, NULL)), FALSE, FALSE, 0);
    gtk_box_pack_start(content, scrolled, TRUE, TRUE, 0);
    gtk_box_pack_start(content, editor->add, FALSE, FALSE, 0);
    gtk_box_pack_start(content, editor->names, FALSE, FALSE, 0);
    gtk_widget_show_all(GTK_WIDGET(content));
}

static void keep(const struct editor *editor, struct ppw_session *session)
{
    g_autoptr(GArray) metrics = read_lines(editor);
    g_auto(GStrv) definitions = g_new0(char *, metrics->len + 1);

    for (unsigned i = 0; i < metrics->len; i++) {
        const struct ppw_metric *metric = &g_array_index(metrics, struct ppw_metric, i);

        definitions[i] = g_strconcat(metric->name, "=", metric->formula, NULL);
    }
    ppw_session_set_metrics(session, (const char *const *)definitions);
}

void ppw_metric_editor_run(struct ppw_main_window *window)
{
    const struct ppw_table_view *table = ppw_links_table(window);
    g_auto(GStrv) saved = ppw_workspace_metrics(window->session->workspace);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    struct editor editor = {
        .shown = table ? ppw_result_ref(ppw_table_model_result(ppw_table_view_model(table))) : NULL,
        .dialog =
            gtk_dialog_new_with_buttons("Metrics", window->widget, GTK_DIALOG_MODAL, "_Cancel",
                                        GTK_RESPONSE_CANCEL, "_Apply", GTK_RESPONSE_ACCEPT, NULL),
        .list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 8),
        .add = gtk_button_new_with_mnemonic("A_dd Metric"),
        .names = ppw_label_wrapped(ppw_label_new("", GTK_STYLE_CLASS_DIM_LABEL)),
        .lines = lines,
    };

    lay_out(&editor);
    for (char **definition = saved; *definition; definition++) {
        g_auto(GStrv) parts = g_strsplit(*definition, "=", 2);

        add_line(&editor, parts[0], parts[1]);
    }
    add_blank_line(&editor);
    if (ppw_dialog_run(editor.dialog) == GTK_RESPONSE_ACCEPT)
        keep(&editor, window->session);
    gtk_widget_destroy(editor.dialog);
    g_clear_pointer(&editor.shown, ppw_result_unref);
}
