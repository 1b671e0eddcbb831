/* A spool: the one file that a recorded process writes.
 *
 * The process keeps its live state in shared mappings of the file, so whatever ends it, the file
 * is current. Everything hangs from the head at offset 0, and a part is linked in only once it is
 * whole. Numbers are in the machine's byte order; only the release that wrote a spool reads it. */
#pragma once

#include "format/wire/awaited.h"
#include "format/wire/chunk.h"
#include "format/wire/ticks.h"

#include <string.h>

#define PPW_SPOOL_MAGIC UINT64_C(0x314c4f4f50535750) /* "PWSPOOL1" */
/* The recorder's costs are in parts of a tick, since an AArch64 counter may tick less often than
 * events come. */
#define PPW_SPOOL_COST_PER_TICK 256
#define PPW_SPOOL_NONE UINT32_MAX

struct ppw_spool_array {
    uint64_t offset;
    uint64_t count;
};

enum ppw_spool_table {
    PPW_SPOOL_STRINGS, /* bytes; a string is named by its offset */
    PPW_SPOOL_MODULES,
    PPW_SPOOL_REGIONS,
    PPW_SPOOL_SITES,
    PPW_SPOOL_JOINS,
    PPW_SPOOL_GROUPS, /* events name a group by 1 + its place here */
    PPW_SPOOL_SPANS,
    PPW_SPOOL_HEAP_SITES,
    PPW_SPOOL_METERS,
    PPW_SPOOL_TABLES
};

struct ppw_spool_module {
    uint32_t path, build_id;
    uint32_t is_instrumented, is_recorder;
};

/* By the library's path. Its frames stand between a construct and its body, and are not shown. */
static inline bool ppw_is_openmp_runtime(const char *path)
{
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;

    return !strncmp(file, "libgomp", 7) || !strncmp(file, "libiomp", 7) ||
           !strncmp(file, "libomp.", 7) || !strncmp(file, "libomp-", 7);
}

struct ppw_spool_address {
    uint64_t address; /* in the module's own addresses; absolute when there is no module */
    uint32_t module;
    uint32_t unused;
};

struct ppw_spool_region {
    struct ppw_spool_address code;
    uint32_t name; /* PPW_SPOOL_NONE for a function; a label may have code too */
    uint8_t kind, class;
    uint8_t is_throttled, is_excluded;
};

struct ppw_spool_site {
    struct ppw_spool_address caller; /* inside the calling instruction; address 0 if unknown */
    uint32_t region;
    uint32_t file; /* 1 + a string, if a runtime named the place: the address is then a line */
};

struct ppw_spool_join {
    uint64_t ticks;
    uint32_t subject, id;
};

struct ppw_spool_group {
    uint64_t identity;
    uint32_t first_span, spans;
    uint32_t name, unused;
};

/* Members of a group that are evenly spaced. The step wraps round to go down. */
struct ppw_spool_span {
    uint32_t first, count, step;
};

/* What becomes a counter of the run. */
struct ppw_spool_meter {
    uint32_t name, unit, backend, domain, problem; /* strings, or PPW_SPOOL_NONE */
    uint32_t scope, turn, is_level;
};

enum ppw_heap_state {
    PPW_HEAP_UNRECORDED,
    PPW_HEAP_RUNNING,
    PPW_HEAP_EXITED,
    PPW_HEAP_OWN_ALLOCATOR, /* the executable defines malloc */
};

struct ppw_spool_heap {
    int64_t live_bytes, peak_bytes;
    uint64_t lost_blocks;
    uint32_t state, unused;
};

struct ppw_spool_heap_site {
    struct ppw_spool_address caller;
    struct ppw_spool_address entry; /* the library function that it called, unless the allocator */
    uint32_t allocator, unused;     /* a string */
    int64_t allocations, bytes, peak_bytes;
    int64_t live_blocks, live_bytes;
    int64_t kept_blocks, kept_bytes;  /* those of the live ones that libraries keep */
    int64_t bytes_at_peak, peak_seen; /* as of its latest change */
};

/* A site that has not changed since the process's peak still holds what it held then. */
static inline int64_t ppw_heap_site_at_peak(const struct ppw_spool_heap_site *site,
                                            const struct ppw_spool_heap *heap)
{
    return site->peak_seen == heap->peak_bytes ? site->bytes_at_peak : site->live_bytes;
}

enum ppw_files_state {
    PPW_FILES_UNRECORDED,
    PPW_FILES_RECORDED,
    PPW_FILES_WITHOUT_STDIO,
};

