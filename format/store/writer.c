/* Inserts records as they come, in one transaction without a journal. */
#include "format/store/writer.h"

#include "format/store/awaited.h"
#include "format/store/cost_order.h"
#include "format/store/pages.h"
#include "format/store/reader_private.h"
#include "format/store/rows.h"
#include "format/store/staging.h"
#include "format/store/ticks.h"
#include "format/store/transfers.h"
#include "format/wire/chunk_read.h"

#include <libdeflate.h>

/* Snapshots are compressed while the user waits for every run to end. */
#define SNAPSHOT_LEVEL 1
#define NO_COST ((struct ppw_cost){ .path = PPW_NO_ID })

/* A log has millions, and one statement for many takes half the time. */
#define INTERVALS_AT_ONCE 128

struct held_interval {
    uint32_t location;
    struct ppw_interval_count count;
};

struct location_state {
    uint32_t process;
    uint64_t end_ticks; /* of its last chunk */
    bool has_costs, has_transfers;
};

struct ppw_writer {
    struct ppw_staging staging;
    sqlite3 *db;
    GError *error;
    sqlite3_stmt *inserts[PPW_STORE_TABLES];
    uint32_t counts[PPW_STORE_TABLES];
    GArray *paths, *totals; /* by path */
    GArray *clocks;         /* struct ppw_process, of which only the clock is used */
    GArray *locations;      /* struct location_state */
    GArray *levels;         /* bool, by counter */
    GArray *counter_sums, *path_counts;
    unsigned merged_counts; /* how many of the latter there were after the last merge */
    GHashTable *snapshots;  /* hash to id */
    sqlite3_stmt *insert_intervals;
    struct held_interval intervals[INTERVALS_AT_ONCE];
    unsigned interval_count;
};

#define refuse(writer, ...)                                                              \
    ((void)((writer)->error || ppw_store_fail(&(writer)->error, PPW_STORE_ERROR_INVALID, \
                                              (writer)->staging.path, __VA_ARGS__)))

