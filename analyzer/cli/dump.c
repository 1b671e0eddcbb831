/* Streams the dump view as text, CSV or JSON. */
#include "analyzer/views/dump.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/cli/watch.h"
#include "analyzer/views/runs.h"
#include "format/store/output.h"
#include "viz/row_writer.h"
#include "viz/writer.h"

#define ROWS_BETWEEN_REPORTS 4096

static bool holds(const struct ppw_dump *dump, const char *wanted)
{
    for (const struct ppw_cell *cell = dump->cells; cell < dump->cells + dump->field_count; cell++)
        if (cell->type == PPW_TYPE_TEXT && strcasestr(cell->text, wanted))
            return true;
    return false;
}

static double fraction_at(const struct ppw_view_job *job, int64_t time_ns)
{
    int64_t from_ns = MAX(job->query->from_ns, 0), to_ns = ppw_job_records(job)->summary.wall_ns;

    if (job->query->to_ns != PPW_ALL)
        to_ns = MIN(to_ns, job->query->to_ns);
    return CLAMP(((double)time_ns - (double)from_ns) / MAX((double)to_ns - (double)from_ns, 1), 0,
                 1);
}

static bool write_rows(FILE *out, struct ppw_dump *dump, const struct ppw_view_job *job,
                       const struct arguments *arguments, GError **error)
{
    enum ppw_file_format format = arguments->export.format;
    ppw_row_writer *writer = ppw_row_writer_new(out, job->table,
                                                format == PPW_FORMAT_CSV    ? PPW_ROWS_CSV
                                                : format == PPW_FORMAT_JSON ? PPW_ROWS_JSON
                                                                            : PPW_ROWS_NAMED);
    int64_t left = format == PPW_FORMAT_TEXT && arguments->top > 0 ? arguments->top : INT64_MAX;
    /* Rows on a terminal or in a pager show their own progress. */
    struct ppw_progress progress = ppw_is_standard_output(arguments->output)
                                       ? (struct ppw_progress){ 0 }
                                       : watch_begin("dump");
    const struct ppw_event_row *row;

    for (unsigned seen = 0; left && (row = ppw_dump_next(dump, error));) {
        if (!arguments->search || holds(dump, arguments->search))
            left = ppw_row_writer_add(writer, dump->cells) ? left - 1 : 0;
        if (++seen % ROWS_BETWEEN_REPORTS == 0)
            ppw_progress_report(&progress, fraction_at(job, row->event->time_ns));
    }
    watch_end();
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
               write_rows(output.file, &dump, &job, arguments, error);
        done = ppw_output_close(&output, done, error);
    }
    if (done && arguments->export.format == PPW_FORMAT_CSV)
        ppw_write_notices(stderr, job.table);
    ppw_event_rows_close(dump.rows);
    ppw_table_free(job.table);
    return done ? STATUS_DONE : STATUS_FAILURE;
}
