/* The locks view: who waited for locks and where, and who held them. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/grouped.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"
#include "format/symbols/symbols.h"

#include <string.h>

/* The holder's fields follow the waiter's, in the same order. */
enum field {
    NAME,
    CALLSITE,
    FILE_PATH,
    LINE,
    NODE,
    THREAD,
    HOLDER,
    WAIT = 2 * HOLDER,
    WAITS,
    MEAN,
    LONGEST,
    FIELDS
};

static const struct ppw_grouped_column fields[FIELDS] = {
    { { "name", "Name", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    { { "callsite", "Waited at", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    { { "file", "File", PPW_TYPE_TEXT, true }, PPW_KEY_LINE },
    { { "line", "Line", PPW_TYPE_COUNT, true }, PPW_KEY_LINE },
    { { "node", "Node", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    { { "thread", "Thread", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    { { "holder_name", "Holder's call", PPW_TYPE_TEXT, true }, PPW_KEY_LINE },
    { { "holder_callsite", "Held from", PPW_TYPE_TEXT, false }, PPW_KEY_LINE },
    { { "holder_file", "Holder's file", PPW_TYPE_TEXT, true }, PPW_KEY_LINE },
    { { "holder_line", "Holder's line", PPW_TYPE_COUNT, true }, PPW_KEY_LINE },
    { { "holder_node", "Holder's node", PPW_TYPE_COUNT, true }, PPW_KEY_PAIR },
    { { "holder_thread", "Holder", PPW_TYPE_COUNT, false }, PPW_KEY_PAIR },
    [WAIT] = { { "wait_ns", "Waiting", PPW_TYPE_DURATION, false }, 0 },
    [WAITS] = { { "waits", "Waits", PPW_TYPE_COUNT, false }, 0 },
    [MEAN] = { { "mean_ns", "Mean", PPW_TYPE_DURATION, false }, 0 },
    [LONGEST] = { { "max_ns", "Longest", PPW_TYPE_DURATION, false }, 0 },
};

/* Each is PPW_NO_ID where it is unknown or does not tell rows apart. */
struct party {
    uint32_t location, region, file, line;
};

struct row {
    struct party parties[2]; /* the waiter, then the holder */
    int64_t waits, wait_ns, max_ns;
};

static int by_parties(const void *a, const void *b)
{
    return memcmp(a, b, sizeof((struct row *)0)->parties);
}

static struct party party_of(const struct ppw_records *records, unsigned keys, uint32_t location,
                             uint32_t site, uint32_t place)
{
    struct party party = { keys & PPW_KEY_PAIR ? location : PPW_NO_ID, PPW_NO_ID, PPW_NO_ID, 0 };

    if (keys & PPW_KEY_LINE && site != PPW_NO_ID) {
        party.region = records->sites[site].region;
        party.file = records->sites[place].file;
        party.line = records->sites[place].line;
    }
    return party;
}

/* The innermost site on a path that is in the program's own source, and not in a library's. */
static uint32_t own_site(const struct ppw_records *records, uint32_t path)
{
    for (uint32_t at = path; at != PPW_NO_ID; at = records->paths[at].parent) {
        const struct ppw_site *site = &records->sites[records->paths[at].site];

        if (at != path && records->regions[site->region].kind != PPW_REGION_FUNCTION)
            break;
        if (site->file != PPW_NO_ID && !ppw_is_system_header(records->files[site->file].path))
            return records->paths[at].site;
    }
    return records->paths[path].site;
}

static GArray *gather(const struct ppw_records *records, const GArray *locations, unsigned keys)
{
    GArray *rows = g_array_new(false, false, sizeof(struct row));
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < locations->len; i++)
        g_hash_table_add(selected, GUINT_TO_POINTER(g_array_index(locations, uint32_t, i)));
    for (uint32_t i = 0; i < records->lock_wait_count; i++) {
        const struct ppw_lock_wait *wait = &records->lock_waits[i];
        struct row row = {
            { party_of(records, keys, wait->location, records->paths[wait->path].site,
                       own_site(records, wait->path)),
              party_of(records, keys, wait->holder, wait->holder_site, wait->holder_site) },
            wait->waits,
            wait->wait_ns,
            wait->max_ns
        };

        if (g_hash_table_contains(selected, GUINT_TO_POINTER(wait->location)))
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, by_parties);
    return rows;
}

/* `first` is the party's first field. Returns its line. */
static struct ppw_source set_party(const ppw_reader *reader, const struct ppw_grouped_table *table,
                                   uint32_t row, enum field first, struct party party)
{
    const struct ppw_records *records = ppw_reader_records(reader);

    if (party.location != PPW_NO_ID) {
        const struct ppw_location *location = &records->locations[party.location];

        ppw_grouped_set(table, row, first + NODE, ppw_count(location->node));
        ppw_grouped_set(table, row, first + THREAD, ppw_count(location->thread));
    }
    if (party.region == PPW_NO_ID)
        return (struct ppw_source){ 0 };

    const struct ppw_site *site = &(struct ppw_site){ party.region, party.file, party.line };
    struct ppw_source source = ppw_site_source(reader, site);

    ppw_grouped_set(table, row, first + NAME, ppw_text(records->regions[site->region].name));
    ppw_set_place(table->table, row, table->columns[first + CALLSITE], source);
    ppw_set_file_and_line(table->table, row, table->columns[first + FILE_PATH], source);
    return source;
}

static void add_row(const struct ppw_view_job *job, const struct ppw_grouped_table *table,
                    const struct row *sum)
{
    const ppw_reader *reader = ppw_job_reader(job);
    uint32_t row = ppw_table_add_row(job->table, PPW_NO_ROW);
    struct ppw_source held = set_party(reader, table, row, HOLDER, sum->parties[1]);

    ppw_table_set_source(job->table, row, set_party(reader, table, row, NAME, sum->parties[0]));
    ppw_grouped_set(table, row, WAIT, ppw_duration(sum->wait_ns));
    ppw_grouped_set(table, row, WAITS, ppw_count(sum->waits));
    ppw_grouped_set(table, row, MEAN, ppw_duration(sum->wait_ns / MAX(sum->waits, 1)));
    ppw_grouped_set(table, row, LONGEST, ppw_duration(sum->max_ns));
    if (job->query->details && held.origin) { /* a row leads to one line only */
        row = ppw_table_add_detail_row(job->table, row);
        ppw_grouped_set(table, row, NAME, ppw_text("(the holder)"));
        ppw_table_set_source(job->table, row,
                             set_party(reader, table, row, HOLDER, sum->parties[1]));
    }
}

static bool add_rows(const struct ppw_view_job *job, const struct ppw_grouped_table *table,
                     const GArray *rows)
{
    const struct row *all = (const struct row *)rows->data;

    for (unsigned i = 0; i < rows->len;) {
        struct row sum = all[i++];

        for (; i < rows->len && by_parties(&sum, &all[i]) == 0; i++) {
            if (__builtin_add_overflow(sum.waits, all[i].waits, &sum.waits) ||
                __builtin_add_overflow(sum.wait_ns, all[i].wait_ns, &sum.wait_ns))
                return false;
            sum.max_ns = MAX(sum.max_ns, all[i].max_ns);
        }
        add_row(job, table, &sum);
    }
    return true;
}

/* A wait is counted as it ends, which one in a deadlock never does. */
static bool note_open_waits(const struct ppw_view_job *job, const GArray *locations)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    uint32_t count = 0;

    for (unsigned i = 0; i < locations->len; i++) {
        const struct ppw_location *location =
            &records->locations[g_array_index(locations, uint32_t, i)];

        count += location->last_path != PPW_NO_ID &&
                 ppw_path_region(records, location->last_path)->class == PPW_CLASS_LOCK;
    }
    if (count)
        ppw_table_add_notice(
            job->table, "open_lock_waits",
            "%u %s still waiting for a lock at the end, as in a deadlock. This table "
            "has only waits that ended: see last-calls and the profile.",
            count, count > 1 ? "threads were" : "thread was");
    return count;
}

bool ppw_has_lock_waits(const struct ppw_records *records)
{
    return records->lock_wait_count > 0;
}

bool ppw_fill_locks(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const unsigned all_keys = PPW_KEY_PAIR | PPW_KEY_LINE;
    unsigned keys = job->query->keys ? job->query->keys : all_keys;
    struct ppw_grouped_table table;

    if (keys & ~all_keys)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE,
                             "locks are grouped by pair, line or both");

    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);

    if (!locations)
        return false;

    g_autoptr(GArray) rows = gather(records, locations, keys);

    ppw_grouped_begin(&table, job->table, fields, FIELDS, keys);
    ppw_table_make_minor(job->table, table.columns[MEAN]);
    ppw_table_rank_by(job->table, table.columns[WAIT]);
    if (!note_open_waits(job, locations) && rows->len == 0 &&
        !ppw_notice_unknown_waits(job->table, records, "it has no lock waits"))
        ppw_table_add_notice(job->table, "no_lock_waits",
                             "%s had to wait for a lock. Locks that were free are counted in the "
                             "profile, and a program's own spin locks are not seen.",
                             ppw_has_lock_waits(records) ? "No selected thread" : "No thread");
    return add_rows(job, &table, rows) ||
           ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has waits too long to add up",
                         job->input->revisions->runs->name);
}
