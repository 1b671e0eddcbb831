/* The distribution view: which thread holds each element of a shared array, as recorded or with
 * another block size, shape or number of threads. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/constant.h"
#include "viz/chart_layout.h"

#include <inttypes.h>
#include <string.h>

#define MAX_THREADS (1 << 20)
#define MAX_ELEMENTS (INT64_C(1) << 53) /* which the picture can still tell apart */

enum {
    THREAD,
    ELEMENTS,
    BLOCKS,
    BYTES,
    SHARE,
    FIRST_INDEX,
    COLUMNS
};

static const struct ppw_column columns[COLUMNS] = {
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [ELEMENTS] = { "elements", "Elements", PPW_TYPE_COUNT, false },
    [BLOCKS] = { "blocks", "Blocks", PPW_TYPE_COUNT, false },
    [BYTES] = { "bytes", "Bytes", PPW_TYPE_COUNT, false },
    [SHARE] = { "share", "Share", PPW_TYPE_RATIO, false },
    [FIRST_INDEX] = { "first_index", "First element", PPW_TYPE_COUNT, false },
};

#define TITLE "shared [{block-size}] {type} {array}{dimensions}, THREADS = {threads}"

const struct ppw_chart ppw_distribution_charts[] = {
    { "elements", TITLE, ppw_chart_array_start, "Start", .place = PPW_CHART_MAIN },
    { "whole", TITLE, ppw_chart_array_whole, "Whole", PPW_CHART_MAIN,
      .zoom = PPW_ZOOM_X | PPW_ZOOM_Y },
    { 0 },
};

static const char *name_of(const struct ppw_records *records, const struct ppw_array *array)
{
    return array->name ? array->name : records->regions[records->sites[array->site].region].name;
}

static bool is_called(const struct ppw_records *records, const struct ppw_array *array,
                      const char *name)
{
    const struct ppw_site *site = &records->sites[array->site];
    g_autofree char *place =
        site->file == PPW_NO_ID
            ? NULL
            : g_strdup_printf("%s:%u", records->files[site->file].path, site->line);

    return g_str_equal(name_of(records, array), name) || (place && ppw_path_ends_with(place, name));
}

/* The largest of that name or line, or of all for NULL. */
static const struct ppw_array *choose_array(const struct ppw_view_job *job)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const struct ppw_array *chosen = NULL;
    unsigned candidates = 0;

    for (const struct ppw_array *array = records->arrays;
         array < records->arrays + records->array_count; array++) {
        if (!array->blocks || !array->block_bytes ||
            (job->query->function && !is_called(records, array, job->query->function)))
            continue;
        candidates++;
        if (!chosen || (double)array->blocks * (double)array->block_bytes >
                           (double)chosen->blocks * (double)chosen->block_bytes)
            chosen = array;
    }
    if (candidates > 1)
        ppw_table_add_notice(job->table, "array_chosen",
                             "This is the largest of %u arrays. --array takes the name or the "
                             "FILE:LINE of another.",
                             candidates);
    return chosen;
}

static bool evaluate(const char *option, const char *text, int64_t threads, int64_t least,
                     int64_t most, int64_t *value, GError **error)
{
    if (!ppw_evaluate_constant(option, text, threads, value, error))
        return false;
    return (*value >= least && *value <= most) ||
           ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                         "%s must be from %" PRId64 " to %" PRId64 ", but '%s' is %" PRId64, option,
                         least, most, text, *value);
}

/* "[10][4*THREADS]", or the same with commas. */
static bool set_dimensions(struct ppw_array_layout *layout, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "[],", -1);

    layout->dimension_count = 0;
    layout->elements = 1;
    for (char **part = parts; *part; part++) {
        if (!*g_strstrip(*part))
            continue;
        if (layout->dimension_count == PPW_MAX_DIMENSIONS)
            return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "--dimensions takes at most %d",
                                 PPW_MAX_DIMENSIONS);

        int64_t *size = &layout->dimensions[layout->dimension_count++];

        if (!evaluate("a dimension", *part, layout->threads, 1, MAX_ELEMENTS / layout->elements,
                      size, error))
            return false;
        layout->elements *= *size;
    }
    return layout->dimension_count ||
           ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                         "--dimensions takes sizes such as [10][4*THREADS], not '%s'", text);
}

/* As in UPC, * deals one block to each thread, and nothing or 0 leaves all on the first. */
static bool set_block(struct ppw_array_layout *layout, const char *text, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(text), "[]", ' '));

    layout->block = 0;
    if (g_str_equal(bare, "*"))
        layout->block = (layout->elements - 1) / layout->threads + 1;
    else if (*bare && !evaluate("--block-size", bare, layout->threads, 0, MAX_ELEMENTS,
                                &layout->block, error))
        return false;
    layout->block = layout->block ? layout->block : layout->elements;
    return true;
}