static inline size_t ppw_spool_record_bytes(enum ppw_spool_table table)
{
    static const size_t record_bytes[PPW_SPOOL_TABLES] = {
        [PPW_SPOOL_STRINGS] = 1,
        [PPW_SPOOL_MODULES] = sizeof(struct ppw_spool_module),
        [PPW_SPOOL_REGIONS] = sizeof(struct ppw_spool_region),
        [PPW_SPOOL_SITES] = sizeof(struct ppw_spool_site),
        [PPW_SPOOL_JOINS] = sizeof(struct ppw_spool_join),
        [PPW_SPOOL_GROUPS] = sizeof(struct ppw_spool_group),
        [PPW_SPOOL_SPANS] = sizeof(struct ppw_spool_span),
        [PPW_SPOOL_HEAP_SITES] = sizeof(struct ppw_spool_heap_site),
        [PPW_SPOOL_METERS] = sizeof(struct ppw_spool_meter),
    };

    return record_bytes[table];
}

/* What went short, each a count. */
enum ppw_spool_trouble {
    PPW_TROUBLE_DISK_TRACE,   /* threads whose trace ended for want of space */
    PPW_TROUBLE_DISK_PROFILE, /* threads whose tree could not start, grow or be saved */
    PPW_TROUBLE_BUDGET,       /* threads whose trace ended at the size limit */
    PPW_TROUBLE_RING,         /* chunks dropped as too old */
    PPW_TROUBLE_REENTRY,      /* events of signal handlers */
    PPW_TROUBLE_NEWER_SHMEM,  /* processes whose OpenSHMEM has functions that are not recorded */
    PPW_TROUBLE_ABSENT_SHMEM, /* calls of functions that it lacks */
    PPW_TROUBLE_TREE_LIMIT,   /* threads with too many call paths */
    PPW_TROUBLE_STACK_SWITCH, /* switches of stack that no probe announced */
    PPW_TROUBLE_READ_ONLY,    /* hook sites that could not be switched off */
    PPW_TROUBLE_NO_SLEDS,     /* modules whose hooks could not be switched on */
    PPW_TROUBLE_NO_SAMPLES,   /* threads with no sampling clock, or none after some point */
    PPW_TROUBLE_UNKNOWN_MPI,  /* processes that started an MPI that has no shim */
    PPW_TROUBLE_MPI_MEMORY,   /* communicators and requests that could not be followed */
    PPW_TROUBLE_OTHER_JOB,    /* communicators that reach beyond MPI_COMM_WORLD */
    PPW_TROUBLE_PHASE,        /* ends of phases that were not open */
    PPW_TROUBLE_SELECTION,    /* modules that the selective file could not be applied to */
    PPW_TROUBLE_NO_METERS,    /* processes that found no plan of counters */
    PPW_TROUBLE_SUPPLIED,     /* values of the program's own counters that were refused */
    PPW_TROUBLE_UNTRACED,     /* stretches of threads for which tracing was stopped */
    PPW_TROUBLES
};

/* The ways in which OpenMP was recorded. */
enum ppw_spool_openmp {
    PPW_OPENMP_BY_OMPT = 1,
    PPW_OPENMP_BY_LIBGOMP = 2,
};

struct ppw_spool_head {
    uint64_t magic; /* written last */
    int32_t pid, parent_pid, rank;
    uint32_t openmp;     /* enum ppw_spool_openmp */
    uint32_t world_size; /* 0 unless a launcher or a runtime has said */
    uint8_t ticks_are_ns, has_trace, is_fork, samples_by_timer;
    uint32_t host, command, executable; /* strings */
    uint32_t invoked;                   /* the path that exec was given */
    uint32_t sample_period_ns;          /* 0 when not sampling */
    uint32_t event_cost;                /* see PPW_SPOOL_COST_PER_TICK */
    uint32_t is_instrumented;           /* a module of it was built with ppwcc */
    struct ppw_clock_mark start, latest;
    int64_t start_realtime_ns;
    uint64_t end_ticks;  /* 0 until the process exits of its own accord */
    uint64_t exec_ticks; /* when it called exec, unless that failed */
    uint64_t troubles[PPW_TROUBLES];
    struct ppw_spool_heap heap;
    uint32_t files;           /* enum ppw_files_state */
    uint16_t has_moved_bytes; /* to or from a file */
    uint16_t has_met_ranks;   /* in a runtime such as MPI, so all of the job's have started */
    uint64_t ended_in;        /* 1 + the region of the operation that it exited from inside, or 0 */
    uint64_t interval_ns;     /* of periodic readings, or 0 */
    uint64_t tracing;         /* whether it is on, and above that bit the ticks since when */
    uint32_t triggers;        /* 1 + a string, as triggers.h has it, or 0 */
    uint16_t triggers_found, triggers_fired; /* a bit each */
    struct ppw_spool_array tables[PPW_SPOOL_TABLES];
    uint64_t lanes;   /* a list of threads that are mapped, some perhaps vacant */
    uint64_t retired; /* a list of threads that have ended */
};

