/* A list of commands, and two text views that hold a bounded amount. */
#include "analyzer/gui/monitor/panels.h"

#include "analyzer/gui/widgets.h"

#define SHOWN_CHARACTERS 65536

char *ppw_run_state_text(const struct ppw_live_run *run)
{
    static const char *const texts[] = {
        [PPW_RUN_WAITING] = "Waiting",   [PPW_RUN_RUNNING] = "Running", [PPW_RUN_PAUSED] = "Paused",
        [PPW_RUN_SAVING] = "Saving…",    [PPW_RUN_DONE] = "Finished",   [PPW_RUN_FAILED] = "Failed",
        [PPW_RUN_LEFT] = "Left running", [PPW_RUN_SKIPPED] = "Skipped",
    };

    return run->state == PPW_RUN_DONE && run->exit_status > 0
               ? g_strdup_printf("Ended with status %d", run->exit_status)
               : g_strdup(texts[run->state]);
}

enum {
    COMMAND,
    STATE,
    TOOLTIP,
    BATCH_COLUMNS
};

struct batch {
    GtkListStore *store;
    GtkTreeView *list;
    bool is_updating;
    void (*chosen)(void *data, uint32_t run);
    void *data;
};

static void on_command(const struct batch *batch)
{
    g_autoptr(GtkTreePath) path = NULL;

    gtk_tree_view_get_cursor(batch->list, &path, NULL);
    if (path && !batch->is_updating && gtk_widget_get_mapped(GTK_WIDGET(batch->list)))
        batch->chosen(batch->data, gtk_tree_path_get_indices(path)[0]);
}

GtkWidget *ppw_batch_panel_new(const struct ppw_watcher *watcher,
                               void (*chosen)(void *data, uint32_t run), void *data)
{
    struct batch *batch = g_new(struct batch, 1);
    g_autoptr(GtkListStore) store =
        gtk_list_store_new(BATCH_COLUMNS, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING);
    GtkTreeView *list = g_object_new(GTK_TYPE_TREE_VIEW, "model", store, "enable-search", FALSE,
                                     "tooltip-column", TOOLTIP, NULL);
    GtkWidget *panel = ppw_scrolled(ppw_named(GTK_WIDGET(list), "Commands"), GTK_POLICY_NEVER);

    *batch = (struct batch){ store, list, false, chosen, data };
    for (uint32_t i = 0; i < ppw_monitor_run_count(watcher->monitor); i++) {
        const struct ppw_live_run *run = ppw_monitor_run(watcher->monitor, i);
        g_autofree char *command = ppw_shown(run->command), *state = ppw_run_state_text(run);
        g_autofree char *markup = g_markup_escape_text(command, -1);

        gtk_list_store_insert_with_values(store, NULL, -1, COMMAND, command, STATE, state, TOOLTIP,
                                          markup, -1);
    }
    gtk_tree_view_insert_column_with_attributes(
        list, -1, "Command",
        g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize", PANGO_ELLIPSIZE_END, "ypad", 4,
                     "xpad", 6, "width-chars", 12, NULL),
        "text", COMMAND, NULL);
    gtk_tree_view_insert_column_with_attributes(
        list, -1, "State", g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "xpad", 6, NULL), "text",
        STATE, NULL);
    gtk_tree_view_column_set_expand(gtk_tree_view_get_column(list, 0), TRUE);
    gtk_widget_set_size_request(panel, 280, -1);
    g_signal_connect_swapped(list, "cursor-changed", G_CALLBACK(on_command), batch);
    g_object_set_data_full(G_OBJECT(panel), "batch", batch, g_free);
    return panel;
}

void ppw_batch_panel_update(GtkWidget *panel, const struct ppw_live_run *run, uint32_t shown)
{
    struct batch *batch = g_object_get_data(G_OBJECT(panel), "batch");
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)shown, -1);
    g_autofree char *state = ppw_run_state_text(run);
    GtkTreeIter row;

    gtk_tree_model_iter_nth_child(GTK_TREE_MODEL(batch->store), &row, NULL, (int)run->index);
    gtk_list_store_set(batch->store, &row, STATE, state, -1);
    batch->is_updating = true;
    if (!gtk_tree_selection_path_is_selected(gtk_tree_view_get_selection(batch->list), path))
        gtk_tree_view_set_cursor(batch->list, path, NULL, FALSE);
    batch->is_updating = false;
}

