/* Does with a run one of the things that a user would. */
#include "tests/fuzz/fuzz.h"

#include "analyzer/views/exporters.h"
#include "analyzer/views/slice/slice.h"
#include "viz/export.h"

#define PICTURE_ODDS 16 /* they are slow */

static uint32_t pick(uint32_t *choice, uint32_t among)
{
    uint32_t picked = *choice % among;

    *choice /= among;
    return picked;
}

static struct ppw_query pick_query(const ppw_reader *reader, unsigned options, uint32_t *choice)
{
    struct ppw_query query = PPW_QUERY_INIT;
    int64_t third_ns = ppw_reader_records(reader)->summary.wall_ns / 3;

    if (pick(choice, 2) && options & PPW_OPTION_WINDOW && third_ns < PPW_MAX_TIME_NS / 2) {
        query.from_ns = third_ns;
        query.to_ns = 2 * third_ns + 1;
    }
    query.by = options & PPW_OPTION_BY ? pick(choice, 3) : 0;
    query.callers = options & PPW_OPTION_CALLERS && pick(choice, 2);
    query.paths = options & PPW_OPTION_PATHS && pick(choice, 2);
    if (options & PPW_OPTION_AGGREGATE && query.by != PPW_BY_THREAD)
        query.aggregate = pick(choice, 4);
    if (options & PPW_OPTION_LOCATION && pick(choice, 4) == 3)
        query.node = 1;
    return query;
}

static void show(ppw_reader *reader, const struct ppw_view *view, uint32_t choice)
{
    struct ppw_input_run run = { "run", reader, NULL };
    struct ppw_input_revision revisions[] = { { "old", &run, 1 }, { "new", &run, 1 } };
    struct ppw_input input = { revisions, view->input == PPW_INPUT_ONE_RUN ? 1 : 2 };
    struct ppw_query query = pick_query(reader, view->options, &choice);
    g_autoptr(GError) error = NULL;
    struct ppw_table *table = ppw_view_run(view, &input, &query, NULL, NULL, &error);

    g_assert(!table != !error);
    if (!table)
        return;

    bool draws = pick(&choice, PICTURE_ODDS) == 1;
    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, true, NULL);
    struct ppw_export export = { .format = draws ? PPW_FORMAT_HTML : pick(&choice, PPW_FORMAT_HTML),
                                 .table = { order, 40, 80 },
                                 .charts = view->charts };
    FILE *nowhere = fopen("/dev/null", "we");

    ppw_export(nowhere, table, &export, &error);
    fclose(nowhere);
    ppw_order_free(order);
    ppw_table_free(table);
}

static void cut(ppw_reader *reader, uint32_t choice)
{
    struct ppw_query query = pick_query(reader, PPW_OPTION_WINDOW, &choice);
    struct ppw_slicing slicing = { query.from_ns, query.to_ns, .anonymous = pick(&choice, 2) };
    g_autoptr(GError) error = NULL;

    slicing.nodes = pick(&choice, 2) ? "1" : NULL;
    ppw_slice(reader, &slicing, "slice.ppw", NULL, NULL, &error);
}

static void export(ppw_reader *reader, const struct ppw_exporter *exporter)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *losses = NULL;

    ppw_export_run(exporter, reader, &(struct ppw_query)PPW_QUERY_INIT,
                   exporter->is_folder ? "archive" : "/dev/null", NULL, &losses, &error);
}

void fuzz_use_run(ppw_reader *reader, uint32_t choice)
{
    uint32_t exporters = 0, use = pick(&choice, 256);
    g_autoptr(GError) error = NULL;

    while (ppw_exporters[exporters])
        exporters++;
    use %= ppw_view_count + exporters + 2;
    if (use < ppw_view_count)
        show(reader, &ppw_views[use], choice);
    else if (use - ppw_view_count < exporters)
        export(reader, ppw_exporters[use - ppw_view_count]);
    else if (use == ppw_view_count + exporters)
        cut(reader, choice);
    else
        ppw_reader_verify(reader, &error);
}
