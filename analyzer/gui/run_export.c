/* Asks for a name, and writes on a worker while a dialog shows the progress. */
#include "analyzer/gui/run_export.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/form.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/recent.h"
#include "analyzer/gui/widgets.h"
#include "analyzer/views/exporters.h"
#include "analyzer/views/slice/slice.h"
#include "viz/cell_text.h"

#include <string.h>

struct writing {
    struct ppw_main_window *window;
    struct ppw_result *request;          /* holds the run, the query and the progress */
    const struct ppw_exporter *exporter; /* NULL for a slice */
    struct ppw_slicing slicing;
    char *path, *nodes, *losses;
    GCancellable *cancellable;
    GtkWidget *dialog;
    GError *error;
};

bool ppw_run_export_is_possible(const struct ppw_main_window *window)
{
    const struct ppw_open_run *run = ppw_session_current_run(window->session);

    return run && run->reader;
}

static const struct ppw_open_run *run_of(const struct writing *writing)
{
    return writing->request->runs->pdata[0];
}

static void write_run(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct writing *writing = data;
    struct ppw_progress progress = ppw_result_progress(writing->request);

    if (writing->exporter)
        ppw_export_run(writing->exporter, run_of(writing)->reader, &writing->request->query,
                       writing->path, writing->cancellable, &writing->losses, &writing->error);
    else
        ppw_slice(run_of(writing)->reader, &writing->slicing, writing->path, writing->cancellable,
                  &progress, &writing->error);
}

static void report(void *data)
{
    struct writing *writing = data;
    g_autofree char *told = g_strconcat(writing->exporter ? "Exported to " : "Saved ",
                                        writing->path, ". ", writing->losses, NULL);

    gtk_widget_destroy(writing->dialog);
    if (g_error_matches(writing->error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        ppw_toast(writing->window->stack, "Nothing was written.");
    else if (writing->error)
        ppw_dialog_error(writing->window->widget, "Nothing was written", writing->error);
    else
        ppw_toast(writing->window->stack, told);
    if (!writing->error && !writing->exporter)
        ppw_recent_add(writing->path);
}

static void free_writing(void *data)
{
    struct writing *writing = data;

    ppw_result_unref(writing->request);
    g_free(writing->path);
    g_free(writing->nodes);
    g_free(writing->losses);
    g_object_unref(writing->cancellable);
    g_clear_error(&writing->error);
    g_free(writing);
}

static struct writing *new_writing(struct ppw_main_window *window)
{
    struct ppw_session *session = window->session;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    struct writing *writing = g_new(struct writing, 1);

    ppw_session_add_metric_words(session, words);
    *writing = (struct writing){ window, ppw_result_new_from(NULL, words),
                                 .slicing = { session->from_ns, session->to_ns },
                                 .cancellable = g_cancellable_new() };
    ppw_result_add(writing->request, session, session->revision, session->entry);
    return writing;
}

/* Takes `writing`. The name on offer is the run's, with another ending. */
static void ask_and_write(struct writing *writing, const char *title, const char *ending,
                          GtkWidget *extra)
{
    static const struct ppw_job_kind kind = { write_run, report, free_writing };
    GtkWindow *parent = writing->window->widget;
    g_autofree char *stem = g_strdup(run_of(writing)->path);

    if (g_str_has_suffix(stem, ".ppw"))
        *strrchr(stem, '.') = '\0';
    g_autofree char *offered = g_strconcat(stem, ending, NULL);

    writing->path =
        ppw_dialog_choose_path(parent, title, GTK_FILE_CHOOSER_ACTION_SAVE, offered, extra);
    if (!writing->path || !ppw_dialog_may_replace(parent, writing->path, NULL)) {
        free_writing(writing);
        return;
    }
    writing->slicing.nodes = writing->nodes && *writing->nodes ? writing->nodes : NULL;
    writing->dialog = ppw_dialog_show_work(parent, "Writing the run…", &writing->request->progress,
                                           writing->cancellable);
    ppw_job_start(NULL, &kind, writing);
}

void ppw_run_export(struct ppw_main_window *window, GVariant *index)
{
    const struct ppw_exporter *const *exporter = ppw_exporters;

    for (unsigned place = g_variant_get_uint32(index); *exporter && place; place--)
        exporter++;
    if (!*exporter || !ppw_run_export_is_possible(window))
        return;

    struct writing *writing = new_writing(window);
    g_autofree char *title = g_strconcat("Export as ", (*exporter)->title, NULL);

    writing->exporter = *exporter;
    ask_and_write(writing, title, (*exporter)->suffix, NULL);
}

static void ignore(G_GNUC_UNUSED void *data)
{
}

static GtkWidget *new_slice_options(struct writing *writing)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 24);
    struct ppw_form *form = ppw_form_new(box, ignore, NULL);
    struct ppw_slicing *slicing = &writing->slicing;
    g_autoptr(GString) range = g_string_new("From ");

    ppw_format_duration(range, MAX(slicing->from_ns, 0));
    g_string_append(range, slicing->to_ns == PPW_ALL ? " to the end" : " to ");
    if (slicing->to_ns != PPW_ALL)
        ppw_format_duration(range, slicing->to_ns);
    ppw_form_section(form, box, NULL);
    ppw_form_row(form, "Time",
                 ppw_label_new(ppw_session_has_range(writing->window->session)
                                   ? range->str
                                   : "The whole run. The timeline selects a range",
                               NULL));
    ppw_form_text(form, "Nodes", &writing->nodes, "All; or such as 0-3,8");
    ppw_form_section(form, box, NULL);
    ppw_form_check(form, "The profile only, with no trace", &slicing->profile_only);
    ppw_form_check(form, "No sources", &slicing->no_sources);
    ppw_form_check(form, "No sources, hosts, folders or command line", &slicing->anonymous);
    gtk_widget_show_all(box);
    return box;
}

void ppw_run_export_slice(struct ppw_main_window *window)
{
    struct writing *writing = new_writing(window);

    ask_and_write(writing, "Save Slice", "-slice.ppw", new_slice_options(writing));
}