static void execute(ppw_writer *writer, const char *sql)
{
    if (!writer->error && sqlite3_exec(writer->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        ppw_pages_fail(writer->db, writer->staging.path, &writer->error);
}

static sqlite3_stmt *insert_statement(ppw_writer *writer, enum ppw_store_table table)
{
    if (!writer->inserts[table]) {
        g_autoptr(GString) sql = g_string_new(NULL);

        g_string_printf(sql, "REPLACE INTO %s VALUES (?", ppw_schema[table].name);
        for (const struct ppw_field *field = ppw_schema[table].fields; field->name; field++)
            g_string_append(sql, ", ?");
        g_string_append_c(sql, ')');
        if (sqlite3_prepare_v2(writer->db, sql->str, -1, &writer->inserts[table], NULL) !=
            SQLITE_OK)
            ppw_pages_fail(writer->db, writer->staging.path, &writer->error);
    }
    return writer->inserts[table];
}

static void put(ppw_writer *writer, enum ppw_store_table table, uint32_t key, const void *record)
{
    sqlite3_stmt *statement = writer->error ? NULL : insert_statement(writer, table);
    const struct ppw_field *bad;

    if (!statement)
        return;
    sqlite3_bind_int64(statement, 1, key);
    if ((bad = ppw_row_bind(statement, table, record)))
        refuse(writer, "%s.%s is out of range at %s %u", ppw_schema[table].name, bad->name,
               ppw_schema[table].key, key);
    else if (sqlite3_step(statement) != SQLITE_DONE)
        ppw_pages_fail(writer->db, writer->staging.path, &writer->error);
    sqlite3_reset(statement);
}

static uint32_t append(ppw_writer *writer, enum ppw_store_table table, const void *record)
{
    put(writer, table, writer->counts[table], record);
    return writer->counts[table]++;
}

/* False after any failure, so that it also guards the caller's work. */
static bool require(ppw_writer *writer, enum ppw_store_table table, uint32_t id)
{
    if (id >= writer->counts[table])
        refuse(writer, "%s has no id %u yet", ppw_schema[table].name, id);
    return !writer->error;
}

static void clear_clock(void *process)
{
    g_free((void *)((struct ppw_process *)process)->shifts);
}

ppw_writer *ppw_writer_new(const char *path, bool replace, GError **error)
{
    return ppw_writer_new_staged(path, NULL, replace, error);
}

ppw_writer *ppw_writer_new_staged(const char *path, const char *staging_name, bool replace,
                                  GError **error)
{
    g_autoptr(ppw_writer) writer = g_new0(ppw_writer, 1);

    writer->paths = g_array_new(false, false, sizeof(struct ppw_path));
    writer->totals = g_array_new(false, false, sizeof(struct ppw_cost));
    writer->clocks = g_array_new(false, false, sizeof(struct ppw_process));
    g_array_set_clear_func(writer->clocks, clear_clock);
    writer->locations = g_array_new(false, false, sizeof(struct location_state));
    writer->levels = g_array_new(false, false, sizeof(bool));
    writer->counter_sums = g_array_new(false, false, sizeof(struct ppw_counter_sum));
    writer->path_counts = g_array_new(false, false, sizeof(struct ppw_path_count));
    writer->snapshots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!ppw_staging_open(&writer->staging, path, staging_name, replace, error) ||
        !(writer->db = ppw_pages_create(writer->staging.fd, path, error)))
        return NULL;
    for (int table = 0; table < PPW_STORE_TABLES; table++) {
        g_autofree char *sql = ppw_schema_create_sql(table);

        execute(writer, sql);
    }
    execute(writer, PPW_CHUNK_INDEX_SQL);
    ppw_writer_add_group(writer, &(struct ppw_group){ .name = "all" });
    return g_steal_pointer(&writer);
}

void ppw_writer_free(ppw_writer *writer)
{
    if (!writer)
        return;
    for (int table = 0; table < PPW_STORE_TABLES; table++)
        sqlite3_finalize(writer->inserts[table]);
    sqlite3_finalize(writer->insert_intervals);
    sqlite3_close(writer->db);
    ppw_staging_close(&writer->staging);
    g_array_unref(writer->paths);
    g_array_unref(writer->totals);
    g_array_unref(writer->clocks);
    g_array_unref(writer->locations);
    g_array_unref(writer->levels);
    g_array_unref(writer->counter_sums);
    g_array_unref(writer->path_counts);
    g_hash_table_unref(writer->snapshots);
    g_clear_error(&writer->error);
    g_free(writer);
}

static void append_all(ppw_writer *writer, enum ppw_store_table table, const GArray *records)
{
    for (size_t i = 0; i < records->len; i++)
        append(writer, table, records->data + i * ppw_schema[table].record_size);
}

bool ppw_writer_commit(ppw_writer *writer, GError **error)
{
    for (size_t i = 0; i < writer->totals->len; i++) {
        const struct ppw_cost *total = &g_array_index(writer->totals, struct ppw_cost, i);

        if (total->path != PPW_NO_ID)
            append(writer, PPW_STORE_TOTAL_COSTS, total);
    }
    g_array_sort(writer->counter_sums, ppw_counter_sum_compare);
    append_all(writer, PPW_STORE_COUNTER_SUMS, writer->counter_sums);
    ppw_path_counts_merge(writer->path_counts, (const bool *)writer->levels->data);
    append_all(writer, PPW_STORE_TOTAL_COUNTS, writer->path_counts);
    for (unsigned i = 0; i < writer->interval_count; i++)
        put(writer, PPW_STORE_INTERVAL_COUNTS, writer->intervals[i].location,
            &writer->intervals[i].count);
    execute(writer, "COMMIT");
    if (writer->error) {
        g_propagate_error(error, g_error_copy(writer->error));
        return false;
    }
    /* Reading it back checks the ids: a file that would not open must not replace one that does. */
    return ppw_reader_accepts(writer->staging.fd, writer->staging.path, error) &&
           ppw_staging_publish(&writer->staging, error);
}

void ppw_writer_set_summary(ppw_writer *writer, const struct ppw_summary *summary)
{
    put(writer, PPW_STORE_SUMMARY, 0, summary);
}

void ppw_writer_add_fact(ppw_writer *writer, const struct ppw_fact *fact)
{
    append(writer, PPW_STORE_FACTS, fact);
}

void ppw_writer_set_streams(ppw_writer *writer, const struct ppw_stream_ids *first)
{
    char ids[48];

    g_snprintf(ids, sizeof ids, "%u,%u,%u", first->location, first->process, first->counter);
    ppw_writer_add_fact(writer, &(struct ppw_fact){ PPW_FACT_STREAMS, ids });
}

void ppw_writer_add_notice(ppw_writer *writer, const struct ppw_run_notice *notice)
{
    append(writer, PPW_STORE_NOTICES, notice);
}

uint32_t ppw_writer_add_module(ppw_writer *writer, const struct ppw_module *module)
{
    return append(writer, PPW_STORE_MODULES, module);
}

uint32_t ppw_writer_add_file(ppw_writer *writer, const char *path)
{
    return append(writer, PPW_STORE_FILES,
                  &(struct ppw_file){ .path = path, .snapshot = PPW_NO_ID });
}

void ppw_writer_set_packed_snapshot(ppw_writer *writer, uint32_t file,
                                    const struct ppw_packed_snapshot *snapshot)
{
    g_autofree char *sql = NULL;
    gpointer id;

    if (!require(writer, PPW_STORE_FILES, file) || snapshot->size > PPW_MAX_SNAPSHOT_BYTES)
        return;
    if (!g_hash_table_lookup_extended(writer->snapshots, snapshot->sha256, NULL, &id)) {
        id = GUINT_TO_POINTER(append(writer, PPW_STORE_SNAPSHOTS, snapshot));
        g_hash_table_insert(writer->snapshots, g_strdup(snapshot->sha256), id);
    }
    sql =
        g_strdup_printf("UPDATE files SET snapshot = %u WHERE id = %u", GPOINTER_TO_UINT(id), file);
    execute(writer, sql);
}

void ppw_writer_set_snapshot(ppw_writer *writer, uint32_t file, const void *text, size_t size)
{
    struct ppw_packed_snapshot snapshot = { .size = size };
    struct libdeflate_compressor *compressor;
    g_autofree uint8_t *zlib = NULL;
    g_autofree char *hash = NULL;
    size_t room;

    if (size > PPW_MAX_SNAPSHOT_BYTES)
        return;
    if (!(compressor = libdeflate_alloc_compressor(SNAPSHOT_LEVEL)))
        g_error("out of memory");
    room = libdeflate_zlib_compress_bound(compressor, size);
    hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, text, size);
    snapshot.sha256 = hash;
    snapshot.zlib = zlib = g_malloc(room);
    snapshot.zlib_size = libdeflate_zlib_compress(compressor, size ? text : "", size, zlib, room);
    libdeflate_free_compressor(compressor);
    ppw_writer_set_packed_snapshot(writer, file, &snapshot);
}

