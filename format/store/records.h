/* What a .ppw file holds, as the writer takes it and the reader lends it.
 * Ids count from 0 in the order of writing. Times are nanoseconds from the start of the run. */
#pragma once

#include "format/wire/event.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PPW_NO_ID UINT32_MAX
#define PPW_UNKNOWN (-1)
#define PPW_MAX_SNAPSHOT_BYTES (64u << 20)
#define PPW_MAX_TIME_NS (INT64_C(1) << 61) /* either side of 0, so that differences fit */
#define PPW_MAX_DEPTH (1u << 24)

/* One line of `ppwprof info`. A key may repeat, as `ident` does. */
struct ppw_fact {
    const char *key, *value;
};

/* Lost, estimated or corrected data, which every view of the run must show. */
struct ppw_run_notice {
    const char *id, *text;
};

/* A slice says where in its run it begins, which nodes it has, and how many ranks the run had. */
#define PPW_FACT_SLICE_FROM "slice_from_ns"
#define PPW_FACT_SLICE_NODES "slice_nodes"
#define PPW_FACT_WORLD_SIZE "world_size"
#define PPW_NOTICE_SLICE_OF_TIME "slice_of_time"
#define PPW_NOTICE_SLICE_OF_NODES "slice_of_nodes"
#define PPW_NOTICE_SLICE_OF_THREADS "slice_of_threads"

struct ppw_summary {
    int64_t wall_ns;
    int64_t events; /* that the recorder handled, kept in a trace or not */
    uint32_t nodes; /* the run's size in scaling views */
    bool has_trace;
    bool complete; /* every process reached its end and nothing was lost */
};

struct ppw_file {
    const char *path;
    bool has_snapshot;
    uint32_t snapshot; /* files with equal texts share it; PPW_NO_ID without one */
};

/* A source text as it is stored. */
struct ppw_packed_snapshot {
    const char *sha256; /* of the text, in lower-case hexadecimal */
    uint32_t size, zlib_size;
    const uint8_t *zlib;
};

struct ppw_module {
    const char *path;
    const char *build_id; /* hexadecimal, or NULL */
};

/* How a frame of a region shows in the call tree, if it was not timed and only a sample saw it. */
enum ppw_visibility {
    PPW_VISIBLE,
    PPW_BELOW_MAIN, /* the C library's: not where it only starts the program or a thread */
    PPW_INVISIBLE,  /* the recorder's own, or excluded */
};

/* `has_caller` says that a frame shows above it, other than the thread's root. */
static inline bool ppw_sampled_frame_shows(enum ppw_visibility visibility, bool has_caller,
                                           bool is_hit)
{
    return visibility == PPW_VISIBLE || (visibility == PPW_BELOW_MAIN && (has_caller || is_hit));
}

struct ppw_region {
    const char *name; /* demangled; functions of one name in different files stay apart */
    enum ppw_region_class class;
    enum ppw_region_kind kind;
    uint32_t file, line; /* the definition; PPW_NO_ID and 0 when unknown */
    uint32_t module;     /* or PPW_NO_ID */
    uint64_t address;    /* in the module's own addresses, for naming it later */
    bool throttled;      /* some calls went untimed, so its count is a lower bound */
    enum ppw_visibility visibility;
};

/* A region as called from one line. */
struct ppw_site {
    uint32_t region;
    uint32_t file, line; /* the call; PPW_NO_ID and 0 when unknown */
};

/* A node of the call tree that all locations share. A parent precedes its children. A root has
 * no parent and its region is of kind PPW_REGION_THREAD. Recursion is folded: a call to a
 * function that is already on the path is a leaf, and what it calls hangs under the first. */
struct ppw_path {
    uint32_t parent, site;
};

/* What one location spent at one path. Over a location, self_ns adds up to end_ns - start_ns.
 * A location that has a cost for a path has one for each of the path's ancestors. */
