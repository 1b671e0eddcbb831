/* Reads a .ppw file. Any number of threads may use one reader at once.
 *
 * Every id that a reader hands out is in range, or is PPW_NO_ID where records.h allows that.
 * Strings are the recorded bytes, so they need not be valid UTF-8. */
#pragma once

#include "format/store/error.h"
#include "format/store/records.h"

typedef struct ppw_reader ppw_reader;

/* What opening loads. An id is an index into its array. */
struct ppw_records {
    struct ppw_summary summary;
    const struct ppw_fact *facts;
    const struct ppw_run_notice *notices;
    const struct ppw_module *modules;
    const struct ppw_file *files;
    const struct ppw_region *regions;
    const struct ppw_site *sites;
    const struct ppw_path *paths;
    const struct ppw_process *processes; /* without sites and groups: event cursors apply them */
    const struct ppw_location *locations;
    const struct ppw_group *groups; /* groups[0] lists no nodes and stands for all */
    const struct ppw_counter *counters;
    const struct ppw_counter_sum *counter_sums; /* in order of location and counter */
    const struct ppw_path_count *total_counts;  /* over all locations */
    uint32_t counter_sum_count, total_count_count;
    bool has_intervals;
    const struct ppw_line_cost *line_costs;
    const struct ppw_line_count *line_counts;
    uint32_t line_count_count;
    /* Costs summed over all locations, in order of path. Their min_ns and max_ns are the extremes,
     * and one is estimated if any of its parts is. */
    const struct ppw_cost *total_costs;
    const struct ppw_lock_wait *lock_waits;
    uint32_t lock_wait_count;
    bool has_transfers;
    const struct ppw_heap *heaps;
    const struct ppw_heap_site *heap_sites;
    const struct ppw_file_use *file_uses;
    uint32_t heap_count, heap_site_count, file_use_count;
    const struct ppw_array *arrays;
    uint32_t array_count;
    struct ppw_stream_ids first_stream; /* each is its array's count if there are no streams */
    bool has_streams;                   /* whether or not these records count them */
    uint32_t fact_count, notice_count, module_count, file_count, region_count, site_count,
        path_count, process_count, location_count, group_count, counter_count, line_cost_count,
        total_cost_count;
};

/* Reads no events, so its time does not depend on the length of the trace. */
ppw_reader *ppw_reader_open(const char *path, GError **error);
/* The same for a stand-in: messages and ppw_reader_path() give `name`. */
ppw_reader *ppw_reader_open_as(const char *path, const char *name, GError **error);
/* Lends records that are in no file, to what needs only those. Nothing can be loaded from it. */
ppw_reader *ppw_reader_new_over(const struct ppw_records *records, const char *name);
void ppw_reader_close(ppw_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_reader, ppw_reader_close)

/* A read-only connection for any query, to be closed before the reader. It checks pages only. */
struct sqlite3 *ppw_reader_connect(const ppw_reader *reader, GError **error);

/* These lend their results until the reader is closed. */
const char *ppw_reader_path(const ppw_reader *reader);
/* For another process to read the same file, which may have no name. */
int ppw_reader_descriptor(const ppw_reader *reader);
/* The program as the recorder saw it: its counts leave out an agent's streams. */
const struct ppw_records *ppw_reader_records(const ppw_reader *reader);
/* The same arrays with the streams counted too. They always have a trace. */
const struct ppw_records *ppw_reader_records_with_streams(const ppw_reader *reader);
bool ppw_has_notice(const struct ppw_records *records, const char *id);
/* The first fact with this key, or NULL. */
const char *ppw_reader_fact(const ppw_reader *reader, const char *key);
/* The same as a number from 0 to PPW_MAX_TIME_NS; 0 if it is none. */
int64_t ppw_reader_number(const ppw_reader *reader, const char *key);

/* One location's costs: a new array of struct ppw_cost, in order of path. */
GArray *ppw_reader_load_costs(ppw_reader *reader, uint32_t location, GError **error);

/* A bit for each of struct ppw_cost's fields, by its place in the schema. */
enum ppw_cost_part {
    PPW_COST_SELF = 1 << 1,
    PPW_COST_TOTAL = 1 << 2,
    PPW_COST_OUTER = 1 << 3,
    PPW_COST_MAX = 1 << 5,
    PPW_COST_CALLS = 1 << 6,
    PPW_COST_ESTIMATED = 1 << 8,
    PPW_COST_ENDED_UNSEEN = 1 << 9,
};

/* The same with only `path` and those parts, which is quicker by as much. Their order and their
 * ancestors are not checked. */
GArray *ppw_reader_load_cost_parts(ppw_reader *reader, uint32_t location, unsigned parts,
                                   GError **error);

/* Those that one location started: a new array of struct ppw_transfer_sum. */
GArray *ppw_reader_load_transfers(ppw_reader *reader, uint32_t location, GError **error);

/* New arrays of struct ppw_path_count, and of struct ppw_interval_count in order of time. */
GArray *ppw_reader_load_counts(ppw_reader *reader, uint32_t location, GError **error);
GArray *ppw_reader_load_interval_counts(ppw_reader *reader, uint32_t location, GError **error);

/* The text of a file that has_snapshot. A NUL follows it, which its size does not count. */
GBytes *ppw_reader_load_snapshot(ppw_reader *reader, uint32_t file, GError **error);
