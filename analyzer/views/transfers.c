/* The transfers view: what each node sent to, put into and got from each other node. */
#include "format/store/transfers.h"
#include "analyzer/views/catalog.h"
#include "analyzer/views/grouped.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"

#include <inttypes.h>

/* Past this, a row stands for a block of nodes each way. */
#define MOST_PAIRS (512 * 512)

enum field {
    FROM,
    FROM_LAST,
    TO,
    TO_LAST,
    OPERATION,
    SIZE,
    NAME,
    CALLSITE,
    OPERATIONS,
    BYTES,
    MEAN,
    SHARE,
    LEAST,
    MOST,
    FILE_PATH,
    LINE,
    FIELDS
};

/* Beside enum ppw_key. */
#define KEY_BLOCKS (1u << 8)

static const struct ppw_grouped_column fields[FIELDS] = {
    [FROM] = { { "from", "From", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    [FROM_LAST] = { { "from_last", "From, up to", PPW_TYPE_COUNT, false }, KEY_BLOCKS },
    [TO] = { { "to", "To", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    [TO_LAST] = { { "to_last", "To, up to", PPW_TYPE_COUNT, false }, KEY_BLOCKS },
    [OPERATION] = { { "operation", "Operation", PPW_TYPE_TEXT, false }, PPW_KEY_OPERATION },
    [SIZE] = { { "size_range", "Size range", PPW_TYPE_TEXT, false }, PPW_KEY_SIZE },
    [NAME] = { { "name", "Name", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [CALLSITE] = { { "callsite", "Call site", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    [OPERATIONS] = { { "operations", "Operations", PPW_TYPE_COUNT, false }, 0 },
    [BYTES] = { { "bytes", "Bytes", PPW_TYPE_COUNT, false }, 0 },
    [MEAN] = { { "mean_bytes", "Mean size", PPW_TYPE_NUMBER, false }, 0 },
    [SHARE] = { { "share", "Bytes %", PPW_TYPE_RATIO, false }, 0 },
    [LEAST] = { { "min_bytes", "Smallest size", PPW_TYPE_COUNT, true }, PPW_KEY_SIZE },
    [MOST] = { { "max_bytes", "Largest size", PPW_TYPE_COUNT, true }, PPW_KEY_SIZE },
    [FILE_PATH] = { { "file", "File", PPW_TYPE_TEXT, true }, PPW_KEY_LINE },
    [LINE] = { { "line", "Line", PPW_TYPE_COUNT, true }, PPW_KEY_LINE },
};

const char *const ppw_operation_names[] = { "send", "put", "get", "atomic", NULL };

struct selection {
    const struct ppw_records *records;
    const struct ppw_query *query;
    unsigned keys;
    uint32_t first_range, last_range;
    bool *sites; /* whether each passes the filter by line */
    int64_t nodes;
    uint32_t block; /* a row stands for so many nodes each way: a power of two */
};

/* Its place in ppw_operation_names. Receives are not counted, and have none. */
static int operation_of(enum ppw_transfer kind)
{
    return (int)kind - (kind > PPW_TRANSFER_RECEIVE);
}

static bool is_at_line(const struct ppw_records *records, const struct ppw_site *site,
                       const struct ppw_query *query)
{
    return site->file != PPW_NO_ID && (query->line == PPW_ALL || query->line == site->line) &&
           ppw_path_ends_with(records->files[site->file].path, query->file);
}

static bool is_selected(const struct selection *selection, const struct ppw_transfer_sum *sum)
{
    int64_t operation = selection->query->operation;

    return (operation == PPW_ALL || operation == operation_of(sum->kind)) &&
           sum->size_range >= selection->first_range && sum->size_range <= selection->last_range &&
           selection->sites[selection->records->paths[sum->path].site];
}

/* Blanks what does not tell rows apart. The result has a site in place of its path. */
static struct ppw_transfer_sum row_of(const struct selection *selection,
                                      struct ppw_transfer_sum sum)
{
    if (!(selection->keys & PPW_KEY_PAIR))
        sum.initiator = sum.peer = 0;
    if (!(selection->keys & PPW_KEY_OPERATION))
        sum.kind = PPW_TRANSFER_SEND;
    if (!(selection->keys & PPW_KEY_SIZE))
        sum.size_range = 0;
    sum.path = selection->keys & PPW_KEY_LINE ? selection->records->paths[sum.path].site : 0;
    return sum;
}

static struct ppw_transfer_sum in_block(const struct selection *selection,
                                        struct ppw_transfer_sum sum)
{
    sum.initiator -= sum.initiator % selection->block;
    sum.peer -= sum.peer % selection->block;
    return sum;
}

/* The rows are merged, and so in order of their pairs. */
static unsigned count_pairs(const GArray *rows)
{
    const struct ppw_transfer_sum *sums = (const struct ppw_transfer_sum *)rows->data;
    unsigned pairs = 0;

    for (unsigned i = 0; i < rows->len; i++)
        pairs +=
            !i || sums[i].initiator != sums[i - 1].initiator || sums[i].peer != sums[i - 1].peer;
    return pairs;
}

/* Merges the rows, in larger blocks if they need that. */
static void condense(struct selection *selection, GArray *rows)
{
    for (ppw_transfers_merge(rows); !selection->query->exact && count_pairs(rows) > MOST_PAIRS;
         ppw_transfers_merge(rows)) {
        selection->block *= 2;
        for (unsigned i = 0; i < rows->len; i++) {
            struct ppw_transfer_sum *row = &g_array_index(rows, struct ppw_transfer_sum, i);

            *row = in_block(selection, *row);
        }
    }
}

static bool gather(const struct ppw_view_job *job, struct selection *selection, GArray *rows,
                   GError **error)
{
    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);
    unsigned merged = 0;

    for (unsigned i = 0; locations && i < locations->len; i++) {
        g_autoptr(GArray) sums = ppw_reader_load_transfers(
            ppw_job_reader(job), g_array_index(locations, uint32_t, i), error);

        if (!sums || !ppw_job_continues(job, error))
            return false;
        for (unsigned n = 0; n < sums->len; n++) {
            const struct ppw_transfer_sum *sum = &g_array_index(sums, struct ppw_transfer_sum, n);
            struct ppw_transfer_sum row = in_block(selection, row_of(selection, *sum));

            if (is_selected(selection, sum))
                g_array_append_val(rows, row);
        }
        if (rows->len > 2 * merged) {
            condense(selection, rows);
            merged = rows->len;
        }
        ppw_progress_report(&job->progress, (i + 1.0) / locations->len);
    }
    condense(selection, rows);
    return locations != NULL;
}

static char *name_range(uint32_t range)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };

    if (range < 2)
        return g_strdup_printf("%u B", range);

    unsigned unit = (range - 1) / 10, least = 1u << (range - 1) % 10;

    return unit ? g_strdup_printf("%u to <%u %s", least, least * 2, units[unit])
                : g_strdup_printf("%u to %u B", least, least * 2 - 1);
}

static struct ppw_cell last_of_block(const struct selection *selection, int64_t first)
{
    int64_t end = first + selection->block;

    return ppw_count((first < selection->nodes ? MIN(end, selection->nodes) : end) - 1);
}

static void add_row(const struct ppw_view_job *job, const struct selection *selection,
                    const struct ppw_grouped_table *table, const struct ppw_transfer_sum *sum,
                    double all_bytes)
{
    const ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_reader_records(reader);
    uint32_t row = ppw_table_add_row(job->table, PPW_NO_ROW);

    ppw_grouped_set(table, row, FROM, ppw_count(sum->initiator));
    ppw_grouped_set(table, row, FROM_LAST, last_of_block(selection, sum->initiator));
    ppw_grouped_set(table, row, TO, ppw_count(sum->peer));
    ppw_grouped_set(table, row, TO_LAST, last_of_block(selection, sum->peer));
    ppw_grouped_set(table, row, OPERATION, ppw_text(ppw_operation_names[operation_of(sum->kind)]));
    ppw_grouped_set(table, row, OPERATIONS, ppw_count(sum->operations));
    ppw_grouped_set(table, row, BYTES, ppw_count(sum->bytes));
    ppw_grouped_set(table, row, MEAN, ppw_number((double)sum->bytes / (double)sum->operations));
    ppw_grouped_set(table, row, SHARE, ppw_ratio((double)sum->bytes / all_bytes));
    if (table->keys & PPW_KEY_SIZE) {
        g_autofree char *range = name_range(sum->size_range);

        ppw_grouped_set(table, row, SIZE, ppw_text(range));
        ppw_grouped_set(table, row, LEAST, ppw_count(ppw_size_range_least(sum->size_range)));
        ppw_grouped_set(table, row, MOST, ppw_count(ppw_size_range_most(sum->size_range)));
    }
    if (table->keys & PPW_KEY_LINE) {
        const struct ppw_site *site = &records->sites[sum->path];
        struct ppw_source source = ppw_site_source(reader, site);

        ppw_grouped_set(table, row, NAME, ppw_text(records->regions[site->region].name));
        ppw_set_place(job->table, row, table->columns[CALLSITE], source);
        ppw_set_file_and_line(job->table, row, table->columns[FILE_PATH], source);
        ppw_table_set_source(job->table, row, source);
    }
}

static void add_notices(const struct ppw_view_job *job, const struct selection *selection)
{
    const struct ppw_query *query = job->query;
    int64_t least = (int64_t)ppw_size_range_least(selection->first_range);
    int64_t most = (int64_t)ppw_size_range_most(selection->last_range);

    if (!selection->records->has_transfers &&
        ppw_notice_unknown_waits(job->table, selection->records, "it has no transfers"))
        return;
    if (!selection->records->has_transfers)
        ppw_table_add_notice(job->table, "no_transfers",
                             "The run made no point-to-point or one-sided transfers through MPI, "
                             "OpenSHMEM or UPC. Collectives, and memory that threads share, are "
                             "not counted here.");
    else if (ppw_table_row_count(job->table) == 0)
        ppw_table_add_notice(job->table, "no_match",
                             "The run has transfers, but none passes the filters.");
    if (selection->block > 1)
        ppw_table_add_notice(job->table, "pairs_summed",
                             "The pairs are so many that a row sums those between two blocks of %u "
                             "nodes. --node lists one node's peers, and --exact every pair.",
                             selection->block);
    if (query->min_bytes != PPW_ALL && query->min_bytes != least)
        ppw_table_add_notice(job->table, "size_widened",
                             "Sizes are kept in ranges between powers of two, so this includes "
                             "transfers from %" PRId64 " bytes up.",
                             least);
    if (query->max_bytes != PPW_ALL && query->max_bytes != most)
        ppw_table_add_notice(job->table, "size_widened",
                             "Sizes are kept in ranges between powers of two, so this includes "
                             "transfers of up to %" PRId64 " bytes.",
                             most);
}

static int64_t count_nodes(const struct ppw_records *records)
{
    int64_t nodes = 0;

    for (uint32_t i = 0; i < records->process_count; i++)
        nodes = MAX(nodes, records->processes[i].rank + INT64_C(1));
    return nodes;
}

/* For the charts: their size, and what their titles must admit. */
static void set_facts(const struct ppw_view_job *job, const struct selection *selection)
{
    const struct ppw_query *query = job->query;
    g_autoptr(GString) filters = g_string_new("");

    if (query->operation != PPW_ALL)
        g_string_append_printf(filters, ", %ss", ppw_operation_names[query->operation]);
    if (query->min_bytes != PPW_ALL)
        g_string_append_printf(filters, ", from %" PRId64 " B", query->min_bytes);
    if (query->max_bytes != PPW_ALL)
        g_string_append_printf(filters, ", up to %" PRId64 " B", query->max_bytes);
    if (query->node != PPW_ALL)
        g_string_append_printf(filters, ", node %" PRId64, query->node);
    if (query->thread != PPW_ALL)
        g_string_append_printf(filters, ", thread %" PRId64, query->thread);
    if (query->file)
        g_string_append_printf(filters, ", at %s", query->file);
    if (query->file && query->line != PPW_ALL)
        g_string_append_printf(filters, ":%" PRId64, query->line);
    if (filters->len)
        g_string_append_c(g_string_prepend_c(g_string_erase(filters, 0, 2), '('), ')');
    ppw_table_set_fact(job->table, "nodes", ppw_count(selection->nodes));
    ppw_table_set_fact(job->table, "block", ppw_count(selection->block));
    ppw_table_set_fact(job->table, "filters", ppw_text(filters->str));
}

bool ppw_has_transfers(const struct ppw_records *records)
{
    return records->has_transfers;
}

bool ppw_fill_transfers(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const struct ppw_query *query = job->query;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct ppw_transfer_sum));
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(bool));
    struct ppw_grouped_table table;
    double all_bytes = 0;

    for (uint32_t i = 0; i < records->site_count; i++) {
        bool passes = !query->file || is_at_line(records, &records->sites[i], query);

        g_array_append_val(sites, passes);
    }

    struct selection selection = {
        .records = records,
        .query = query,
        .keys = query->keys ? query->keys : PPW_KEY_PAIR,
        .first_range = ppw_size_range(MAX(query->min_bytes, 0)),
        .last_range = ppw_size_range(query->max_bytes == PPW_ALL ? INT64_MAX : query->max_bytes),
        .sites = (bool *)sites->data,
        .nodes = count_nodes(records),
        .block = 1,
    };

    if (!gather(job, &selection, rows, error))
        return false;
    ppw_grouped_begin(&table, job->table, fields, FIELDS,
                      selection.keys | (selection.block > 1 ? KEY_BLOCKS : 0));
    ppw_table_make_minor(job->table, table.columns[SHARE]);
    if (selection.keys & PPW_KEY_SIZE)
        ppw_table_sort_like(job->table, table.columns[SIZE], table.columns[LEAST]);
    /* Size ranges read best in their own order, as a histogram. */
    if (selection.keys != PPW_KEY_SIZE)
        ppw_table_rank_by(job->table, table.columns[BYTES]);
    for (unsigned i = 0; i < rows->len; i++)
        all_bytes += (double)g_array_index(rows, struct ppw_transfer_sum, i).bytes;
    for (unsigned i = 0; i < rows->len; i++)
        add_row(job, &selection, &table, &g_array_index(rows, struct ppw_transfer_sum, i),
                all_bytes);
    add_notices(job, &selection);
    set_facts(job, &selection);
    return true;
}

bool ppw_fill_sizes(const struct ppw_view_job *job, GError **error)
{
    struct ppw_query query = *job->query;
    struct ppw_view_job by_size = *job;

    query.keys = PPW_KEY_OPERATION | PPW_KEY_SIZE;
    by_size.query = &query;
    if (!ppw_fill_transfers(&by_size, error))
        return false;
    ppw_table_rank_by(job->table, PPW_NO_COLUMN);
    return true;
}