struct ppw_cost {
    uint32_t path;
    int64_t self_ns;
    int64_t total_ns; /* self_ns and that of all paths below */
    /* Inclusive time while no other activation of the region was open. Its sum over a region's
     * paths is the region's total time, with recursion counted once. */
    int64_t outer_ns;
    int64_t min_ns, max_ns; /* of one timed call, or PPW_UNKNOWN */
    int64_t calls;          /* timed ones: 0 for a path that only samples saw */
    int64_t samples;        /* that hit the region itself */
    bool estimated;         /* samples, not the clock alone, gave self_ns */
    /* Some call ended unseen, as by a tail call into code without hooks, and was timed until the
     * next event. Samples mend the sums on average, but min_ns and max_ns may be too high. */
    bool ended_unseen;
    bool untimed_calls; /* some, such as empty polls, were only counted, and are in no trace */
    bool unread;        /* some timed calls were too brief to read counters for */
};

/* A run that has nothing but samples has this fact. It names the counter that holds their weights,
 * or is "time". Time between the samples stays with the root, and belongs to no profile. */
#define PPW_FACT_SAMPLED "samples_measure"

struct ppw_line_cost {
    uint32_t region, file, line;
    int64_t samples, time_ns;
};

/* The transfers that one location started at one path, with one peer and in one size range. */
struct ppw_transfer_sum {
    uint32_t initiator, peer; /* world ranks, PEs or UPC threads */
    uint32_t path;
    enum ppw_transfer kind; /* a send, put, get or atomic */
    uint32_t size_range;    /* as ppw_size_range() gives it */
    int64_t operations, bytes;
};

/* Waits at one path for locks that one location had taken at one site. Keys may repeat. */
struct ppw_lock_wait {
    uint32_t location, path;
    uint32_t holder, holder_site; /* a location and a site; each PPW_NO_ID when unknown */
    int64_t waits, wait_ns, max_ns;
};

enum ppw_heap_end {
    PPW_HEAP_END_EXIT,     /* its live blocks are leaks */
    PPW_HEAP_END_KILLED,   /* they might yet have been freed */
    PPW_HEAP_END_REPLACED, /* by exec */
    PPW_HEAP_END_UNSEEN,   /* the executable has its own malloc */
    PPW_HEAP_END_COUNT
};

struct ppw_heap {
    uint32_t process;
    enum ppw_heap_end ending;
    int64_t peak_bytes;
};

/* One call instruction that allocated from one heap. A line may have several. */
struct ppw_heap_site {
    uint32_t heap;
    const char *function, *allocator; /* that made the call, and that it called */
    uint32_t file, line;              /* PPW_NO_ID and 0 when unknown */
    int64_t allocations, bytes;
    int64_t peak_bytes, bytes_at_peak; /* its own peak, and what it held at the heap's */
    int64_t live_blocks, live_bytes;   /* at the end, less what libraries keep for themselves */
};

/* A run that recorded file I/O has this fact, whether or not it did any. */
#define PPW_FACT_FILE_IO "file_io"

/* One location's calls of one kind on one file. Keys may repeat. */
struct ppw_file_use {
    uint32_t location, site; /* the site may be PPW_NO_ID */
    const char *name;
    enum ppw_file_access access;
    int64_t operations, bytes, time_ns;
};

/* From `from_ns` after a process's origin on, its times are `by_ns` later than its clock says. In a
 * list, neither decreases. */
struct ppw_clock_shift {
    int64_t from_ns, by_ns;
};

struct ppw_process {
    const char *host, *command;
    int64_t pid;
    uint32_t parent; /* or PPW_NO_ID */
    int32_t rank;    /* or PPW_UNKNOWN */
    int64_t start_ns, end_ns;
    bool complete;
    /* A chunk's time is origin_ns + llround((ticks - origin_ticks) * ns_per_tick), plus the
     * last shift that has begun by then. Like the sites, shifts are loaded only for a replay. */
    uint64_t origin_ticks;
    int64_t origin_ns;
    double ns_per_tick;
    const struct ppw_clock_shift *shifts;
    uint32_t shift_count;
    /* The run's site for each site number in this process's chunks, or PPW_NO_ID for a number
     * that they never use. With a count of 0, the chunks hold the run's own ids. */
    const uint32_t *sites;
    uint32_t site_count;
    /* Likewise for the groups that its events name. */
    const uint32_t *groups;
    uint32_t group_count;
    /* And for the counters. */
    const uint32_t *counters;
    uint32_t counter_count;
};

