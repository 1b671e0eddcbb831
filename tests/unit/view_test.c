/* What only a window asks of the views: folded call sites, sources, charts and cancelling. */
#include "analyzer/views/runs.h"
#include "format/store/builder.h"

#include <glib/gstdio.h>

#define DEFINING_LINE 3
#define FIRST_CALLING_LINE 10

static struct ppw_input_run run = { .name = "run" };
static const struct ppw_input_revision revisions[] = { { "old", &run, 1 }, { "new", &run, 1 } };

/* One function, called from two lines for 10 and 20 ns. */
static void write_run(const char *path)
{
    g_autoptr(ppw_writer) writer = ppw_writer_new(path, true, NULL);
    g_autoptr(ppw_builder) builder = ppw_builder_new(writer, 0);
    uint32_t file = ppw_writer_add_file(writer, "a.c");
    struct ppw_region region = {
        .name = "root", .kind = PPW_REGION_THREAD, .file = PPW_NO_ID, .module = PPW_NO_ID
    };
    struct ppw_site site = { ppw_writer_add_region(writer, &region), PPW_NO_ID, 0 };
    struct ppw_process process = { .host = "h", .command = "c", .parent = PPW_NO_ID };
    struct ppw_location location = { .process = ppw_builder_add_process(builder, &process),
                                     .name = "main",
                                     .working = true };
    ppw_track *track =
        ppw_builder_begin_track(builder, &location, ppw_builder_add_site(builder, &site));

    region = (struct ppw_region){
        .name = "f", .file = file, .line = DEFINING_LINE, .module = PPW_NO_ID
    };
    site = (struct ppw_site){ ppw_writer_add_region(writer, &region), file, FIRST_CALLING_LINE };
    for (int call = 0; call < 2; call++, site.line++) {
        struct ppw_event enter = { .time_ns = 10 * call,
                                   .kind = PPW_EVENT_ENTER,
                                   .site = ppw_builder_add_site(builder, &site) };
        struct ppw_event leave = { .time_ns = 10 + 20 * call, .kind = PPW_EVENT_LEAVE };

        g_assert_true(ppw_track_add(track, &enter, NULL) && ppw_track_add(track, &leave, NULL));
    }

    struct ppw_summary summary = ppw_builder_finish(builder);

    ppw_writer_set_summary(writer, &summary);
    g_assert_true(ppw_writer_commit(writer, NULL));
}

static struct ppw_table *run_view(const struct ppw_view *view, GCancellable *cancellable,
                                  GError **error)
{
    struct ppw_input input = { revisions, view->input == PPW_INPUT_ONE_RUN ? 1 : 2 };
    struct ppw_query query = PPW_QUERY_INIT;

    query.details = true;
    return ppw_view_run(view, &input, &query, cancellable, NULL, error);
}

static void test_call_sites_fold_under_their_function(const void *name)
{
    static const int64_t self_ns[] = { 30, 10, 20 };
    static const uint32_t lines[] = { DEFINING_LINE, FIRST_CALLING_LINE, FIRST_CALLING_LINE + 1 };
    struct ppw_table *table = run_view(ppw_view_find(name), NULL, NULL);
    uint32_t self = ppw_table_find_column(table, "self_ns");

    g_assert_cmpuint(ppw_table_row_count(table), ==, 3);
    for (uint32_t i = 0; i < 3; i++) {
        const struct ppw_row *row = ppw_table_row(table, i);

        g_assert_cmpint(ppw_table_cell(table, i, self)->integer, ==, self_ns[i]);
        g_assert_cmpuint(row->parent, ==, i ? 0 : PPW_NO_ROW);
        g_assert_true(row->detail == (i > 0) && row->source.origin == run.reader);
        g_assert_cmpuint(row->source.line, ==, lines[i]);
    }
    ppw_table_free(table);
}

static void test_every_view_cancels_and_charts_its_own_columns(void)
{
    g_autoptr(GCancellable) cancelled = g_cancellable_new();

    g_cancellable_cancel(cancelled);
    for (const struct ppw_view *view = ppw_views; view < ppw_views + ppw_view_count; view++) {
        g_autoptr(GError) error = NULL;
        struct ppw_table *table = run_view(view, NULL, NULL);

        if (!table && view->applies)
            continue; /* the run lacks what it needs */
        for (const struct ppw_chart *chart = view->charts; chart && chart->title; chart++) {
            const char *ids[] = { chart->values[0], chart->x, chart->series, chart->reference,
                                  NULL };

            for (const char **id = ids; *id; id++)
                g_assert_cmpuint(ppw_table_find_column(table, *id), !=, PPW_NO_COLUMN);
        }
        ppw_table_free(table);
        g_assert_null(run_view(view, cancelled, &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    }
}

int main(int argc, char **argv)
{
    g_autofree char *path = NULL;

    g_test_init(&argc, &argv, NULL);
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    write_run(path);
    run.reader = ppw_reader_open(path, NULL);
    g_test_add_data_func("/views/profile", "profile", test_call_sites_fold_under_their_function);
    g_test_add_data_func("/views/tree", "tree", test_call_sites_fold_under_their_function);
    g_test_add_func("/views/registry", test_every_view_cancels_and_charts_its_own_columns);

    int status = g_test_run();

    ppw_reader_close(run.reader);
    g_unlink(path);
    return status;
}