uint32_t ppw_writer_add_region(ppw_writer *writer, const struct ppw_region *region)
{
    return append(writer, PPW_STORE_REGIONS, region);
}

uint32_t ppw_writer_add_site(ppw_writer *writer, const struct ppw_site *site)
{
    return append(writer, PPW_STORE_SITES, site);
}

void ppw_writer_update_site(ppw_writer *writer, uint32_t id, const struct ppw_site *site)
{
    if (require(writer, PPW_STORE_SITES, id))
        put(writer, PPW_STORE_SITES, id, site);
}

uint32_t ppw_writer_add_path(ppw_writer *writer, const struct ppw_path *path)
{
    g_array_append_vals(writer->paths, path, 1);
    g_array_append_vals(writer->totals, &NO_COST, 1);
    return append(writer, PPW_STORE_PATHS, path);
}

uint32_t ppw_writer_add_counter(ppw_writer *writer, const struct ppw_counter *counter)
{
    g_array_append_vals(writer->levels, &counter->is_level, 1);
    return append(writer, PPW_STORE_COUNTERS, counter);
}

void ppw_writer_update_counter(ppw_writer *writer, uint32_t id, const struct ppw_counter *counter)
{
    if (!require(writer, PPW_STORE_COUNTERS, id))
        return;
    g_array_index(writer->levels, bool, id) = counter->is_level;
    put(writer, PPW_STORE_COUNTERS, id, counter);
}

