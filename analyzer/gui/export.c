/* Spells what is on screen as ppwprof's options, and computes from those on a worker. */
#include "analyzer/gui/export.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/files.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/links.h"
#include "analyzer/gui/widgets.h"
#include "analyzer/views/report.h"
#include "format/store/staging.h"
#include "viz/export.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEXT_WIDTH 200

bool ppw_export_is_possible(const struct ppw_main_window *window)
{
    const struct ppw_tab *tab = ppw_main_window_tab(window);
    const struct ppw_open_run *run = ppw_session_current_run(window->session);

    return tab && tab->custom ? run && run->reader : ppw_links_table(window) != NULL;
}

static struct ppw_result *shown_result(const struct ppw_main_window *window)
{
    const struct ppw_table_view *table = ppw_links_table(window);

    return table ? ppw_table_model_result(ppw_table_view_model(table)) : NULL;
}

/* What is on screen, not yet computed. Its options include the arrangement of its rows. */
static struct ppw_result *new_request(const struct ppw_main_window *window)
{
    const struct ppw_tab *tab = ppw_main_window_tab(window);
    const struct ppw_result *shown = shown_result(window);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

    if (shown) {
        for (char **word = shown->options; *word; word++)
            g_ptr_array_add(words, g_strdup(*word));
        ppw_table_view_add_options(ppw_links_table(window), words);
    } else if (tab->custom->add_options) {
        tab->custom->add_options(tab->widget, words);
        ppw_session_add_metric_words(window->session, words);
    }
    struct ppw_result *request = ppw_result_new_from(tab->view, words);

    if (shown)
        ppw_result_add_same(request, shown);
    else
        ppw_result_add(request, window->session, window->session->revision, window->session->entry);
    return request;
}

/* Bare runs are one revision, or a side each. Anything else takes a saved workspace. */
static bool needs_workspace(const struct ppw_result *request)
{
    return request->view->input == PPW_INPUT_TWO_SIDES
               ? request->runs->len != 2
               : request->view->input == PPW_INPUT_REVISIONS &&
                     (request->revision_names->len != 1 ||
                      !g_str_equal(request->revision_names->pdata[0], PPW_DEFAULT_REVISION));
}

static bool has_saved_workspace(struct ppw_main_window *window)
{
    const ppw_workspace *workspace = window->session->workspace;

    if (ppw_workspace_path(workspace) && !ppw_workspace_is_dirty(workspace))
        return true;
    return ppw_dialog_ask(window->widget, "Save the workspace first?",
                          "The command finds these revisions in the workspace's file.", NULL,
                          "_Save") == GTK_RESPONSE_ACCEPT &&
           ppw_files_save(window->widget, window->session);
}

static void append_inputs(GString *command, const struct ppw_result *request,
                          const ppw_workspace *workspace)
{
    if (!needs_workspace(request)) {
        for (unsigned i = 0; i < request->runs->len; i++)
            ppw_append_shell_word(command,
                                  ((const struct ppw_open_run *)request->runs->pdata[i])->path);
        return;
    }
    g_autofree char *option = g_strconcat("--workspace=", ppw_workspace_path(workspace), NULL);
    bool ended = false;

    ppw_append_shell_word(command, option);
    for (unsigned i = 0; i < request->revision_names->len; i++) {
        const char *name = request->revision_names->pdata[i];

        if (*name == '-' && !ended) {
            ppw_append_shell_word(command, "--");
            ended = true;
        }
        ppw_append_shell_word(command, name);
    }
}

static void give_bytes(G_GNUC_UNUSED GtkClipboard *clipboard, GtkSelectionData *selection,
                       G_GNUC_UNUSED unsigned info, void *bytes)
{
    gsize size;
    const char *text = g_bytes_get_data(bytes, &size);
    GdkAtom target = gtk_selection_data_get_target(selection);

    /* GTK would convert, which fails on a name that is not UTF-8. */
    if (target == gdk_atom_intern_static_string("UTF8_STRING"))
        gtk_selection_data_set(selection, target, 8, (const guchar *)text, (int)size);
    else
        gtk_selection_data_set_text(selection, text, (int)size);
}

static void drop_bytes(G_GNUC_UNUSED GtkClipboard *clipboard, void *bytes)
{
    g_bytes_unref(bytes);
}

