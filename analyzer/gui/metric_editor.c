/* A line for each metric, checked as it is typed against the view on screen. */
#include "analyzer/gui/metric_editor.h"

#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/links.h"
#include "analyzer/gui/metric_lines.h"
#include "analyzer/gui/widgets.h"

#define HELP                                                                                \
    "Each metric is a column in every view that has its names. A formula takes + - * / ^, " \
    "parentheses, and functions such as sqrt, min and max."

struct editor {
    struct ppw_result *shown; /* or NULL */
    GtkWidget *dialog, *names;
    struct ppw_metric_lines *lines;
};

/* A name that this view lacks may be another's. */
static char *approve(void *data, const struct ppw_metric *metric)
{
    const struct ppw_result *shown = ((const struct editor *)data)->shown;

    if (metric->error && !ppw_metric_lacks_name(metric))
        return NULL;
    return metric->error
               ? g_strdup_printf("Not in %s: %s", shown->view->title, metric->error->message)
           : shown ? g_strdup_printf("Shows in %s", shown->view->title)
                   : g_strdup("Well formed");
}

static GArray *read_lines(const struct editor *editor)
{
    GArray *metrics = ppw_metric_list_new();

    ppw_metric_lines_read(editor->lines, metrics);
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

static void check(void *data)
{
    const struct editor *editor = data;
    g_autoptr(GArray) metrics = read_lines(editor);

    ppw_metrics_check(metrics);
    if (editor->shown)
        try_in_view(editor, metrics);
    gtk_dialog_set_response_sensitive(GTK_DIALOG(editor->dialog), GTK_RESPONSE_ACCEPT,
                                      ppw_metric_lines_judge(editor->lines, metrics, approve));
}

static void lay_out(struct editor *editor)
{
    GtkBox *content = GTK_BOX(gtk_dialog_get_content_area(GTK_DIALOG(editor->dialog)));
    GtkWidget *list = ppw_metric_lines_list(editor->lines);
    GtkWidget *scrolled = ppw_scrolled(list, GTK_POLICY_NEVER);

    gtk_window_set_default_size(GTK_WINDOW(editor->dialog), 760, 480);
    gtk_dialog_set_default_response(GTK_DIALOG(editor->dialog), GTK_RESPONSE_ACCEPT);
    gtk_container_set_focus_vadjustment(
        GTK_CONTAINER(list), gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scrolled)));
    g_object_set(content, "margin", 12, "spacing", 10, NULL);
    g_object_set(editor->names, "selectable", TRUE, "can-focus", FALSE, NULL);
    gtk_box_pack_start(content, ppw_label_wrapped(ppw_label_new(HELP, NULL)), FALSE, FALSE, 0);
    gtk_box_pack_start(content, scrolled, TRUE, TRUE, 0);
    gtk_box_pack_start(content, ppw_metric_lines_adder(editor->lines), FALSE, FALSE, 0);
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
    struct editor editor = {
        .shown = table ? ppw_result_ref(ppw_table_model_result(ppw_table_view_model(table))) : NULL,
        .dialog =
            gtk_dialog_new_with_buttons("Metrics", window->widget, GTK_DIALOG_MODAL, "_Cancel",
                                        GTK_RESPONSE_CANCEL, "_Apply", GTK_RESPONSE_ACCEPT, NULL),
        .names = ppw_label_wrapped(ppw_label_new("", GTK_STYLE_CLASS_DIM_LABEL)),
        .lines = ppw_metric_lines_new("such as page-faults / calls", check, &editor),
    };

    lay_out(&editor);
    for (char **definition = saved; *definition; definition++) {
        g_auto(GStrv) parts = g_strsplit(*definition, "=", 2);

        ppw_metric_lines_add(editor.lines, parts[0], parts[1]);
    }
    ppw_metric_lines_begin(editor.lines);
    if (ppw_dialog_run(editor.dialog) == GTK_RESPONSE_ACCEPT)
        keep(&editor, window->session);
    gtk_widget_destroy(editor.dialog);
    g_clear_pointer(&editor.shown, ppw_result_unref);
}