uint32_t ppw_writer_add_group(ppw_writer *writer, const struct ppw_group *group)
{
    return append(writer, PPW_STORE_GROUPS, group);
}

uint32_t ppw_writer_add_process(ppw_writer *writer, const struct ppw_process *process)
{
    struct ppw_process clock = *process;

    clock.shifts = g_memdup2(process->shifts, process->shift_count * sizeof *process->shifts);
    g_array_append_val(writer->clocks, clock);
    append(writer, PPW_STORE_SITE_MAPS,
           &(struct ppw_site_map_row){ process->sites, process->groups, process->site_count,
                                       process->group_count, process->shifts, process->shift_count,
                                       process->counters, process->counter_count });
    return append(writer, PPW_STORE_PROCESSES, process);
}

uint32_t ppw_writer_add_location(ppw_writer *writer, const struct ppw_location *location)
{
    g_array_append_vals(writer->locations, &(struct location_state){ .process = location->process },
                        1);
    return append(writer, PPW_STORE_LOCATIONS, location);
}

void ppw_writer_update_process(ppw_writer *writer, uint32_t id, const struct ppw_process *process)
{
    if (require(writer, PPW_STORE_PROCESSES, id))
        put(writer, PPW_STORE_PROCESSES, id, process);
}

void ppw_writer_update_location(ppw_writer *writer, uint32_t id,
                                const struct ppw_location *location)
{
    if (require(writer, PPW_STORE_LOCATIONS, id))
        put(writer, PPW_STORE_LOCATIONS, id, location);
}

static bool add_to_total(struct ppw_cost *total, const struct ppw_cost *cost)
{
    if (total->path == PPW_NO_ID) {
        *total = *cost;
        return true;
    }
    if (total->min_ns == PPW_UNKNOWN ||
        (cost->min_ns != PPW_UNKNOWN && cost->min_ns < total->min_ns))
        total->min_ns = cost->min_ns;
    total->max_ns = MAX(total->max_ns, cost->max_ns);
    total->estimated |= cost->estimated;
    total->unread |= cost->unread;
    total->ended_unseen |= cost->ended_unseen;
    total->untimed_calls |= cost->untimed_calls;
    return !__builtin_add_overflow(total->self_ns, cost->self_ns, &total->self_ns) &&
           !__builtin_add_overflow(total->total_ns, cost->total_ns, &total->total_ns) &&
           !__builtin_add_overflow(total->outer_ns, cost->outer_ns, &total->outer_ns) &&
           !__builtin_add_overflow(total->calls, cost->calls, &total->calls) &&
           !__builtin_add_overflow(total->samples, cost->samples, &total->samples);
}

void ppw_writer_add_costs(ppw_writer *writer, uint32_t location, const struct ppw_cost *costs,
                          size_t count)
{
    g_autoptr(GArray) sorted = g_array_sized_new(false, false, sizeof *costs, count);
    struct location_state *state;

    if (!require(writer, PPW_STORE_LOCATIONS, location))
        return;
    state = &g_array_index(writer->locations, struct location_state, location);
    if (state->has_costs)
        refuse(writer, "location %u has costs already", location);
    state->has_costs = true;
    g_array_append_vals(sorted, costs, count);
    ppw_costs_sort(sorted);
    for (size_t i = 0; i < count; i++) {
        const struct ppw_cost *cost = &g_array_index(sorted, struct ppw_cost, i);

        if (!require(writer, PPW_STORE_PATHS, cost->path))
            return;
        put(writer, PPW_STORE_COSTS, location, cost);
        if (!add_to_total(&g_array_index(writer->totals, struct ppw_cost, cost->path), cost))
            refuse(writer, "the summed costs of path %u overflow", cost->path);
    }
    if (!ppw_costs_form_a_tree(sorted, writer->paths))
        refuse(writer, "the costs of location %u repeat a path or lack an ancestor", location);
}

