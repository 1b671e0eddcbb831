/* The critical-path view: the work that sets the run's length, by function and node. */
#include "analyzer/sync/path.h"
#include "analyzer/views/catalog.h"
#include "analyzer/views/grouped.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"

enum field {
    NAME,
    NODE,
    THREAD,
    PATH,
    SHARE,
    GAIN,
    REPLAYED,
    IMBALANCE,
    SOURCE,
    FILE_PATH,
    LINE,
    MOMENT,
    FIELDS
};

static const struct ppw_grouped_column fields[FIELDS] = {
    [NAME] = { { "name", "Name", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [NODE] = { { "node", "Node", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    [THREAD] = { { "thread", "Thread", PPW_TYPE_COUNT, true }, PPW_KEY_PAIR },
    [PATH] = { { "path_ns", "On the path", PPW_TYPE_DURATION, false }, 0 },
    [SHARE] = { { "share", "Share", PPW_TYPE_RATIO, false }, 0 },
    [GAIN] = { { "gain_ns", "Most to gain", PPW_TYPE_DURATION, false }, 0 },
    [REPLAYED] = { { "replayed", "Gain replayed", PPW_TYPE_FLAG, true }, 0 },
    [IMBALANCE] = { { "imbalance_ns", "Above the mean", PPW_TYPE_DURATION, false }, PPW_KEY_LINE },
    [SOURCE] = { { "source", "Defined at", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [FILE_PATH] = { { "file", "File", PPW_TYPE_TEXT, true }, PPW_KEY_LINE },
    [LINE] = { { "line", "Line", PPW_TYPE_COUNT, true }, PPW_KEY_LINE },
    [MOMENT] = { { "time_ns", "Longest at", PPW_TYPE_DURATION, true }, 0 },
};

const struct ppw_chart ppw_critical_path_charts[] = {
    { "path", "Time on the critical path", ppw_chart_bars, .place = PPW_CHART_BESIDE, .x = "name",
      .qualifier = "node", .values = { "path_ns", "gain_ns" } },
    { 0 },
};

static void add_row(const ppw_reader *reader, const struct ppw_grouped_table *table,
                    const struct ppw_path_share *share, int64_t length_ns)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    uint32_t row = ppw_table_add_row(table->table, PPW_NO_ROW);
    unsigned marks = share->estimated ? PPW_MARK_ESTIMATED : 0;

    ppw_grouped_set(table, row, PATH, ppw_marked(ppw_duration(share->path_ns), marks));
    ppw_grouped_set(table, row, SHARE, ppw_ratio((double)share->path_ns / (double)length_ns));
    ppw_grouped_set(table, row, GAIN, ppw_marked(ppw_duration(share->gain_ns), marks));
    ppw_grouped_set(table, row, REPLAYED, ppw_flag(share->replayed));
    ppw_grouped_set(table, row, MOMENT, ppw_duration(share->longest.from_ns));
    ppw_table_set_moment(table->table, row,
                         (struct ppw_moment){ reader, share->longest.location,
                                              share->longest.from_ns, share->longest.to_ns });
    if (share->location != PPW_NO_ID) {
        ppw_grouped_set(table, row, NODE, ppw_count(records->locations[share->location].node));
        ppw_grouped_set(table, row, THREAD, ppw_count(records->locations[share->location].thread));
    }
    if (!(table->keys & PPW_KEY_LINE))
        return;

    const struct ppw_region *region = &records->regions[share->region];
    struct ppw_source source = ppw_source_at(reader, region->file, region->line);

    ppw_grouped_set(table, row, NAME, ppw_text(region->name));
    ppw_grouped_set(table, row, IMBALANCE,
                    ppw_marked(ppw_duration(MAX(share->path_ns - share->mean_ns, 0)), marks));
    ppw_set_place(table->table, row, table->columns[SOURCE], source);
    ppw_set_file_and_line(table->table, row, table->columns[FILE_PATH], source);
    ppw_table_set_source(table->table, row, source);
}

/* Gains do not add up, so a location's is bounded only by its time on the path. */
static void add_locations(const ppw_reader *reader, const struct ppw_grouped_table *table,
                          const GArray *shares, int64_t length_ns)
{
    uint32_t count = ppw_reader_records(reader)->location_count;
    struct ppw_path_share *sums = g_new0(struct ppw_path_share, count);

    for (unsigned i = 0; i < shares->len; i++) {
        const struct ppw_path_share *share = &g_array_index(shares, struct ppw_path_share, i);

        if (share->location == PPW_NO_ID)
            continue;

        struct ppw_path_share *sum = &sums[share->location];

        if (!sum->path_ns)
            *sum = (struct ppw_path_share){ share->location, .longest = share->longest };
        sum->gain_ns = sum->path_ns += share->path_ns;
    }
    for (uint32_t i = 0; i < count; i++)
        if (sums[i].path_ns)
            add_row(reader, table, &sums[i], length_ns);
    g_free(sums);
}

bool ppw_fill_critical_path(const struct ppw_view_job *job, GError **error)
{
    const ppw_reader *reader = ppw_job_reader(job);
    struct ppw_grouped_column shown[FIELDS];
    struct ppw_grouped_table table;
    struct ppw_sync_scope scope;
    struct ppw_sync_report report;
    int64_t length_ns = 0;
    unsigned keys;

    if (!ppw_job_pair_and_line(job, &keys, error) || !ppw_job_scope(job, &scope, error))
        return false;

    g_autoptr(GArray) shares = ppw_path_shares(&scope, &report, error);

    if (!shares)
        return false;
    memcpy(shown, fields, sizeof fields);
    shown[THREAD].column.hidden = !ppw_nodes_have_threads(ppw_reader_records(reader));
    /* Beside its chart a window has no room for these, and it shows the source anyway. */
    shown[SOURCE].column.hidden = shown[IMBALANCE].column.hidden =
        job->query->details && keys & PPW_KEY_PAIR;
    ppw_grouped_begin(&table, job->table, shown, FIELDS, keys);
    ppw_table_rank_by(job->table, table.columns[PATH]);
    ppw_add_sync_notices(job->table, &report);
    for (unsigned i = 0; i < shares->len; i++)
        if (g_array_index(shares, struct ppw_path_share, i).location == PPW_NO_ID)
            length_ns += g_array_index(shares, struct ppw_path_share, i).path_ns;
    if (keys == PPW_KEY_PAIR)
        add_locations(reader, &table, shares, length_ns);
    for (unsigned i = 0; keys != PPW_KEY_PAIR && i < shares->len; i++) {
        const struct ppw_path_share *share = &g_array_index(shares, struct ppw_path_share, i);

        if ((share->location == PPW_NO_ID) == (keys == PPW_KEY_LINE))
            add_row(reader, &table, share, length_ns);
    }
    return true;
}
