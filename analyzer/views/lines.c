/* The lines view: the time that samples found on each source line, with the line's text. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/sources.h"

#include <string.h>

#define LONGEST_CODE_BYTES 200 /* generated files have lines of megabytes */

enum {
    NAME,
    PLACE,
    FILE_PATH,
    LINE,
    SELF,
    SHARE,
    SAMPLES,
    ESTIMATED,
    CODE
};

static const struct ppw_column columns[] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [PLACE] = { "place", "Line", PPW_TYPE_TEXT, false },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [LINE] = { "line", "Line number", PPW_TYPE_COUNT, true },
    [SELF] = { "self_ns", "Self", PPW_TYPE_DURATION, false },
    [SHARE] = { "share", "Share", PPW_TYPE_RATIO, false },
    [SAMPLES] = { "samples", "Samples", PPW_TYPE_COUNT, false },
    [ESTIMATED] = { "estimated", "Estimated", PPW_TYPE_FLAG, true },
    [CODE] = { "code", "Code", PPW_TYPE_TEXT, false },
};

static int compare_places(const void *left, const void *right)
{
    const struct ppw_line_cost *a = left, *b = right;

    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

/* Moves only forwards through one snapshot. */
struct line_finder {
    GBytes *snapshot;
    const char *at, *end;
    uint32_t line;
};

static bool open_file(struct line_finder *finder, ppw_sources *sources, uint32_t file,
                      GError **error)
{
    GError *failure = NULL;
    gsize size;

    g_clear_pointer(&finder->snapshot, g_bytes_unref);
    *finder = (struct line_finder){ .line = 1 };
    finder->snapshot = ppw_sources_load(sources, file, NULL, &failure);
    if (failure)
        g_propagate_error(error, failure);
    if (!finder->snapshot)
        return !failure;
    finder->at = g_bytes_get_data(finder->snapshot, &size);
    finder->end = finder->at + size;
    return true;
}

static char *find_line(struct line_finder *finder, uint32_t line)
{
    for (; finder->at && finder->line < line; finder->line++) {
        finder->at = memchr(finder->at, '\n', finder->end - finder->at);
        finder->at = finder->at ? finder->at + 1 : NULL;
    }
    if (!finder->at || finder->line != line)
        return NULL;

    char *code = g_strndup(finder->at, LONGEST_CODE_BYTES);

    code[strcspn(code, "\n")] = '\0';
    return g_strdelimit(g_strstrip(code), "\t", ' ');
}

static void add_line(const struct ppw_view_job *job, const struct ppw_line_cost *cost,
                     double all_ns, const char *code)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    struct ppw_source source = ppw_source_at(ppw_job_reader(job), cost->file, cost->line);
    struct ppw_table *table = job->table;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    ppw_table_set(table, row, NAME, ppw_text(records->regions[cost->region].name));
    ppw_set_place(table, row, PLACE, source);
    ppw_set_file_and_line(table, row, FILE_PATH, source);
    ppw_table_set(table, row, SELF, ppw_marked(ppw_duration(cost->time_ns), PPW_MARK_ESTIMATED));
    ppw_table_set(table, row, SHARE, ppw_ratio((double)cost->time_ns / all_ns));
    ppw_table_set(table, row, SAMPLES, ppw_count(cost->samples));
    ppw_table_set(table, row, ESTIMATED, ppw_flag(true));
    ppw_table_set(table, row, CODE, ppw_text(code));
    ppw_table_set_source(table, row, source);
}

bool ppw_fill_lines(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(struct ppw_line_cost));
    g_autoptr(ppw_sources) sources = ppw_sources_new(ppw_job_reader(job), job->cancellable);
    struct line_finder finder = { 0 };
    double all_ns = 0;

    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_table_make_code(job->table, CODE);
    ppw_table_rank_by(job->table, SELF);
    if (records->line_cost_count == 0)
        ppw_table_add_notice(
            job->table, "no_samples",
            "The run has no sampled lines: it was too short, or sampling was off.");
    g_array_append_vals(costs, records->line_costs, records->line_cost_count);
    g_array_sort(costs, compare_places);
    for (uint32_t i = 0; i < records->line_cost_count; i++)
        all_ns += (double)records->line_costs[i].time_ns;
    for (guint i = 0; i < costs->len; i++) {
        const struct ppw_line_cost *cost = &g_array_index(costs, struct ppw_line_cost, i);

        if ((i == 0 || cost[-1].file != cost->file) &&
            !open_file(&finder, sources, cost->file, error))
            return false;

        g_autofree char *code = find_line(&finder, cost->line);

        add_line(job, cost, all_ns, code);
    }
    g_clear_pointer(&finder.snapshot, g_bytes_unref);
    return true;
}