void ppw_writer_add_transfers(ppw_writer *writer, uint32_t location, GArray *sums)
{
    struct location_state *state;

    if (!require(writer, PPW_STORE_LOCATIONS, location))
        return;
    state = &g_array_index(writer->locations, struct location_state, location);
    if (state->has_transfers)
        refuse(writer, "location %u has transfers already", location);
    state->has_transfers = true;
    ppw_transfers_merge(sums);
    for (size_t i = 0; i < sums->len; i++) {
        const struct ppw_transfer_sum *sum = &g_array_index(sums, struct ppw_transfer_sum, i);

        if (!ppw_transfer_sum_is_sound(sum))
            refuse(writer, "the transfers of location %u do not add up", location);
        if (require(writer, PPW_STORE_PATHS, sum->path))
            put(writer, PPW_STORE_TRANSFERS, location, sum);
    }
}

void ppw_writer_add_counts(ppw_writer *writer, uint32_t location,
                           const struct ppw_location_counts *counts)
{
    for (unsigned i = 0; i < counts->sums->len; i++) {
        struct ppw_counter_sum sum = g_array_index(counts->sums, struct ppw_counter_sum, i);

        sum.location = location;
        g_array_append_val(writer->counter_sums, sum);
    }
    for (unsigned i = 0; i < counts->paths->len; i++) {
        const struct ppw_path_count *count =
            &g_array_index(counts->paths, struct ppw_path_count, i);

        if (!require(writer, PPW_STORE_COUNTERS, count->counter))
            return;
        put(writer, PPW_STORE_COUNTS, location, count);
        g_array_append_vals(writer->path_counts, count, 1);
    }
    if (writer->path_counts->len > 2 * writer->merged_counts) {
        ppw_path_counts_merge(writer->path_counts, (const bool *)writer->levels->data);
        writer->merged_counts = writer->path_counts->len;
    }
    for (unsigned i = 0; i < counts->intervals->len; i++)
        ppw_writer_add_interval_count(
            writer, location, &g_array_index(counts->intervals, struct ppw_interval_count, i));
}

static void put_held_intervals(ppw_writer *writer)
{
    int index = 1;

    if (!writer->insert_intervals) {
        g_autoptr(GString) sql = g_string_new("REPLACE INTO interval_counts VALUES ");

        for (int i = 0; i < INTERVALS_AT_ONCE; i++)
            g_string_append(sql, i ? ", (?, ?, ?, ?, ?)" : "(?, ?, ?, ?, ?)");
        sqlite3_prepare_v2(writer->db, sql->str, -1, &writer->insert_intervals, NULL);
    }
    for (int i = 0; writer->insert_intervals && i < INTERVALS_AT_ONCE; i++) {
        const struct ppw_interval_count *count = &writer->intervals[i].count;
        const int64_t columns[] = { writer->intervals[i].location, count->end_ns, count->counter,
                                    count->start_ns, count->value };

        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
            sqlite3_bind_int64(writer->insert_intervals, index++, columns[column]);
    }
    if (!writer->insert_intervals || sqlite3_step(writer->insert_intervals) != SQLITE_DONE)
        ppw_pages_fail(writer->db, writer->staging.path, &writer->error);
    sqlite3_reset(writer->insert_intervals);
    writer->interval_count = 0;
}

void ppw_writer_add_interval_count(ppw_writer *writer, uint32_t location,
                                   const struct ppw_interval_count *interval)
{
    if (interval->value < 0 || MIN(interval->start_ns, interval->end_ns) < -PPW_MAX_TIME_NS ||
        MAX(interval->start_ns, interval->end_ns) > PPW_MAX_TIME_NS)
        refuse(writer, "an interval of location %u is out of range", location);
    if (!require(writer, PPW_STORE_LOCATIONS, location) ||
        !require(writer, PPW_STORE_COUNTERS, interval->counter))
        return;
    writer->intervals[writer->interval_count++] = (struct held_interval){ location, *interval };
    if (writer->interval_count == INTERVALS_AT_ONCE)
        put_held_intervals(writer);
}