/* A run whose threads are better known by name than by number has this fact. */
#define PPW_FACT_NAMED_THREADS "named_threads"

struct ppw_location {
    uint32_t process;
    uint32_t thread; /* its number in the process; 0 is the main thread */
    uint32_t node;   /* its rank or process; in a one-process run, its thread */
    const char *name;
    int64_t start_ns, end_ns;
    int64_t cpu_ns; /* or PPW_UNKNOWN */
    int64_t events;
    bool working;       /* it counts towards the run's size */
    uint32_t last_path; /* where it stood when its record ends */
};

/* An agent reads counters and events from outside the program. Its *streams*, of a thread, process,
 * CPU or host, are the last locations of a run, and have the last processes and counters. They have
 * no costs, a `name` to show, and PPW_NO_ID for a `node` and `thread` unless they are a thread's.
 * The fact lists the first id of each, with commas. */
#define PPW_FACT_STREAMS "first_stream_ids"

struct ppw_stream_ids {
    uint32_t location, process, counter;
};

/* The nodes of a communicator or team. Group 0 is implied and holds all nodes. */
struct ppw_group {
    const char *name;
    const uint32_t *nodes;
    uint32_t node_count;
};

#define PPW_MAX_ARRAY_NODES (1u << 24)

/* Equal allocations in a global address space, from one site. Their blocks are dealt to the nodes
 * in turn. */
struct ppw_array {
    const char *name, *type; /* or NULL */
    enum ppw_array_kind kind;
    uint32_t site;
    int64_t element_bytes; /* or PPW_UNKNOWN */
    int64_t blocks, block_bytes;
    uint32_t first_node, nodes; /* there is at least one */
    int64_t allocations;        /* one that the nodes make together counts once */
};

#define PPW_THOUSANDTHS "thousandths" /* the unit of an imported counter that has fractions */

struct ppw_counter {
    const char *name, *unit;      /* a unit of "ns" shows as a time */
    const char *backend, *domain; /* or NULL */
    const char *problem;          /* why it did not count, here or there; or NULL */
    const char *alias;            /* the number that a log gave it, as "pmc3" or "virt0"; or NULL */
    enum ppw_counter_scope scope;
    uint32_t turn; /* its set: 0 counted all the time, and those from 1 up took turns */
    bool is_level; /* where other counters add up, it keeps its highest value */
};

/* A counter at one location. Where there is none it was unavailable, unless the program supplies
 * it. */
struct ppw_counter_sum {
    uint32_t location, counter;
    int64_t value;                  /* scaled, if it was multiplexed */
    int64_t enabled_ns, running_ns; /* both 0 if it was not */
    bool estimated;
    bool cut_short; /* what came after its last reading is missing */
};

/* What samples say that a source line counted, over all locations. */
struct ppw_line_count {
    uint32_t region, file, line, counter;
    int64_t value;
};

/* Like struct ppw_cost. A path that has none counted nothing, or saw no level. */
struct ppw_path_count {
    uint32_t path, counter;
    int64_t self; /* PPW_UNKNOWN for a level that was seen only below it */
    int64_t total, outermost;
    bool self_estimated, total_estimated; /* by samples */
};

/* The length of the intervals in nanoseconds, in a run that read its counters periodically. */
#define PPW_FACT_INTERVAL "counter_interval_ns"

/* A run whose intervals are the rows of another tool's log has this fact. They hold what the log
 * says, unscaled; a counter without one is unknown there. If the times are not "measured" they are
 * "estimated", and an interval that ends as it starts has an unknown length. */
#define PPW_FACT_LOGGED_TIMES "logged_times"

/* The unit of a log's metric, which has intervals, no sums, and a problem that says so. */
#define PPW_UNIT_METRIC "metric"

static inline bool ppw_is_logged_metric(const struct ppw_counter *counter)
{
    return counter->problem && strcmp(counter->unit, PPW_UNIT_METRIC) == 0;
}

/* Such a value is twice its thousandths, plus 1 if it is negative. */
static inline double ppw_metric_unit_value(int64_t stored)
{
    return (double)(stored >> 1) / (stored & 1 ? -1000 : 1000);
}

struct ppw_interval_count {
    uint32_t counter;
    int64_t start_ns, end_ns;
    int64_t value;
};
