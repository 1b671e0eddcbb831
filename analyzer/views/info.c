/* The info view: a run's summary and every fact that it holds. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/wall.h"

static const struct ppw_column columns[] = {
    { "key", "Key", PPW_TYPE_TEXT, false },
    { "value", "Value", PPW_TYPE_NULL, false },
};

static void add_line(struct ppw_table *table, const char *key, struct ppw_cell value)
{
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    ppw_table_set(table, row, 0, ppw_text(key));
    ppw_table_set(table, row, 1, value);
}

/* Facts are stored as text. The key decides which are numbers: a git revision may be all digits. */
static struct ppw_cell fact_value(const struct ppw_fact *fact)
{
    gint64 number;

    if (!g_ascii_string_to_signed(fact->value, 10, G_MININT64, G_MAXINT64, &number, NULL))
        return ppw_text(fact->value);
    if (g_str_has_suffix(fact->key, "_ns"))
        return ppw_duration(number);
    return g_str_equal(fact->key, "exit_status") || g_str_has_suffix(fact->key, "_bytes")
               ? ppw_count(number)
               : ppw_text(fact->value);
}

/* Without the recorder, the agent's streams of threads tell how many there were. */
static void add_sizes(struct ppw_table *table, const ppw_reader *reader)
{
    const struct ppw_records *program = ppw_reader_records(reader);
    const struct ppw_records *all = ppw_reader_records_with_streams(reader);
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    bool is_recorded = program->location_count || !all->has_streams;
    uint32_t threads = 0;

    for (uint32_t i = program->location_count; i < all->location_count; i++)
        if (all->locations[i].thread != PPW_NO_ID) {
            threads++;
            g_hash_table_add(processes, GUINT_TO_POINTER(all->locations[i].process));
        }
    add_line(table, "processes",
             is_recorded ? ppw_count(program->process_count)
             : threads   ? ppw_count(g_hash_table_size(processes))
                         : ppw_text(NULL));
    add_line(table, "threads",
             is_recorded ? ppw_count(program->location_count)
             : threads   ? ppw_count(threads)
                         : ppw_text(NULL));
    if (all->has_streams)
        add_line(table, "streams", ppw_count(all->location_count - program->location_count));
}

bool ppw_fill_info(const struct ppw_view_job *job, G_GNUC_UNUSED GError **error)
{
    static const char *const leading[] = { "program", "command", "date", "build_date", NULL };
    const ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_job_records(job);
    struct ppw_table *table = job->table;

    ppw_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (const char *const *key = leading; *key; key++)
        add_line(table, *key, ppw_text(ppw_reader_fact(reader, *key)));
    add_line(table, "nodes", ppw_count(records->summary.nodes));
    add_sizes(table, reader);
    add_line(table, "wall_ns", ppw_wall_cell(records->summary.wall_ns));
    add_line(table, "events", ppw_count(records->summary.events));
    add_line(table, "has_trace", ppw_flag(records->summary.has_trace));
    add_line(table, "complete", ppw_flag(records->summary.complete));
    for (uint32_t i = 0; i < records->fact_count; i++) {
        const struct ppw_fact *fact = &records->facts[i];

        if (g_str_equal(fact->key, PPW_FACT_STREAMS))
            continue;
        if (!g_strv_contains(leading, fact->key) ||
            fact->value != ppw_reader_fact(reader, fact->key))
            add_line(table, fact->key, fact_value(fact));
    }
    return true;
}