/* Takes the bytes. */
static void copy(GBytes *bytes)
{
    GtkClipboard *clipboard = gtk_clipboard_get(GDK_SELECTION_CLIPBOARD);
    GtkTargetList *list = gtk_target_list_new(NULL, 0);
    int count;

    gtk_target_list_add_text_targets(list, 0);
    GtkTargetEntry *targets = gtk_target_table_new_from_list(list, &count);

    gtk_clipboard_set_with_data(clipboard, targets, count, give_bytes, drop_bytes, bytes);
    gtk_clipboard_set_can_store(clipboard, NULL, 0);
    gtk_target_table_free(targets, count);
    gtk_target_list_unref(list);
}

void ppw_export_copy_command(struct ppw_main_window *window)
{
    struct ppw_result *request = new_request(window);

    if (!needs_workspace(request) || has_saved_workspace(window)) {
        GString *command = g_string_new("ppwprof");

        ppw_append_shell_word(command, request->view->name);
        for (char **word = request->options; *word; word++)
            ppw_append_shell_word(command, *word);
        append_inputs(command, request, window->session->workspace);
        g_autofree char *told = g_strconcat("Copied: ", command->str, NULL);

        ppw_toast(window->stack, told);
        copy(g_string_free_to_bytes(command));
    }
    ppw_result_unref(request);
}

struct writing {
    struct ppw_main_window *window;
    struct ppw_result *request;
    struct ppw_result *computed; /* one that has the same table already, or NULL */
    struct ppw_export export;
    char *path;    /* NULL for the clipboard */
    GBytes *bytes; /* for that */
    /* Of a report. */
    GCancellable *cancellable;
    GtkWidget *dialog;
    GError *error;
};

/* What follows the first option that starts so, or NULL. */
static const char *value_of(const struct ppw_result *request, const char *start)
{
    for (char **word = request->options; *word; word++)
        if (g_str_has_prefix(*word, start))
            return *word + strlen(start);
    return NULL;
}

/* Without a table, it writes the report. */
static bool write_to(FILE *out, struct writing *writing, const struct ppw_table *table)
{
    if (!table) {
        g_autofree struct ppw_input *input = ppw_result_input(writing->request);
        struct ppw_report_work work = { PPW_REPORT_MAX_EVENTS, writing->cancellable,
                                        ppw_result_progress(writing->request), .as_text = false };

        return ppw_write_report(out, input, &writing->request->query, &writing->export, &work,
                                &writing->error);
    }
    const char *sort = value_of(writing->request, "--sort=");
    uint32_t column = sort ? ppw_table_find_column(table, sort) : PPW_NO_COLUMN;
    bool descending = column == PPW_NO_COLUMN || ppw_sorts_downwards(table, column) !=
                                                     !!value_of(writing->request, "--reverse");
    struct ppw_order *order =
        ppw_order_new(table, column, descending, value_of(writing->request, "--search="));

    writing->export.table.order = order;
    bool done = ppw_export(out, table, &writing->export, &writing->error);

    ppw_order_free(order);
    return done;
}

static void write_file(struct writing *writing, const struct ppw_table *table)
{
    struct ppw_staging staging;

    if (ppw_staging_open(&staging, writing->path, NULL, true, &writing->error)) {
        FILE *out = fdopen(dup(staging.fd), "w");

        if (!out || (write_to(out, writing, table) && (fflush(out) != 0 || ferror(out))))
            ppw_store_fail_errno(&writing->error, writing->path, "written", errno);
        if (out)
            fclose(out);
        if (!writing->error)
            ppw_staging_publish(&staging, &writing->error);
    }
    ppw_staging_close(&staging);
}

static void write_memory(struct writing *writing, const struct ppw_table *table)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out) {
        ppw_store_fail_errno(&writing->error, "The clipboard", "written", errno);
        return;
    }
    write_to(out, writing, table);
    fclose(out);
    writing->bytes = g_bytes_new_with_free_func(text, size, free, text);
}

static bool has_picture(const struct ppw_view *view)
{
    return view->charts || view->ranked;
}

static bool has_details(const struct ppw_table *table)
{
    for (uint32_t row = 0; row < ppw_table_row_count(table); row++)
        if (ppw_table_row(table, row)->detail)
            return true;
    return false;
}

/* A search finds a row by its detail rows too, which ppwprof's table does not have. */
static void write_view(void *data, GCancellable *cancellable)
{
    struct writing *writing = data;
    const struct ppw_table *table = writing->computed ? writing->computed->table : NULL;
    struct ppw_table *own = NULL;

    if (ppw_is_picture(writing->export.format) && !has_picture(writing->request->view)) {
        g_set_error(&writing->error, PPW_VIEW_ERROR, PPW_VIEW_ERROR_USAGE,
                    "%s has no chart to draw. Export it as text, CSV, JSON or HTML.",
                    writing->request->view->title);
        return;
    }
    if (!table || has_details(table))
        table = own = ppw_result_run(writing->request, cancellable, &writing->error);
    if (table)
        (writing->path ? write_file : write_memory)(writing, table);
    ppw_table_free(own);
}

