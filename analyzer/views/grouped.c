#include "analyzer/views/grouped.h"

#include "analyzer/views/runs.h"

const char *const ppw_key_names[] = { "pair", "operation", "size", "line", NULL };

void ppw_grouped_begin(struct ppw_grouped_table *grouped, struct ppw_table *table,
                       const struct ppw_grouped_column *fields, unsigned count, unsigned keys)
{
    g_assert(count <= PPW_GROUPED_MAX_FIELDS);
    *grouped = (struct ppw_grouped_table){ .table = table, .keys = keys };
    for (unsigned i = 0; i < count; i++) {
        bool is_there = !fields[i].keys || fields[i].keys & keys;

        grouped->columns[i] = is_there ? ppw_table_column_count(table) : PPW_NO_COLUMN;
        ppw_table_add_columns(table, &fields[i].column, is_there);
    }
}

void ppw_grouped_set(const struct ppw_grouped_table *grouped, uint32_t row, unsigned field,
                     struct ppw_cell cell)
{
    if (grouped->columns[field] != PPW_NO_COLUMN)
        ppw_table_set(grouped->table, row, grouped->columns[field], cell);
}

bool ppw_job_pair_and_line(const struct ppw_view_job *job, unsigned *keys, GError **error)
{
    const unsigned both = PPW_KEY_PAIR | PPW_KEY_LINE;

    *keys = job->query->keys ? job->query->keys : both;
    return !(*keys & ~both) ||
           ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "%s is grouped by pair, line or both",
                         ppw_table_name(job->table));
}
