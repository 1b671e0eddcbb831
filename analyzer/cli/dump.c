/* Streams the dump view as text, CSV or JSON. */
#include "analyzer/views/dump.h"
#include "analyzer/cli/inputs.h"
#include "format/store/output.h"
#include "viz/row_writer.h"
#include "viz/writer.h"

static bool holds(const struct ppw_dump *dump, const char *wanted)
{
    for (const struct ppw_cell *cell = dump->cells; cell < dump->cells + dump->field_count; cell++)
        if (cell->type == PPW_TYPE_TEXT && strcasestr(cell->text, wanted))
            return true;
    return false;
}

static bool write_rows(FILE *out, struct ppw_dump *dump, const struct ppw_table *table,
                       const struct arguments *arguments, GError **error)
{
    enum ppw_file_format format = arguments->export.format;
    ppw_row_writer *writer = ppw_row_writer_new(out, table,
                                                format == PPW_FORMAT_CSV    ? PPW_ROWS_CSV
                                                : format == PPW_FORMAT_JSON ? PPW_ROWS_JSON
                                                                            : PPW_ROWS_NAMED);
    int64_t left = format == PPW_FORMAT_TEXT && arguments->top > 0 ? arguments->top : INT64_MAX;

    while (left && ppw_dump_next(dump, error))
        if (!arguments->search || holds(dump, arguments->search))
            left = ppw_row_writer_add(writer, dump->cells) ? left - 1 : 0;
    ppw_row_writer_finish(writer);
    return !*error;
}

enum status stream_dump(const struct ppw_view *view, const struct arguments *arguments,
                        GError **error)
{
    if (arguments->sort || arguments->query.metrics.count || arguments->query.draw) {
        fail_usage(
            error,
            "dump prints events as it reads them, so it takes no --sort, --metric or --draw");
        return STATUS_USAGE;
    }

    g_autoptr(inputs) opened = inputs_open(view, arguments, error);
    struct ppw_view_job job = { 0 };
    struct ppw_dump dump = { 0 };
    struct ppw_output output;
    bool done = opened && ppw_view_begin(&job, view, &opened->input, &opened->query, error) &&
                ppw_dump_begin(&dump, &job, error);

    if (done) {
        note_chosen_run(opened, job.table);
        done = open_output(&output, arguments->output, error) &&
               write_rows(output.file, &dump, job.table, arguments, error);
        done = ppw_output_close(&output, done, error);
    }
    if (done && arguments->export.format == PPW_FORMAT_CSV)
        ppw_write_notices(stderr, job.table);
    ppw_event_rows_close(dump.rows);
    ppw_table_free(job.table);
    return done ? STATUS_DONE : STATUS_FAILURE;
}