enum ppw_node_kind {
    PPW_NODE_TIMED,
    PPW_NODE_UNTIMED, /* a frame that unwinding found */
    /* Samples that landed in `parent` while the clock ran for the timed node `charged`. It has
     * their number in `calls` and their nanoseconds in `self`. */
    PPW_NODE_HITS,
    PPW_NODE_LINE,      /* samples at the caller address of `site`, counted likewise */
    PPW_NODE_INHERITED, /* a call of the thread that opened a team, above a worker's part in it */
    PPW_NODE_PLACE,     /* a call that only wanted to know its parent */
};

/* A node of a thread's call tree. Node 0 is the root, and parents precede children. */
struct ppw_spool_node {
    /* What the recorder looks it up by. */
    uint64_t key, caller;
    uint32_t key_scope, route;
    uint32_t charged;

    uint32_t tally; /* nodes of one function share it */
    uint32_t scope; /* where callees hang: itself, or the ancestor that it recurses into */
    uint32_t op;    /* the trace's encoding of an entry: up to three bytes, and a length on top */
    int64_t self;   /* ticks */
    int64_t outer;  /* ticks as the outermost activation; nanoseconds for an untimed node */
    uint64_t calls, min, max;
    uint32_t parent, site;
    uint32_t kind;
    uint16_t has_ended_unseen; /* so the clock ran on for it until the next event */
    uint16_t has_untimed_calls;
};

enum ppw_frame_flag {
    PPW_FRAME_JUMPED = 1,  /* it ended in a tail call, and stays open for the callee */
    PPW_FRAME_PHASE = 2,   /* it outlives the function that began it */
    PPW_FRAME_INEXACT = 4, /* `stack` is only somewhere in its part of the stack */
    PPW_FRAME_SITE = 8,    /* from this bit up: the low bits of a portable hook's address */
};

struct ppw_spool_frame {
    uint64_t stack; /* where its return address lies */
    uint64_t return_address;
    uint64_t enter_ticks;
    uint64_t carried_ticks; /* of the same call, before it was suspended */
    uint32_t node;
    uint32_t flags;
};

/* A comment gives the kind's key and subkey, then its amounts. */
enum ppw_counter_kind {
    PPW_COUNTER_TRANSFER,     /* peer, enum ppw_transfer << 8 | size range: operations, bytes */
    PPW_COUNTER_LOCK_WAIT,    /* holder or 0: waits, ticks; the longest */
    PPW_COUNTER_FILE,         /* a string, site << 8 | enum ppw_file_access: calls, bytes, ticks */
    PPW_COUNTER_ARRAY,        /* bytes of a block, PPW_SPOOL_ARRAY(): allocations */
    PPW_COUNTER_STATIC_ARRAY, /* name << 32 | type, bytes of an element: 1, blocks, bytes of one */
    PPW_COUNTER_METER,        /* a meter: its rise or highest level, its rise as outermost */
    PPW_COUNTER_METER_HITS,   /* a meter, the node where samples landed: their weight */
    PPW_COUNTER_METER_INTERVAL, /* a meter, an interval's number: its rise or highest level */
    PPW_COUNTER_METER_STATE,    /* a meter: ns enabled, ns running, errno; whether it has a gap */
    PPW_COUNTER_METER_UNREAD,   /* a tally whose calls are no longer read */
    PPW_COUNTER_METER_LAST,     /* a meter: the thread's whole count as the process ended */
    PPW_COUNTER_METER_LINE,     /* a meter, the node of a line where samples landed: their weight */
    PPW_COUNTER_METER_NAME, /* the recorder's own: a name's hash, is a level: total; 1 + meter */
};

#define PPW_SPOOL_ARRAY_KIND_BITS 4
#define PPW_SPOOL_ARRAY(kind, blocks) ((uint64_t)(blocks) << PPW_SPOOL_ARRAY_KIND_BITS | (kind))

#define PPW_SPOOL_HOLDER(thread, site) (((uint64_t)(thread) + 1) << 32 | (site))

struct ppw_amounts {
    int64_t sums[3];
    int64_t most;
};

