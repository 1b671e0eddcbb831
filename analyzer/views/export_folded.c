/* Exports folded stacks: the tree view's paths, each with its own time or count. */
#include "analyzer/views/counter_cells.h"
#include "analyzer/views/exporters.h"
#include "analyzer/views/runs.h"
#include "format/foreign/importer.h"
#include "viz/cell_text.h"

#include <inttypes.h>

static void write_name(FILE *file, const char *name)
{
    const char *end = name;

    while (g_ascii_isprint(*end) && *end != ';')
        end++;
    if (!*end) {
        fwrite_unlocked(name, 1, end - name, file);
        return;
    }

    g_autoptr(GString) shown = g_string_new(NULL);

    ppw_format_text_keeping(shown, name, "\t\n\r");
    fputs_unlocked(g_strdelimit(g_strdelimit(shown->str, ";", ':'), "\n\r", ' '), file);
}

static bool starts_comment(const char *name)
{
    size_t mark = *name == '#' ? 1 : g_str_has_prefix(name, "//") ? 2 : 0;

    return mark && (!name[mark] || g_ascii_isspace(name[mark]));
}

/* From the innermost frame back, as a row knows only its parent. */
static void write_path(FILE *file, const struct ppw_table *table, uint32_t row, GPtrArray *names)
{
    g_ptr_array_set_size(names, 0);
    for (; row != PPW_NO_ROW; row = ppw_table_row(table, row)->parent)
        g_ptr_array_add(names, (void *)ppw_table_cell(table, row, 0)->text);

    const char **outermost = (const char **)&names->pdata[names->len - 1];

    if (starts_comment(*outermost))
        fprintf(file, "\\x%02x", *(*outermost)++);
    for (unsigned i = names->len; i-- > 0;) {
        write_name(file, names->pdata[i]);
        putc_unlocked(i ? ';' : ' ', file);
    }
}

static bool write_folded(const struct ppw_exporting *exporting, GError **error)
{
    struct ppw_input_run run = { ppw_reader_path(exporting->reader), exporting->reader, NULL };
    struct ppw_input input = { &(struct ppw_input_revision){ run.name, &run, 1 }, 1 };
    struct ppw_view_job job = { &input, exporting->query, .cancellable = exporting->cancellable };
    const struct ppw_counter *counters = ppw_reader_records(exporting->reader)->counters;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool has_stack = false;
    uint32_t id;

    if (!ppw_job_find_measure(&job, &id, error))
        return false;
    if (id != PPW_NO_ID && counters[id].is_level)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s is a level, which does not add up as the weights of stacks do",
                             counters[id].name);

    struct ppw_table *table = ppw_view_run(ppw_view_find("tree"), &input, exporting->query,
                                           exporting->cancellable, NULL, error);

    if (!table)
        return false;

    bool has_fractions = id != PPW_NO_ID && g_str_equal(counters[id].unit, PPW_THOUSANDTHS);
    uint32_t column = id == PPW_NO_ID ? ppw_table_find_column(table, "self_ns")
                                      : ppw_find_counter_column(table, &counters[id], false);

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++) {
        const struct ppw_cell *weight = ppw_table_cell(table, row, column);

        if (ppw_table_row(table, row)->detail || !(ppw_cell_number(weight) > 0))
            continue;
        has_stack = true;
        write_path(exporting->file, table, row, names);
        if (has_fractions)
            fprintf(exporting->file, "%" PRId64 ".%03" PRId64 "\n", weight->integer / 1000,
                    weight->integer % 1000);
        else
            fprintf(exporting->file, "%" PRId64 "\n", weight->integer);
    }
    ppw_table_free(table);
    return has_stack ||
           ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has no call path with any %s%s", run.name,
                         id == PPW_NO_ID ? "time" : counters[id].name,
                         id == PPW_NO_ID && ppw_reader_records(exporting->reader)->counter_count
                             ? "; choose a counter with --counter"
                             : "");
}

const struct ppw_exporter ppw_folded_exporter = {
    .name = "folded",
    .title = "folded stacks",
    .suffix = ".folded",
    .importer = &ppw_folded_importer,
    .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_COUNTER,
    .write = write_folded,
};
