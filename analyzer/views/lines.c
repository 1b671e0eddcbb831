/* The lines view: the time and counts that samples found on each source line, with the line's text.
 */
#include "analyzer/views/catalog.h"
#include "analyzer/views/counter_cells.h"
#include "analyzer/views/sources.h"
#include "format/store/counts.h"
#include "format/wire/compare.h"

#include <string.h>

#define LONGEST_CODE_BYTES 200 /* generated files have lines of megabytes */
#define LAST_CODE_COLUMN 63    /* as ppw_table_make_code() says */

enum {
    NAME,
    PLACE,
    FILE_PATH,
    LINE,
    SELF,
    SHARE,
    SAMPLES,
    ESTIMATED,
    /* Counters follow, and then the code. */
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
};

static const struct ppw_column code_column = { "code", "Code", PPW_TYPE_TEXT, false };

/* A line's time, or one of its counts. */
struct finding {
    struct ppw_line_cost cost;
    const struct ppw_line_count *count;
};

static int compare_places(const void *left, const void *right)
{
    const struct ppw_line_cost *a = left, *b = right;

    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return a->line != b->line ? PPW_COMPARE(a->line, b->line) : PPW_COMPARE(a->region, b->region);
}

static GArray *gather(const struct ppw_records *records)
{
    GArray *findings = g_array_new(false, false, sizeof(struct finding));

    for (uint32_t i = 0; i < records->line_cost_count; i++)
        g_array_append_vals(findings, &(struct finding){ records->line_costs[i], NULL }, 1);
    for (uint32_t i = 0; i < records->line_count_count; i++) {
        const struct ppw_line_count *count = &records->line_counts[i];
        struct finding finding = { { count->region, count->file, count->line, 0, 0 }, count };

        g_array_append_val(findings, finding);
    }
    g_array_sort(findings, compare_places); /* it is stable, so a line's time comes first */
    return findings;
}

/* Each counter's column; none for one that no sample gave to a line, as its zeros would mislead. */
static uint32_t *add_counter_columns(struct ppw_table *table, const struct ppw_records *records)
{
    uint32_t *places = g_new0(uint32_t, records->counter_count + 1);

    for (uint32_t i = 0; i < records->line_count_count; i++)
        places[records->line_counts[i].counter] = true;
    for (uint32_t id = 0; id < records->counter_count; id++)
        places[id] =
            places[id] && ppw_table_column_count(table) < LAST_CODE_COLUMN
                ? ppw_counter_column(table, &records->counters[id], false, PPW_AGGREGATE_SUM)
                : PPW_NO_COLUMN;
    return places;
}

static void set_count(const struct ppw_view_job *job, const uint32_t *places, uint32_t counter,
                      int64_t value)
{
    if (places[counter] != PPW_NO_COLUMN)
        ppw_table_set(job->table, ppw_table_row_count(job->table) - 1, places[counter],
                      ppw_counted_cell(&(struct ppw_counted){ value, 1, PPW_MARK_ESTIMATED },
                                       &ppw_reader_records(ppw_job_reader(job))->counters[counter],
                                       PPW_AGGREGATE_SUM));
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
    ppw_table_set(table, row, ppw_table_column_count(table) - 1, ppw_text(code));
    ppw_table_set_source(table, row, source);
}

static bool rank_rows(const struct ppw_view_job *job, const uint32_t *places, GError **error)
{
    uint32_t chosen;

    if (!ppw_job_find_counter(job, &chosen, error))
        return false;
    if (chosen != PPW_NO_ID && places[chosen] == PPW_NO_COLUMN)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "no sample gave %s to a line",
                             job->query->counter);
    ppw_table_rank_by(job->table, chosen == PPW_NO_ID ? SELF : places[chosen]);
    return true;
}

bool ppw_has_lines(const struct ppw_records *records)
{
    return records->line_cost_count || records->line_count_count;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_fill_lines(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) findings = gather(records);
    g_autoptr(ppw_sources) sources = ppw_sources_new(ppw_job_reader(job), job->cancellable);
    struct line_finder finder = { 0 };
    double all_ns = 0;

    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));

    g_autofree uint32_t *places = add_counter_columns(job->table, records);

    ppw_table_add_columns(job->table, &code_column, 1);
    ppw_table_make_code(job->table, ppw_table_column_count(job->table) - 1);
    if (!rank_rows(job, places, error))
        return false;
    if (findings->len == 0)
        ppw_table_add_notice(
            job->table, "no_samples",
            "The run has no sampled lines: it was too short, or sampling was off.");
    for (uint32_t i = 0; i < records->line_cost_count; i++)
        all_ns += (double)records->line_costs[i].time_ns;
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        const struct ppw_line_cost *cost = &finding->cost;

        if ((i == 0 || finding[-1].cost.file != cost->file) &&
            !open_file(&finder, sources, cost->file, error))
            return false;
        if (i == 0 || !finding->count || compare_places(&finding[-1], finding)) {
            g_autofree char *code = find_line(&finder, cost->line);

            add_line(job, cost, all_ns, code);
            for (uint32_t id = 0; id < records->counter_count; id++)
                set_count(job, places, id, 0);
        }
        if (finding->count)
            set_count(job, places, finding->count->counter, finding->count->value);
    }
    g_clear_pointer(&finder.snapshot, g_bytes_unref);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