static void report(void *data)
{
    struct writing *writing = data;
    g_autofree char *told = g_strconcat(writing->path ? "Exported to " : "Copied the table as CSV",
                                        writing->path, NULL);

    g_clear_pointer(&writing->dialog, gtk_widget_destroy);
    if (g_error_matches(writing->error, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
        ppw_toast(writing->window->stack, "No report was written.");
        return;
    }
    if (writing->error) {
        ppw_dialog_error(writing->window->widget, "The view was not exported", writing->error);
        return;
    }
    if (writing->bytes)
        copy(g_steal_pointer(&writing->bytes));
    ppw_toast(writing->window->stack, told);
}

static void free_writing(void *data)
{
    struct writing *writing = data;

    ppw_result_unref(writing->request);
    g_clear_pointer(&writing->computed, ppw_result_unref);
    g_free(writing->path);
    g_bytes_unref(writing->bytes);
    g_clear_object(&writing->cancellable);
    g_clear_error(&writing->error);
    g_free(writing);
}

static struct writing *new_writing(struct ppw_main_window *window)
{
    const struct ppw_tab *tab = ppw_main_window_tab(window);
    struct ppw_result *shown = shown_result(window);
    struct writing *writing = g_new(struct writing, 1);

    *writing = (struct writing){ window, new_request(window),
                                 .computed = shown ? ppw_result_ref(shown) : NULL };
    writing->export = (struct ppw_export){ .format = PPW_FORMAT_CSV,
                                           .table.width = TEXT_WIDTH,
                                           .title = tab->view->title,
                                           .charts = tab->view->charts };
    if (tab->view->input == PPW_INPUT_ONE_RUN)
        writing->export.subtitle = ((struct ppw_open_run *)writing->request->runs->pdata[0])->name;
    return writing;
}

static const struct ppw_job_kind writing_kind = { write_view, report, free_writing };

void ppw_export_copy_csv(struct ppw_main_window *window)
{
    ppw_job_start(NULL, &writing_kind, new_writing(window));
}

void ppw_export_to_file(struct ppw_main_window *window)
{
    const struct ppw_tab *tab = ppw_main_window_tab(window);
    struct writing *writing = new_writing(window);
    struct ppw_export *export = &writing->export;
    struct ppw_export picture = *export;

    if (tab->page)
        ppw_view_page_describe_chart(tab->page, &picture);
    if (picture.chart || (tab->custom && export->charts))
        export->format = PPW_FORMAT_SVG;
    writing->path = ppw_dialog_choose_export(
        window->widget, "Export View", ppw_files_nearby(window->session), tab->view->name,
        has_picture(tab->view) ? PPW_FORMAT_PDF : PPW_FORMAT_HTML, &export->format);
    if (!writing->path) {
        free_writing(writing);
        return;
    }
    picture.format = export->format;
    if (ppw_is_picture(export->format))
        *export = picture;
    if (export->format == PPW_FORMAT_HTML && tab->view->ranked)
        export->table.top = PPW_USUAL_PAGE_ROWS;
    ppw_job_start(NULL, &writing_kind, writing);
}

static void write_report(void *writing, G_GNUC_UNUSED GCancellable *cancellable)
{
    write_file(writing, NULL);
}

void ppw_export_report(struct ppw_main_window *window)
{
    static const struct ppw_job_kind kind = { write_report, report, free_writing };
    char *path = ppw_dialog_choose_page(window->widget, ppw_files_nearby(window->session));

    if (!path)
        return;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    struct writing *writing = g_new(struct writing, 1);

    ppw_session_add_metric_words(window->session, words);
    *writing = (struct writing){ window, ppw_result_new_from(NULL, words), .path = path };
    writing->export = (struct ppw_export){ .format = PPW_FORMAT_HTML,
                                           .table.top = PPW_USUAL_PAGE_ROWS,
                                           .title = "Performance report" };
    ppw_result_add_all(writing->request, window->session);
    if (ppw_result_is_loading(writing->request)) {
        ppw_toast(window->stack, "No report was written, as some runs are still loading.");
        free_writing(writing);
        return;
    }
    writing->cancellable = g_cancellable_new();
    writing->dialog = ppw_dialog_show_work(window->widget, "Writing the report…",
                                           &writing->request->progress, writing->cancellable);
    ppw_job_start(NULL, &kind, writing);
}
