/* Loads snapshots on a worker and shows them in a GtkSourceView. It never reads the file on disk,
 * which may have changed since the build. */
#include "analyzer/gui/source_panel.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/widgets.h"
#include "analyzer/views/sources.h"

#include <gtksourceview/gtksource.h>

struct ppw_source_panel {
    GtkWidget *widget, *place, *folder, *stack, *scrolled, *message;
    GtkTextView *view;
    GtkTextBuffer *buffer;
    GtkTextTag *highlight;
    struct ppw_open_run *run; /* whose file is in the buffer, or NULL */
    uint32_t file;
    uint32_t host; /* the file whose snapshot gave the text */
    bool pinned;   /* the user has not moved away from the line */
    unsigned pin_idle;
    GCancellable *job;
};

struct loading {
    struct ppw_source_panel *panel;
    struct ppw_open_run *run;
    uint32_t file, line, host;
    char *text;
    GError *error;
};

GtkWidget *ppw_source_panel_widget(const struct ppw_source_panel *panel)
{
    return panel->widget;
}

static const struct ppw_file *file_of(const struct ppw_open_run *run, uint32_t file)
{
    return &ppw_reader_records(run->reader)->files[file];
}

static void show_place(const struct ppw_source_panel *panel, const char *path, uint32_t line)
{
    g_autofree char *name = path ? g_path_get_basename(path) : g_strdup("Source");
    g_autofree char *place = line ? g_strdup_printf("%s:%u", name, line) : g_strdup(name);
    g_autofree char *folder = path ? g_path_get_dirname(path) : g_strdup(".");

    ppw_label_set(panel->place, place);
    ppw_label_set(panel->folder, g_str_equal(folder, ".") ? "" : folder);
}

static void show_message(const struct ppw_source_panel *panel, const char *heading,
                         const char *text)
{
    ppw_message_set(panel->message, heading, text);
    gtk_stack_set_visible_child(GTK_STACK(panel->stack), panel->message);
}

static void scroll_to_line(const struct ppw_source_panel *panel)
{
    gtk_text_view_scroll_to_mark(panel->view, gtk_text_buffer_get_insert(panel->buffer), 0, TRUE, 1,
                                 0.25);
}

static gboolean keep_line_in_sight(void *data)
{
    struct ppw_source_panel *panel = data;
    GdkRectangle visible, line;

    panel->pin_idle = 0;
    gtk_text_view_get_visible_rect(panel->view, &visible);
    gtk_text_view_get_cursor_locations(panel->view, NULL, &line, NULL);
    if (panel->pinned && (line.y < visible.y || line.y + line.height > visible.y + visible.height))
        scroll_to_line(panel);
    return G_SOURCE_REMOVE;
}

/* GTK measures lines bit by bit after new text arrives, and a scroll made meanwhile may miss. */
static void on_scroll_range(struct ppw_source_panel *panel)
{
    if (!panel->pin_idle)
        panel->pin_idle = g_idle_add_full(G_PRIORITY_HIGH_IDLE, keep_line_in_sight, panel, NULL);
}

static gboolean unpin_on_input(struct ppw_source_panel *panel, const GdkEvent *event)
{
    if (event->type == GDK_SCROLL || event->type == GDK_BUTTON_PRESS ||
        event->type == GDK_KEY_PRESS || event->type == GDK_TOUCH_BEGIN)
        panel->pinned = false;
    return GDK_EVENT_PROPAGATE;
}

static void show_line(struct ppw_source_panel *panel, uint32_t line)
{
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(panel->buffer, &start, &end);
    gtk_text_buffer_remove_tag(panel->buffer, panel->highlight, &start, &end);
    if (line && line <= (uint32_t)gtk_text_buffer_get_line_count(panel->buffer)) {
        gtk_text_buffer_get_iter_at_line(panel->buffer, &start, (int)line - 1);
        end = start;
        gtk_text_iter_forward_line(&end);
        gtk_text_buffer_apply_tag(panel->buffer, panel->highlight, &start, &end);
    }
    gtk_text_buffer_place_cursor(panel->buffer, &start);
    show_place(panel, file_of(panel->run, panel->file)->path, line);
    if (panel->host != panel->file) {
        g_autofree char *within =
            g_strconcat("within ", file_of(panel->run, panel->host)->path, NULL);

        ppw_label_set(panel->folder, within);
    }
    gtk_stack_set_visible_child(GTK_STACK(panel->stack), panel->scrolled);
    panel->pinned = true;
    scroll_to_line(panel);
}

static void load_text(void *data, GCancellable *cancellable)
{
    struct loading *loading = data;
    g_autoptr(ppw_sources) sources = ppw_sources_new(loading->run->reader, cancellable);
    g_autoptr(GBytes) bytes =
        ppw_sources_load(sources, loading->file, &loading->host, &loading->error);

    if (bytes)
        loading->text = g_bytes_get_size(bytes) ? g_utf8_make_valid(g_bytes_get_data(bytes, NULL),
                                                                    (gssize)g_bytes_get_size(bytes))
                                                : g_strdup("");
}