static inline void ppw_amounts_add(struct ppw_amounts *total, const struct ppw_amounts *more)
{
    total->sums[0] += more->sums[0];
    total->sums[1] += more->sums[1];
    total->sums[2] += more->sums[2];
    total->most = more->most > total->most ? more->most : total->most;
}

struct ppw_spool_counter {
    uint32_t kind, node;
    uint64_t key, subkey;
    struct ppw_amounts amounts;
};

/* Precedes a chunk's bytes, and those of its outline if it has one. */
struct ppw_spool_chunk {
    uint64_t previous;
    uint32_t sequence, size;
};

#define PPW_SPOOL_AWAITED 4

struct ppw_spool_awaited {
    uint32_t kind; /* enum ppw_await */
    uint32_t peer, tag;
    uint32_t communicator; /* 1 + the string of its name, or 0 */
};

/* What one call waits for. It is never cleared: it holds while a frame of `node` is open and that
 * node still has so many calls. */
struct ppw_spool_waiting {
    uint64_t calls;
    uint32_t node;
    uint32_t count;     /* 0 while the rest is being written; `first` has the first few */
    uint32_t needs_all; /* so some may have come about since the call began */
    struct ppw_spool_awaited first[PPW_SPOOL_AWAITED];
};

#define PPW_SPOOL_SEATED UINT64_MAX

struct ppw_spool_thread {
    uint64_t last_ticks; /* of its latest event */
    uint64_t events;
    uint64_t fill;  /* bytes in the ops column, and above bit 32 in the times column */
    uint32_t depth; /* index of the innermost frame; frame 0 is the root's */
    uint32_t is_occupied;
    struct ppw_spool_array nodes;
    uint64_t frames;

    uint64_t next;
    uint32_t number;
    uint32_t is_instrumented; /* it entered a hooked function, or began in the program's own code */
    uint32_t is_helper;       /* a runtime started it for itself */
    uint32_t node;            /* 1 + the node that it says it is, or 0 */
    struct ppw_spool_array counters;
    struct ppw_spool_array last_counts; /* more of them, from the thread that ended the process */
    char name[16];
    uint64_t created_ticks, start_ticks;
    uint64_t end_ticks; /* 0 if it lived as long as the process */
    int64_t cpu_ns;
    uint64_t recorder_cost; /* beyond that of each event */

    /* While threads or processes that it started were not yet joined: its time outside creating
     * and joining them. These tell a worker from a thread that only waits for workers. */
    uint32_t children_started, children_open;
    uint64_t beside_ticks, beside_since_ticks; /* the second is 0 outside such a stretch */
    int64_t beside_cpu_ns, beside_since_cpu_ns;

    /* Where unwinding last found it, which holds while `events` is still `sighted_events`. */
    uint64_t sighted_events;
    uint32_t sighted_node, is_sighted_waiting;

    /* Chunks first_sequence to live_sequence - 1 are sealed; the columns hold the next. */
    uint64_t last_chunk;
    uint32_t first_sequence, live_sequence;
    uint64_t columns[PPW_CHUNK_COLUMNS]; /* offsets; 0 when it is not tracing */
    uint32_t args_bytes, stack_bytes, start_depth;
    uint32_t loss; /* 1 + enum ppw_loss, once the trace has ended early */
    uint64_t chunk_start_ticks;

    /* A worker of OpenMP teams: PPW_SPOOL_SEATED while its team runs, then when that ended, and 0
     * once its frames have been closed as of that time and the idle node's opened. */
    uint64_t released_ticks;
    uint32_t idle_node, idle_site; /* the first is 0 for any other thread */
    uint32_t team_size;            /* the most threads in its teams at once, nested ones included */
    uint32_t has_worked;           /* as a worker in another thread's team */

    struct ppw_spool_waiting waiting;

    int32_t tid;
    uint64_t seen_ticks; /* for a reader: when it copied a thread that still runs */
};

/* Where a mapped thread's lane has the 32 bits that send it on a detour, and the one that has it
 * look at the head's `tracing`. */
#define PPW_SPOOL_DETOUR_OFFSET 456
#define PPW_SPOOL_DETOUR_TRACING 64

/* The events in an ops column: each ends in a byte under 0x80. */
static inline uint32_t ppw_spool_count_ops(const uint8_t *ops, uint32_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint32_t events = size, at = 0;

    for (; at + 8 <= size; at += 8)
        events -= (uint32_t)(((*(const word *)(ops + at) >> 7) & ones) * ones >> 56);
    for (; at < size; at++)
        events -= ops[at] >> 7;
    return events;
}
