/* Opens a file: loads and checks the tables that every view needs. */
#include "format/store/reader_private.h"

#include "format/store/awaited.h"
#include "format/store/cost_order.h"
#include "format/store/counts.h"
#include "format/store/identify.h"
#include "format/store/pages.h"
#include "format/store/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct ppw_reader {
    char *path;
    int fd;
    int64_t size;
    enum ppw_store_error blame;
    ppw_queries *queries;
    GArray *loaded[PPW_STORE_LOADED_TABLES];
    GPtrArray *owned;
    struct ppw_records records, program; /* with the streams, and without */
};

static GArray *select_rows(ppw_reader *reader, enum ppw_store_table table, int64_t key,
                           GPtrArray *owned, GError **error)
{
    return ppw_queries_rows(reader->queries, table, key, PPW_ALL_FIELDS, owned, error);
}

bool ppw_reader_load_row(ppw_reader *reader, enum ppw_store_table table, uint32_t key, void *record,
                         GPtrArray *owned, GError **error)
{
    g_autoptr(GArray) rows = select_rows(reader, table, key, owned, error);

    if (!rows)
        return false;
    if (rows->len != 1)
        return ppw_reader_fail(reader, error, "table %s lacks row %u", ppw_schema[table].name, key);
    memcpy(record, rows->data, ppw_schema[table].record_size);
    return true;
}

ppw_queries *ppw_reader_queries(const ppw_reader *reader)
{
    return reader->queries;
}

/* Whatever else the file holds, only our own definition may bear one of our names. */
static bool check_definition(ppw_reader *reader, const char *name, const char *sql, GError **error)
{
    g_autofree char *query = g_strdup_printf("SELECT count(*) = 1 AND sql = '%s' FROM sqlite_master"
                                             " WHERE name = '%s' COLLATE NOCASE",
                                             sql, name);
    int64_t same;

    if (!ppw_reader_query(reader, &same, error, query))
        return false;
    return same == 1 || ppw_reader_fail(reader, error, "%s is missing or redefined", name);
}

static bool load_if_absent(ppw_reader *reader, enum ppw_store_table table, GError **error)
{
    g_autofree char *query =
        g_strdup_printf("SELECT count(*) FROM sqlite_master WHERE name = '%s' COLLATE NOCASE",
                        ppw_schema[table].name);
    int64_t count;

    if (!ppw_reader_query(reader, &count, error, query))
        return false;
    if (!count)
        reader->loaded[table] = g_array_new(false, false, ppw_schema[table].record_size);
    return true;
}

static bool check_schema(ppw_reader *reader, GError **error)
{
    for (int table = 0; table < PPW_STORE_TABLES; table++) {
        g_autofree char *sql = ppw_schema_create_sql(table);

        if (ppw_schema[table].may_be_absent && !load_if_absent(reader, table, error))
            return false;
        if (table < PPW_STORE_LOADED_TABLES && reader->loaded[table])
            continue;
        if (!check_definition(reader, ppw_schema[table].name, sql, error))
            return false;
    }
    return check_definition(reader, PPW_CHUNK_INDEX, PPW_CHUNK_INDEX_SQL, error);
}

bool ppw_reader_check_ids(ppw_reader *reader, enum ppw_store_table table, const GArray *rows,
                          GError **error)
{
    const struct ppw_field *bad = ppw_rows_check_ids(table, rows, reader->loaded);

    return !bad || ppw_reader_fail(reader, error, "%s.%s names a row that %s lacks",
                                   ppw_schema[table].name, bad->name, bad->target->name);
}

GArray *ppw_reader_load_table(ppw_reader *reader, enum ppw_store_table table, GPtrArray *owned,
                              GError **error)
{
    g_autoptr(GArray) rows = select_rows(reader, table, PPW_ALL_ROWS, owned, error);

    return rows && ppw_reader_check_ids(reader, table, rows, error) ? g_steal_pointer(&rows) : NULL;
}

bool ppw_reader_check_tree(ppw_reader *reader, const GArray *costs, GError **error)
{
    return ppw_costs_form_a_tree(costs, reader->loaded[PPW_STORE_PATHS]) ||
           ppw_reader_fail(reader, error, "its costs repeat a path or lack an ancestor");
}