/* Where the size of an element is unknown, each byte stands for one. */
static struct ppw_array_layout layout_of(const struct ppw_array *array)
{
    struct ppw_array_layout layout = {
        .dimension_count = 1,
        .block = CLAMP(array->block_bytes / MAX(1, array->element_bytes), 1, MAX_ELEMENTS),
        .threads = array->nodes,
        .first_thread = array->first_node,
    };

    layout.dimensions[0] = layout.elements =
        MIN(array->blocks, MAX_ELEMENTS / layout.block) * layout.block;
    return layout;
}

static bool apply_options(struct ppw_array_layout *layout, const struct ppw_query *query,
                          GError **error)
{
    return (!query->threads || evaluate("--threads", query->threads, layout->threads, 1,
                                        MAX_THREADS, &layout->threads, error)) &&
           (!query->dimensions || set_dimensions(layout, query->dimensions, error)) &&
           (!query->block_size || set_block(layout, query->block_size, error));
}

/* Under the options' names, so that a window can show what is in effect. */
static void set_facts(struct ppw_table *table, const struct ppw_array_layout *layout)
{
    g_autoptr(GString) text = g_string_new("");

    for (unsigned i = 0; i < layout->dimension_count; i++)
        g_string_append_printf(text, "[%" PRId64 "]", layout->dimensions[i]);
    ppw_table_set_fact(table, "dimensions", ppw_text(text->str));
    g_string_printf(text, "%" PRId64, layout->block);
    ppw_table_set_fact(table, "block-size", ppw_text(text->str));
    g_string_printf(text, "%" PRId64, layout->threads);
    ppw_table_set_fact(table, "threads", ppw_text(text->str));
}

static void add_rows(struct ppw_table *table, const struct ppw_array_layout *layout,
                     int64_t element_bytes, struct ppw_source source)
{
    int64_t whole = layout->elements / layout->block, rest = layout->elements % layout->block;
    int64_t holders = MIN(layout->threads, whole + (rest > 0));

    for (int64_t turn = 0; turn < holders; turn++) {
        int64_t blocks = whole / layout->threads + (turn < whole % layout->threads), bytes;
        int64_t extra = turn == whole % layout->threads ? rest : 0;
        int64_t elements = blocks * layout->block + extra;
        uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

        ppw_table_set(table, row, THREAD,
                      ppw_count((layout->first_thread + turn) % layout->threads));
        ppw_table_set(table, row, ELEMENTS, ppw_count(elements));
        ppw_table_set(table, row, BLOCKS, ppw_count(blocks + (extra > 0)));
        if (element_bytes && !__builtin_mul_overflow(elements, element_bytes, &bytes))
            ppw_table_set(table, row, BYTES, ppw_count(bytes));
        ppw_table_set(table, row, SHARE, ppw_ratio((double)elements / (double)layout->elements));
        ppw_table_set(table, row, FIRST_INDEX, ppw_count(turn * layout->block));
        ppw_table_set_source(table, row, source);
    }
    if (holders < layout->threads)
        ppw_table_add_notice(table, "idle_threads",
                             "%" PRId64 " of the %" PRId64 " threads hold no element.",
                             layout->threads - holders, layout->threads);
}

bool ppw_fill_distribution(const struct ppw_view_job *job, GError **error)
{
    const ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_array *array = choose_array(job);
    struct ppw_array_layout layout = { .block = 1, .threads = MAX(1, records->summary.nodes) };
    struct ppw_table *table = job->table;

    ppw_table_add_columns(table, columns, COLUMNS);
    if (!array && job->query->function)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s has no array '%s'; the view arrays lists them",
                             job->input->revisions->runs->name, job->query->function);
    if (!array && !job->query->dimensions) {
        ppw_table_add_notice(
            table, "no_arrays",
            "The run has no UPC or SHMEM array. Give --dimensions to try out a layout.");
        return true;
    }
    if (array)
        layout = layout_of(array);
    if (!apply_options(&layout, job->query, error))
        return false;
    set_facts(table, &layout);
    ppw_table_set_fact(table, "array", ppw_text(array ? name_of(records, array) : "array"));
    ppw_table_set_fact(table, "type",
                       ppw_text(array && array->element_bytes <= 0 ? "char"
                                : array && array->type             ? array->type
                                                                   : "T"));
    add_rows(table, &layout, array ? MAX(1, array->element_bytes) : 0,
             array ? ppw_site_source(reader, &records->sites[array->site])
                   : (struct ppw_source){ 0 });
    ppw_table_attach(table, g_memdup2(&layout, sizeof layout), g_free);
    return true;
}