struct reading {
    GtkTextView *output, *notices;
    GtkWidget *notices_title;
    const struct ppw_transcript *transcript;
    int64_t output_bytes; /* that have been shown, or dropped */
    unsigned notice_count;
};

static GtkTextView *add_page(GtkWidget *notebook, GtkWidget *title, const char *style)
{
    GtkWidget *view = g_object_new(GTK_TYPE_TEXT_VIEW, "editable", FALSE, "cursor-visible", FALSE,
                                   "wrap-mode", GTK_WRAP_WORD_CHAR, "left-margin", 8,
                                   "right-margin", 8, "top-margin", 4, NULL);
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(view));
    GtkTextIter end;

    gtk_text_buffer_get_end_iter(buffer, &end);
    gtk_text_buffer_create_mark(buffer, "end", &end, FALSE);
    ppw_named(ppw_styled(view, style), gtk_label_get_text(GTK_LABEL(title)));
    gtk_notebook_append_page(GTK_NOTEBOOK(notebook), ppw_scrolled(view, GTK_POLICY_AUTOMATIC),
                             title);
    return GTK_TEXT_VIEW(view);
}

GtkWidget *ppw_transcript_panel_new(void)
{
    struct reading *reading = g_new0(struct reading, 1);
    GtkWidget *panel = ppw_styled(ppw_notebook_new(), "ppw-views");

    g_object_set(panel, "show-border", FALSE, "height-request", 110, NULL);
    reading->notices_title = gtk_label_new("Notices");
    reading->output = add_page(panel, gtk_label_new("Output"), GTK_STYLE_CLASS_MONOSPACE);
    reading->notices = add_page(panel, reading->notices_title, GTK_STYLE_CLASS_VIEW);
    g_object_set_data_full(G_OBJECT(panel), "reading", reading, g_free);
    return panel;
}

/* It follows the end, unless the user has scrolled away from there. */
static void append(GtkTextView *view, const char *text)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view));
    bool follows = gtk_adjustment_get_value(scroll) + 1.5 * gtk_adjustment_get_page_size(scroll) >=
                   gtk_adjustment_get_upper(scroll);
    GtkTextIter from, to;

    gtk_text_buffer_get_end_iter(buffer, &to);
    gtk_text_buffer_insert(buffer, &to, text, -1);
    gtk_text_buffer_get_start_iter(buffer, &from);
    gtk_text_buffer_get_iter_at_offset(
        buffer, &to, MAX(gtk_text_buffer_get_char_count(buffer) - SHOWN_CHARACTERS, 0));
    gtk_text_buffer_delete(buffer, &from, &to);
    if (follows)
        gtk_text_view_scroll_mark_onscreen(view, gtk_text_buffer_get_mark(buffer, "end"));
}

void ppw_transcript_panel_show(GtkWidget *panel, const struct ppw_transcript *transcript)
{
    struct reading *reading = g_object_get_data(G_OBJECT(panel), "reading");
    int64_t end = transcript->dropped + (int64_t)transcript->output->len;
    g_autofree char *title = g_strdup_printf("Notices (%u)", transcript->notices->len);

    if (transcript != reading->transcript) {
        gtk_text_buffer_set_text(gtk_text_view_get_buffer(reading->output), "", 0);
        gtk_text_buffer_set_text(gtk_text_view_get_buffer(reading->notices), "", 0);
        reading->transcript = transcript;
        reading->output_bytes = reading->notice_count = 0;
    }
    if (reading->output_bytes < end)
        append(reading->output,
               transcript->output->str + MAX(reading->output_bytes - transcript->dropped, 0));
    reading->output_bytes = end;
    for (; reading->notice_count < transcript->notices->len; reading->notice_count++) {
        append(reading->notices, transcript->notices->pdata[reading->notice_count]);
        append(reading->notices, "\n");
    }
    ppw_label_set(reading->notices_title, transcript->notices->len ? title : "Notices");
}

static void hide_tabs(GtkNotebook *notebook)
{
    gtk_notebook_set_show_tabs(notebook, FALSE);
}

GtkWidget *ppw_notebook_new(void)
{
    GtkWidget *notebook = g_object_new(GTK_TYPE_NOTEBOOK, "scrollable", TRUE, NULL);

    g_signal_connect(notebook, "destroy", G_CALLBACK(hide_tabs), NULL);
    return notebook;
}