static void lend_records(ppw_reader *reader)
{
    struct ppw_records *records = &reader->records;
    GArray *files = reader->loaded[PPW_STORE_FILES];

#define LEND(array, count, table)                                      \
    (records->array = (void *)reader->loaded[PPW_STORE_##table]->data, \
     records->count = reader->loaded[PPW_STORE_##table]->len)
    LEND(facts, fact_count, FACTS);
    LEND(notices, notice_count, NOTICES);
    LEND(modules, module_count, MODULES);
    LEND(files, file_count, FILES);
    LEND(regions, region_count, REGIONS);
    LEND(sites, site_count, SITES);
    LEND(paths, path_count, PATHS);
    LEND(processes, process_count, PROCESSES);
    LEND(locations, location_count, LOCATIONS);
    LEND(groups, group_count, GROUPS);
    LEND(counters, counter_count, COUNTERS);
    LEND(counter_sums, counter_sum_count, COUNTER_SUMS);
    LEND(total_counts, total_count_count, TOTAL_COUNTS);
    LEND(line_costs, line_cost_count, LINE_COSTS);
    LEND(line_counts, line_count_count, LINE_COUNTS);
    LEND(total_costs, total_cost_count, TOTAL_COSTS);
    LEND(lock_waits, lock_wait_count, LOCK_WAITS);
    LEND(heaps, heap_count, HEAPS);
    LEND(heap_sites, heap_site_count, HEAP_SITES);
    LEND(file_uses, file_use_count, FILE_USES);
    LEND(arrays, array_count, ARRAYS);
#undef LEND
    records->summary = g_array_index(reader->loaded[PPW_STORE_SUMMARY], struct ppw_summary, 0);
    for (size_t i = 0; i < files->len; i++)
        g_array_index(files, struct ppw_file, i).has_snapshot =
            records->files[i].snapshot != PPW_NO_ID;
}

static uint32_t awaiter(const GArray *awaited, uint32_t row)
{
    return g_array_index(awaited, struct ppw_awaited, row).location;
}

static bool check_order(ppw_reader *reader, GError **error)
{
    const struct ppw_records *records = &reader->records;
    const GArray *awaited = reader->loaded[PPW_STORE_AWAITED];

    for (uint32_t i = 0; i < records->path_count; i++) {
        const struct ppw_path *path = &records->paths[i];

        if (path->parent != PPW_NO_ID && path->parent >= i)
            return ppw_reader_fail(reader, error, "path %u does not follow its parent", i);
        if (path->parent == PPW_NO_ID &&
            records->regions[records->sites[path->site].region].kind != PPW_REGION_THREAD)
            return ppw_reader_fail(reader, error, "path %u is a root but not a thread", i);
    }
    for (uint32_t i = 0; i < records->process_count; i++)
        if (records->processes[i].end_ns < records->processes[i].start_ns)
            return ppw_reader_fail(reader, error, "process %u ends before it starts", i);
    for (uint32_t i = 0; i < records->location_count; i++)
        if (records->locations[i].end_ns < records->locations[i].start_ns)
            return ppw_reader_fail(reader, error, "location %u ends before it starts", i);
    for (uint32_t i = 1; i < records->counter_sum_count; i++)
        if (ppw_counter_sum_compare(&records->counter_sums[i - 1], &records->counter_sums[i]) >= 0)
            return ppw_reader_fail(reader, error, "counter sum %u is out of order", i);
    for (uint32_t i = 1; i < awaited->len; i++)
        if (awaiter(awaited, i - 1) > awaiter(awaited, i))
            return ppw_reader_fail(reader, error, "row %u of awaited is out of order", i);
    return ppw_reader_check_tree(reader, reader->loaded[PPW_STORE_TOTAL_COSTS], error);
}

static struct ppw_stream_ids find_streams(const ppw_reader *reader)
{
    const struct ppw_records *all = &reader->records;
    const char *fact = ppw_reader_fact(reader, PPW_FACT_STREAMS);
    uint32_t ids[] = { all->location_count, all->process_count, all->counter_count };
    g_auto(GStrv) parts = g_strsplit(fact ? fact : "", ",", G_N_ELEMENTS(ids));

    for (size_t i = 0; i < G_N_ELEMENTS(ids) && parts[i]; i++)
        ids[i] = (uint32_t)MIN(ids[i], g_ascii_strtoull(parts[i], NULL, 10));
    return (struct ppw_stream_ids){ ids[0], ids[1], ids[2] };
}

/* The program's records must hold together without the streams'. */
static bool set_streams_apart(ppw_reader *reader, GError **error)
{
    struct ppw_records *all = &reader->records, *program = &reader->program;
    struct ppw_stream_ids first = all->first_stream = find_streams(reader);

    all->has_streams = first.location < all->location_count;
    *program = *all;
    if (!all->has_streams) {
        all->first_stream = program->first_stream =
            (struct ppw_stream_ids){ all->location_count, all->process_count, all->counter_count };
        return true;
    }
    all->summary.has_trace = true;
    program->location_count = first.location;
    program->process_count = first.process;
    program->counter_count = first.counter;
    while (program->counter_sum_count &&
           all->counter_sums[program->counter_sum_count - 1].location >= first.location)
        program->counter_sum_count--;

    bool is_apart = true;

#define ALL_BELOW(array, count, field, limit)     \
    for (uint32_t i = 0; i < program->count; i++) \
    is_apart &= program->array[i].field < (limit) || program->array[i].field == PPW_NO_ID
    ALL_BELOW(locations, location_count, process, first.process);
    ALL_BELOW(processes, process_count, parent, first.process);
    ALL_BELOW(heaps, heap_count, process, first.process);
    ALL_BELOW(lock_waits, lock_wait_count, location, first.location);
    ALL_BELOW(lock_waits, lock_wait_count, holder, first.location);
    ALL_BELOW(file_uses, file_use_count, location, first.location);
    ALL_BELOW(counter_sums, counter_sum_count, counter, first.counter);
    ALL_BELOW(total_counts, total_count_count, counter, first.counter);
    ALL_BELOW(line_counts, line_count_count, counter, first.counter);
#undef ALL_BELOW
    return is_apart || ppw_reader_fail(reader, error, "the program's records name an agent's");
}

static GArray *select_all(ppw_reader *reader, enum ppw_store_table table, GError **error)
{
    return table == PPW_STORE_PATHS || table == PPW_STORE_TOTAL_COSTS
               ? ppw_queries_many_rows(reader->queries, table, error)
               : select_rows(reader, table, PPW_ALL_ROWS, reader->owned, error);
}

static bool load_tables(ppw_reader *reader, GError **error)
{
    int64_t any;

    for (int table = 0; table < PPW_STORE_LOADED_TABLES; table++)
        if (!reader->loaded[table] && !(reader->loaded[table] = select_all(reader, table, error)))
            return false;
    for (int table = 0; table < PPW_STORE_LOADED_TABLES; table++)
        if (!ppw_reader_check_ids(reader, table, reader->loaded[table], error))
            return false;
    if (reader->loaded[PPW_STORE_SUMMARY]->len != 1 || reader->loaded[PPW_STORE_GROUPS]->len == 0)
        return ppw_reader_fail(reader, error, "it needs one summary and group 0");
    if (!ppw_reader_query(reader, &any, error, "SELECT 1 FROM transfers LIMIT 1"))
        return false;
    reader->records.has_transfers = any == 1;
    if (!ppw_reader_query(reader, &any, error, "SELECT 1 FROM interval_counts LIMIT 1"))
        return false;
    reader->records.has_intervals = any == 1;
    lend_records(reader);
    return check_order(reader, error) && set_streams_apart(reader, error);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* Takes over `fd`, which is negative if the call that made it failed. */
static ppw_reader *adopt(int fd, const char *path, enum ppw_store_error blame, GError **error)
{
    g_autoptr(ppw_reader) reader = NULL;

    if (fd < 0) {
        if (errno == ENOENT || errno == ENOTDIR)
            ppw_store_fail(error, PPW_STORE_ERROR_MISSING, path, "%s", g_strerror(errno));
        else
            ppw_store_fail_errno(error, path, "read", errno);
        return NULL;
    }
    reader = g_new(ppw_reader, 1);
    *reader = (ppw_reader){
        .path = g_strdup(path),
        .fd = fd,
        .blame = blame,
        .owned = g_ptr_array_new_with_free_func(g_free),
    };
    if ((reader->size = ppw_identify(fd, path, error)) < 0)
        return NULL;
    reader->queries = ppw_queries_new(fd, reader->path, reader->size, blame);
    if (!check_schema(reader, error) || !load_tables(reader, error))
        return NULL;
    return g_steal_pointer(&reader);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

ppw_reader *ppw_reader_open(const char *path, GError **error)
{
    return ppw_reader_open_as(path, path, error);
}

ppw_reader *ppw_reader_open_as(const char *path, const char *name, GError **error)
{
    /* O_NONBLOCK, or a named pipe would keep us waiting instead of being refused. */
    return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), name, PPW_STORE_ERROR_DAMAGED,
                 error);
}

ppw_reader *ppw_reader_new_over(const struct ppw_records *records, const char *name)
{
    ppw_reader *reader = g_new(ppw_reader, 1);

    *reader = (ppw_reader){
        .path = g_strdup(name), .fd = -1, .owned = g_ptr_array_new(), .records = *records
    };
    reader->records.first_stream = find_streams(reader);
    reader->program = reader->records;
    return reader;
}

bool ppw_reader_accepts(int fd, const char *path, GError **error)
{
    g_autoptr(ppw_reader) reader =
        adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, PPW_STORE_ERROR_INVALID, error);

    return reader != NULL;
}

void ppw_reader_close(ppw_reader *reader)
{
    if (!reader)
        return;
    ppw_queries_free(reader->queries);
    if (reader->fd >= 0)
        close(reader->fd);
    for (int table = 0; table < PPW_STORE_LOADED_TABLES; table++)
        if (reader->loaded[table])
            g_array_unref(reader->loaded[table]);
    g_ptr_array_unref(reader->owned);
    g_free(reader->path);
    g_free(reader);
}

struct sqlite3 *ppw_reader_connect(const ppw_reader *reader, GError **error)
{
    return ppw_pages_open(reader->fd, reader->path, error);
}

const char *ppw_reader_path(const ppw_reader *reader)
{
    return reader->path;
}

enum ppw_store_error ppw_reader_blame(const ppw_reader *reader)
{
    return reader->blame;
}

int ppw_reader_descriptor(const ppw_reader *reader)
{
    return reader->fd;
}

const struct ppw_records *ppw_reader_records(const ppw_reader *reader)
{
    return &reader->program;
}

const struct ppw_records *ppw_reader_records_with_streams(const ppw_reader *reader)
{
    return &reader->records;
}

bool ppw_has_notice(const struct ppw_records *records, const char *id)
{
    for (uint32_t i = 0; i < records->notice_count; i++)
        if (g_str_equal(records->notices[i].id, id))
            return true;
    return false;
}

const char *ppw_reader_fact(const ppw_reader *reader, const char *key)
{
    for (uint32_t i = 0; i < reader->records.fact_count; i++)
        if (g_str_equal(reader->records.facts[i].key, key))
            return reader->records.facts[i].value;
    return NULL;
}

int64_t ppw_reader_number(const ppw_reader *reader, const char *key)
{
    const char *text = ppw_reader_fact(reader, key);
    gint64 number = 0;

    if (text)
        g_ascii_string_to_signed(text, 10, 0, PPW_MAX_TIME_NS, &number, NULL);
    return number;
}

const struct ppw_awaited *ppw_reader_awaited(const ppw_reader *reader, uint32_t location,
                                             uint32_t *count)
{
    const GArray *rows = reader->loaded[PPW_STORE_AWAITED];
    uint32_t total = rows ? rows->len : 0, first = 0;

    for (uint32_t end = total; first < end;) {
        uint32_t middle = first + (end - first) / 2;

        if (awaiter(rows, middle) < location)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < total && awaiter(rows, first + *count) == location)
        ++*count;
    return *count ? &g_array_index(rows, struct ppw_awaited, first) : NULL;
}

bool ppw_reader_verify_pages(ppw_reader *reader, GError **error)
{
    return ppw_pages_verify(reader->fd, reader->path, reader->size, error);
}