static void show_text(void *data)
{
    const struct loading *loading = data;
    struct ppw_source_panel *panel = loading->panel;
    const char *path = file_of(loading->run, loading->file)->path;
    g_autofree char *name = ppw_shown(path);

    if (!loading->text) {
        show_place(panel, path, loading->line);
        if (loading->error)
            show_message(panel, "The snapshot cannot be read", loading->error->message);
        else
            show_message(panel, "No snapshot of this file",
                         "A run holds the sources that ppwcc compiled, without system headers.");
        return;
    }
    g_clear_pointer(&panel->run, ppw_open_run_unref);
    panel->run = ppw_open_run_ref(loading->run);
    panel->file = loading->file;
    panel->host = loading->host;
    gtk_text_buffer_set_text(panel->buffer, loading->text, -1);
    gtk_source_buffer_set_language(GTK_SOURCE_BUFFER(panel->buffer),
                                   gtk_source_language_manager_guess_language(
                                       gtk_source_language_manager_get_default(), name, NULL));
    show_line(panel, loading->line);
}

static void free_loading(void *data)
{
    struct loading *loading = data;

    ppw_open_run_unref(loading->run);
    g_free(loading->text);
    g_clear_error(&loading->error);
    g_free(loading);
}

void ppw_source_panel_show(struct ppw_source_panel *panel, struct ppw_open_run *run, uint32_t file,
                           uint32_t line)
{
    static const struct ppw_job_kind kind = { load_text, show_text, free_loading };

    ppw_job_cancel(&panel->job);
    if (!run || file == PPW_NO_ID) {
        show_place(panel, NULL, 0);
        show_message(panel, "No source for this row",
                     "It stands for no line, or its code has no debug information.");
    } else if (run == panel->run && file == panel->file) {
        show_line(panel, line);
    } else {
        struct loading *loading = g_new(struct loading, 1);

        *loading = (struct loading){ panel, ppw_open_run_ref(run), file, line, .host = file };
        ppw_job_start(&panel->job, &kind, loading);
    }
}

void ppw_source_panel_clear(struct ppw_source_panel *panel)
{
    ppw_job_cancel(&panel->job);
    show_place(panel, NULL, 0);
    show_message(panel, "", "Select a row to see its source.");
}

static void follow_theme(const struct ppw_source_panel *panel)
{
    bool dark = ppw_widget_theme(panel->widget) == PPW_THEME_DARK;

    gtk_source_buffer_set_style_scheme(
        GTK_SOURCE_BUFFER(panel->buffer),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "oblivion" : "tango"));
    g_object_set(panel->highlight, "paragraph-background", dark ? "#28496e" : "#fff1b8", NULL);
}

struct ppw_source_panel *ppw_source_panel_new(void)
{
    struct ppw_source_panel *panel = g_new0(struct ppw_source_panel, 1);
    GtkWidget *bar = ppw_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10), "ppw-bar");

    panel->buffer = g_object_new(GTK_SOURCE_TYPE_BUFFER, "max-undo-levels", 0,
                                 "highlight-matching-brackets", FALSE, NULL);
    panel->highlight = gtk_text_buffer_create_tag(panel->buffer, NULL, NULL);
    panel->view =
        g_object_new(GTK_SOURCE_TYPE_VIEW, "buffer", panel->buffer, "editable", FALSE, "monospace",
                     TRUE, "show-line-numbers", TRUE, "left-margin", 6, "tab-width", 4, NULL);
    gtk_drag_dest_unset(GTK_WIDGET(panel->view)); /* a dropped file goes to the window */
    panel->scrolled =
        ppw_scrolled(ppw_named(GTK_WIDGET(panel->view), "Source"), GTK_POLICY_AUTOMATIC);
    GtkScrolledWindow *scrolled = GTK_SCROLLED_WINDOW(panel->scrolled);

    g_signal_connect_swapped(gtk_scrolled_window_get_vadjustment(scrolled), "changed",
                             G_CALLBACK(on_scroll_range), panel);
    g_signal_connect_swapped(gtk_scrolled_window_get_vscrollbar(scrolled), "event",
                             G_CALLBACK(unpin_on_input), panel);
    g_signal_connect_swapped(panel->view, "event", G_CALLBACK(unpin_on_input), panel);
    panel->message = ppw_message_new();
    panel->stack = g_object_new(GTK_TYPE_STACK, "child", panel->scrolled, NULL);
    gtk_container_add(GTK_CONTAINER(panel->stack), panel->message);

    panel->place = ppw_label_shortened(ppw_label_new("", "ppw-heading"), PANGO_ELLIPSIZE_START);
    panel->folder = ppw_label_shortened(ppw_label_new("", "dim-label"), PANGO_ELLIPSIZE_START);
    gtk_container_add(GTK_CONTAINER(bar), panel->place);
    gtk_container_add(GTK_CONTAINER(bar), panel->folder);
    panel->widget =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "child", bar, NULL);
    gtk_box_pack_start(GTK_BOX(panel->widget), panel->stack, TRUE, TRUE, 0);
    gtk_widget_show_all(panel->widget);
    g_signal_connect_data(panel->widget, "style-updated", G_CALLBACK(follow_theme), panel, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    follow_theme(panel);
    ppw_source_panel_clear(panel);
    return panel;
}