void ppw_writer_add_lock_wait(ppw_writer *writer, const struct ppw_lock_wait *wait)
{
    append(writer, PPW_STORE_LOCK_WAITS, wait);
}

uint32_t ppw_writer_add_heap(ppw_writer *writer, const struct ppw_heap *heap)
{
    return append(writer, PPW_STORE_HEAPS, heap);
}

void ppw_writer_add_heap_site(ppw_writer *writer, const struct ppw_heap_site *site)
{
    append(writer, PPW_STORE_HEAP_SITES, site);
}

void ppw_writer_add_file_use(ppw_writer *writer, const struct ppw_file_use *use)
{
    append(writer, PPW_STORE_FILE_USES, use);
}

void ppw_writer_add_array(ppw_writer *writer, const struct ppw_array *array)
{
    append(writer, PPW_STORE_ARRAYS, array);
}

void ppw_writer_add_awaited(ppw_writer *writer, const struct ppw_awaited *awaited)
{
    append(writer, PPW_STORE_AWAITED, awaited);
}

void ppw_writer_add_line_cost(ppw_writer *writer, const struct ppw_line_cost *cost)
{
    append(writer, PPW_STORE_LINE_COSTS, cost);
}

void ppw_writer_add_line_count(ppw_writer *writer, const struct ppw_line_count *count)
{
    append(writer, PPW_STORE_LINE_COUNTS, count);
}

/* `size` is that of the outline which follows the chunk's bytes, or 0. */
static void add_outline(ppw_writer *writer, const struct ppw_chunk_row *chunk, uint32_t stack_bytes,
                        size_t size)
{
    struct ppw_outline_row row = {
        .location = chunk->location,
        .start_ns = chunk->start_ns,
        .end_ns = chunk->end_ns,
        .chunk_events = chunk->events,
        .is_outlined = size > 0,
        .bytes = chunk->bytes + chunk->size,
        .size = size,
    };
    g_autofree uint8_t *opening = NULL;

    if (!row.is_outlined) {
        row.bytes = opening = g_malloc(PPW_CHUNK_HEAD_BYTES + stack_bytes);
        row.size = ppw_chunk_copy_opening(chunk->bytes, chunk->size, stack_bytes, opening);
    }
    append(writer, PPW_STORE_OUTLINES, &row);
}

void ppw_writer_add_chunk(ppw_writer *writer, uint32_t location, const uint8_t *chunk, size_t size)
{
    const struct ppw_process *clock;
    struct location_state *state;
    struct ppw_chunk_head head;

    if (!require(writer, PPW_STORE_LOCATIONS, location))
        return;
    state = &g_array_index(writer->locations, struct location_state, location);
    if (!require(writer, PPW_STORE_PROCESSES, state->process))
        return;
    clock = &g_array_index(writer->clocks, struct ppw_process, state->process);
    if (ppw_chunk_read_head(chunk, size, &head) != PPW_CHUNK_OK || head.size > size ||
        head.start_ticks < state->end_ticks ||
        !ppw_ticks_in_range(clock, head.start_ticks, head.end_ticks)) {
        refuse(writer, "a chunk of location %u is malformed or out of order", location);
        return;
    }
    state->end_ticks = head.end_ticks;

    struct ppw_chunk_row row = {
        .location = location,
        .start_ns = ppw_ticks_to_ns(clock, head.start_ticks),
        .end_ns = ppw_ticks_to_ns(clock, head.end_ticks),
        .events = head.events,
        .depth = head.depth,
        .bytes = chunk,
        .size = head.size,
    };

    append(writer, PPW_STORE_CHUNKS, &row);
    add_outline(writer, &row, head.stored_bytes[PPW_CHUNK_STACK], size - head.size);
}
