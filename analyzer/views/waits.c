/* The waits view: who waited where and for how long, and whose work was the cause. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/grouped.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/timeline/picture.h"
#include "analyzer/views/traced.h"
#include "analyzer/views/wait_sums.h"
#include "analyzer/views/window.h"
#include "viz/cell_text.h"

#include <inttypes.h>

#define UNMATCHED_NAMED 3
#define CLOCK_ERRORS_A_WAIT 10 /* a mean wait shorter than this is an estimate */

enum field {
    PATTERN,
    NODE,
    THREAD,
    NAME,
    CALLSITE,
    FILE_PATH,
    LINE,
    WAIT,
    WAITS,
    CAUSE_NODE,
    CAUSE_THREAD,
    CAUSE_NAME,
    CAUSE_SOURCE,
    CAUSE_FILE,
    CAUSE_LINE,
    PEER_NODE,
    PEER_CALLSITE,
    LONGEST,
    MOMENT,
    TAG,
    FIELDS
};

static const struct ppw_grouped_column fields[FIELDS] = {
    [PATTERN] = { { "pattern", "Pattern", PPW_TYPE_TEXT, false }, 0 },
    [NODE] = { { "node", "Node", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    [THREAD] = { { "thread", "Thread", PPW_TYPE_COUNT, true }, PPW_KEY_PAIR },
    [NAME] = { { "name", "Waits in", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [CALLSITE] = { { "callsite", "At", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [FILE_PATH] = { { "file", "File", PPW_TYPE_TEXT, true }, PPW_KEY_LINE },
    [LINE] = { { "line", "Line", PPW_TYPE_COUNT, true }, PPW_KEY_LINE },
    [WAIT] = { { "wait_ns", "Waiting", PPW_TYPE_DURATION, false }, 0 },
    [WAITS] = { { "waits", "Waits", PPW_TYPE_COUNT, false }, 0 },
    [CAUSE_NODE] = { { "cause_node", "Late node", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    [CAUSE_THREAD] = { { "cause_thread", "Late thread", PPW_TYPE_COUNT, true }, PPW_KEY_PAIR },
    [CAUSE_NAME] = { { "cause_name", "Late because of", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [CAUSE_SOURCE] = { { "cause_source", "Defined at", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [CAUSE_FILE] = { { "cause_file", "Cause's file", PPW_TYPE_TEXT, true }, PPW_KEY_LINE },
    [CAUSE_LINE] = { { "cause_line", "Cause's line", PPW_TYPE_COUNT, true }, PPW_KEY_LINE },
    [PEER_NODE] = { { "peer_node", "Waited for", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    [PEER_CALLSITE] = { { "cause_callsite", "To reach", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [LONGEST] = { { "max_ns", "Longest", PPW_TYPE_DURATION, false }, 0 },
    [MOMENT] = { { "time_ns", "Longest at", PPW_TYPE_DURATION, true }, 0 },
    [TAG] = { { "tag", "Tag", PPW_TYPE_COUNT, true }, 0 },
};

const struct ppw_chart ppw_waits_charts[] = {
    { "waiters", "Waiting on each node", ppw_chart_columns, .variant = "Who waits", .x = "node",
      .series = "pattern", .values = { "wait_ns" }, .stacked = true },
    { "causes", "Waiting that each node causes", ppw_chart_columns, .variant = "Who is late",
      .x = "cause_node", .series = "cause_name", .values = { "wait_ns" },
      .colours = PPW_COLOUR_NAME, .stacked = true },
    { 0 },
};

struct rows {
    const struct ppw_view_job *job;
    const ppw_reader *reader;
    const struct ppw_records *records;
    struct ppw_grouped_table table;
    int64_t clock_error_ns;
};

static const char *pattern_name(uint32_t pattern)
{
    return pattern == PPW_UNMATCHED_SEND      ? "unmatched_send"
           : pattern == PPW_UNMATCHED_RECEIVE ? "unmatched_receive"
                                              : ppw_dependency_names[pattern].id;
}

static void set_location(const struct rows *rows, uint32_t row, enum field node, uint32_t id)
{
    if (id == PPW_NO_ID)
        return;
    ppw_grouped_set(&rows->table, row, node, ppw_count(rows->records->locations[id].node));
    ppw_grouped_set(&rows->table, row, node + 1, ppw_count(rows->records->locations[id].thread));
}

/* The fields from `name` on are a name, a place, its file and its line. */
static void set_code(const struct rows *rows, uint32_t row, enum field name, uint32_t region,
                     struct ppw_source source)
{
    const struct ppw_grouped_table *table = &rows->table;

    ppw_grouped_set(table, row, name, ppw_text(rows->records->regions[region].name));
    ppw_set_place(table->table, row, table->columns[name + 1], source);
    ppw_set_file_and_line(table->table, row, table->columns[name + 2], source);
}

/* A row leads to one line only, so a detail row leads to each other. */
static void add_detail(const struct rows *rows, uint32_t parent, const char *role, uint32_t region,
                       struct ppw_source source)
{
    if (!rows->job->query->details || !source.origin)
        return;

    uint32_t row = ppw_table_add_detail_row(rows->table.table, parent);

    ppw_grouped_set(&rows->table, row, PATTERN, ppw_text(role));
    set_code(rows, row, NAME, region, source);
    ppw_table_set_source(rows->table.table, row, source);
}

static void set_cause(const struct rows *rows, uint32_t row, const struct ppw_wait_sum *sum)
{
    const struct ppw_records *records = rows->records;
    const struct ppw_location *waiter = &records->locations[sum->worst.location];
    const struct ppw_location *peer = &records->locations[sum->worst.peer];
    bool is_rough = sum->wait_ns / sum->waits / CLOCK_ERRORS_A_WAIT < rows->clock_error_ns &&
                    g_strcmp0(records->processes[waiter->process].host,
                              records->processes[peer->process].host) != 0;
    unsigned marks = is_rough ? PPW_MARK_ESTIMATED : 0;

    if (is_rough)
        ppw_table_add_notice(rows->table.table, "waits_near_clock_error",
                             "Waits marked ~ are between hosts, and on average under %d times as "
                             "long as their clocks may disagree.",
                             CLOCK_ERRORS_A_WAIT);
    ppw_grouped_set(&rows->table, row, WAIT, ppw_marked(ppw_duration(sum->wait_ns), marks));
    ppw_grouped_set(&rows->table, row, LONGEST, ppw_marked(ppw_duration(sum->worst.ns), marks));
    ppw_grouped_set(&rows->table, row, PEER_NODE, ppw_count(peer->node));
    set_location(rows, row, CAUSE_NODE, sum->key.cause);
    if (!(rows->table.keys & PPW_KEY_LINE))
        return;
    if (sum->key.region != PPW_NO_ID) {
        const struct ppw_region *region = &records->regions[sum->key.region];
        struct ppw_source source = ppw_source_at(rows->reader, region->file, region->line);

        set_code(rows, row, CAUSE_NAME, sum->key.region, source);
        add_detail(rows, row, "(the cause)", sum->key.region, source);
    }
    if (sum->worst.peer_site != PPW_NO_ID) {
        const struct ppw_site *site = &records->sites[sum->worst.peer_site];
        struct ppw_source source = ppw_site_source(rows->reader, site);

        ppw_set_place(rows->table.table, row, rows->table.columns[PEER_CALLSITE], source);
        add_detail(rows, row, "(the late call)", site->region, source);
    }
}

static void add_row(const struct rows *rows, const struct ppw_wait_sum *sum)
{
    struct ppw_table *table = rows->table.table;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    ppw_grouped_set(&rows->table, row, PATTERN, ppw_text(pattern_name(sum->key.pattern)));
    ppw_grouped_set(&rows->table, row, WAITS, ppw_count(sum->waits));
    ppw_grouped_set(&rows->table, row, MOMENT, ppw_duration(sum->worst.from_ns));
    set_location(rows, row, NODE, sum->key.location);
    ppw_table_set_moment(table, row,
                         (struct ppw_moment){ rows->reader, sum->worst.location, sum->worst.from_ns,
                                              sum->worst.to_ns });
    if (sum->key.site != PPW_NO_ID) {
        const struct ppw_site *site = &rows->records->sites[sum->key.site];

        set_code(rows, row, NAME, site->region, ppw_site_source(rows->reader, site));
        ppw_table_set_source(table, row, ppw_site_source(rows->reader, site));
    }
    if (sum->key.pattern < PPW_DEPENDENCY_KINDS) {
        set_cause(rows, row, sum);
        return;
    }
    ppw_grouped_set(&rows->table, row, PEER_NODE, ppw_count(sum->worst.peer));
    ppw_grouped_set(&rows->table, row, TAG, ppw_count((int64_t)sum->worst.tag));
}

static void begin_table(struct rows *rows, unsigned keys)
{
    static const enum field minor[] = { LONGEST, PEER_CALLSITE, PEER_NODE, WAITS };
    struct ppw_grouped_column shown[FIELDS];

    memcpy(shown, fields, sizeof fields);
    shown[THREAD].column.hidden = shown[CAUSE_THREAD].column.hidden =
        !ppw_nodes_have_threads(rows->records);
    /* Detail rows have the two places, and a window has no room for all. */
    shown[CAUSE_SOURCE].column.hidden = shown[PEER_CALLSITE].column.hidden =
        shown[LONGEST].column.hidden = rows->job->query->details && keys & PPW_KEY_PAIR;
    ppw_grouped_begin(&rows->table, rows->job->table, shown, FIELDS, keys);
    ppw_table_rank_by(rows->job->table, rows->table.columns[WAIT]);
    for (size_t i = 0; i < G_N_ELEMENTS(minor); i++)
        if (rows->table.columns[minor[i]] != PPW_NO_COLUMN)
            ppw_table_make_minor(rows->job->table, rows->table.columns[minor[i]]);
}

static void add_notices(struct ppw_table *table, const struct ppw_wait_sums *sums)
{
    g_autoptr(GString) folded = g_string_new(NULL);

    ppw_add_sync_notices(table, &sums->report);
    ppw_format_duration(folded, sums->folded_ns);
    if (sums->folded_ns)
        ppw_table_add_notice(table, "causes_folded",
                             "Rows without a late node sum small waits for many nodes, %s in all. "
                             "Choose one waiting node with --node to tell them apart.",
                             folded->str);
    if (!sums->sums->len)
        ppw_table_add_notice(table, "no_waits",
                             "No wait was found. A program's own spin loops and futexes are not "
                             "seen, and count as work.");
}

/* Their rows have no time, so they come last, where nobody looks for why a run hung. */
static void name_unreceived(const struct rows *rows, const GArray *sums)
{
    g_autoptr(GString) text = g_string_new(NULL);
    unsigned count = 0;

    for (unsigned i = 0; i < sums->len; i++) {
        const struct ppw_wait_sum *sum = &g_array_index(sums, struct ppw_wait_sum, i);

        if (sum->key.pattern != PPW_UNMATCHED_SEND || count++ >= UNMATCHED_NAMED)
            continue;
        g_string_append_printf(
            text, "%sfrom node %u to %u with tag %" PRIu64, text->len ? "; " : "",
            rows->records->locations[sum->worst.location].node, sum->worst.peer, sum->worst.tag);
        if (sum->key.site != PPW_NO_ID)
            ppw_append_call(g_string_append(text, ", in "), rows->reader, sum->key.site);
    }
    if (count)
        ppw_table_add_notice(rows->job->table, "never_received",
                             "Never received: %s. Search for \"unmatched\" to see all.", text->str);
}

static uint32_t waiting_region(const struct ppw_records *records, const struct ppw_wait_sum *sum)
{
    return sum->key.site == PPW_NO_ID ? PPW_NO_ID : records->sites[sum->key.site].region;
}

/* Of the call in the first row. It needs every wait of every thread. */
static void split_time(const struct rows *rows, const struct ppw_wait_sums *sums)
{
    const struct ppw_records *records = rows->records;
    const struct ppw_wait_sum *all = (const struct ppw_wait_sum *)sums->sums->data;
    const struct ppw_sync_report *report = &sums->report;
    uint32_t region = sums->sums->len ? waiting_region(records, all) : PPW_NO_ID;
    double wait_ns = 0, self_ns = 0;

    if (region == PPW_NO_ID || report->unresolved || report->broken_nodes || report->left_out ||
        report->skewed || report->unmatched_receives || report->polled_ns)
        return;
    for (unsigned i = 0; i < sums->sums->len; i++)
        wait_ns += waiting_region(records, &all[i]) == region ? (double)all[i].wait_ns : 0;
    for (uint32_t i = 0; i < records->total_cost_count; i++)
        if (ppw_path_region_id(records, records->total_costs[i].path) == region)
            self_ns += (double)records->total_costs[i].self_ns;
    if (wait_ns <= 0 || wait_ns > self_ns || self_ns > (double)PPW_MAX_TIME_NS)
        return;

    g_autofree char *whole = ppw_duration_text((int64_t)self_ns);
    g_autofree char *waiting = ppw_duration_text((int64_t)wait_ns);
    g_autofree char *rest = ppw_duration_text((int64_t)(self_ns - wait_ns));

    ppw_table_add_notice(rows->job->table, "waiting_share",
                         "Of the %s in %s, %s is waiting for others, and %s is transfer and the "
                         "runtime's own work.",
                         whole, records->regions[region].name, waiting, rest);
}

bool ppw_fill_waits(const struct ppw_view_job *job, GError **error)
{
    const ppw_reader *reader = ppw_job_reader(job);
    const char *clock_error = ppw_reader_fact(reader, "clock_error_ns");
    struct rows rows = { job, reader, ppw_reader_records(reader),
                         .clock_error_ns =
                             clock_error ? g_ascii_strtoll(clock_error, NULL, 10) : 0 };
    struct ppw_sync_scope scope;
    struct ppw_wait_sums sums;
    unsigned keys;
    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);

    if (!locations || !ppw_job_pair_and_line(job, &keys, error) ||
        !ppw_job_scope(job, &scope, error) || !ppw_sum_waits(&scope, locations, keys, &sums, error))
        return false;
    begin_table(&rows, keys);
    add_notices(job->table, &sums);
    name_unreceived(&rows, sums.sums);
    if (keys == PPW_KEY_LINE && locations->len == rows.records->location_count &&
        !ppw_query_has_window(job->query))
        split_time(&rows, &sums);
    for (unsigned i = 0; i < sums.sums->len; i++)
        add_row(&rows, &g_array_index(sums.sums, struct ppw_wait_sum, i));
    g_array_unref(sums.sums);
    return true;
}
