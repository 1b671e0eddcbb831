/* A lane: one thread's shadow stack, call tree and trace buffer.
 *
 * Hooks run amid the program's live vector registers and on whatever stack it has. So the recorder
 * is built for general registers only, and all that needs a library, a lock or much stack runs
 * "aside": on the lane's own stack, with those registers saved and signals blocked. */
#pragma once

#include "record/runtime/definitions.h"
#include "record/runtime/map.h"
#include "record/runtime/process.h"
#include "record/runtime/return_address.h"
#include "record/runtime/spool_file.h"
#include "record/runtime/unwind.h"

#define PPW_STACK_FLOOR UINTPTR_MAX /* a frame's `stack` that no event reaches past */
#define PPW_RECENT_SITES 256
#define PPW_KNOWN_ATTEMPTS 16
#define PPW_DEFERRED_BLOCKS 256
#define PPW_LOCK_TABLE_BITS 6
#define PPW_MAX_CHAIN (PPW_EVENT_MAX_ARGS - 2)

/* Set in the stack address with which a hook claims its lane. A hook calls no library, so only a
 * signal leads from it to another event, and that takes at least so many bytes of the stack. */
#define PPW_BY_HOOK 2
#ifdef __x86_64__
#define PPW_LEAST_SIGNAL_FRAME 1024
#else
#define PPW_LEAST_SIGNAL_FRAME 4096
#endif

/* Reasons to leave the fast path, which other threads and signal handlers may set. A hook only
 * glances at them: catching up takes them with a full barrier, before it reads what they announce.
 */
enum ppw_detour {
    PPW_DETOUR_DEFERRED = 1,
    PPW_DETOUR_THROTTLE = 2,
    PPW_DETOUR_UNLOAD = 4,
    PPW_DETOUR_CONTROL = 8,
    PPW_DETOUR_PAUSED = 16,
    PPW_DETOUR_VFORK = 32,
    PPW_DETOUR_TRACING = PPW_SPOOL_DETOUR_TRACING, /* another process may set this one */
};

/* One thread's view of one region. */
struct ppw_tally {
    int32_t countdown; /* calls until the next throttling review; stays 0 once throttled */
    uint32_t active;   /* open frames */
    uint64_t outer;    /* ticks since that review, less the time of entry while active */
    struct ppw_callee *callee;
    uint32_t batch;      /* where the countdown began */
    uint32_t stamp : 31; /* the last sample that counted it */
    uint32_t is_timed : 1;
};

/* An entry into a region. */
struct ppw_call {
    uintptr_t key;    /* an address in the function, or the label's key */
    uintptr_t caller; /* just past the instruction that called or jumped to it */
    uintptr_t stack, return_address;
    const struct ppw_label *label; /* NULL for a function */
    uint64_t carried_ticks;
    uint32_t flags; /* enum ppw_frame_flag */
    bool is_resumed;
};

/* What a hook saw, kept if a signal handler ran it amid another hook. */
struct ppw_hook_event {
    void (*handle)(struct ppw_lane *lane, const struct ppw_hook_event *event);
    uintptr_t key, stack, operand;
    uint32_t flags; /* for the frame that it opens */
    uint64_t ticks;
};

/* A probe's call that has no frame, since it may not be worth timing. */
struct ppw_attempt {
    uintptr_t stack, return_address; /* `stack` is 0 when there is none */
    uint32_t depth;
};

/* The call path that an attempt from one place had. */
struct ppw_known_attempt {
    const struct ppw_label *label;
    const uintptr_t *slot; /* NULL when there was none */
    uint64_t events;       /* the thread's, at that time */
    uint32_t node;
};

struct ppw_chain_link {
    uintptr_t function, caller;
    uintptr_t slot; /* where `caller` was found, or 0 */
};

/* The sample probe's clocks for one thread. */
struct ppw_sampler {
    int64_t idle_ns; /* at the last sample: wall time less CPU time, */
    long waits;      /* and how often it had given up the CPU of its own accord */
    int timer;       /* 1 + its id, or 0 */
    struct perf_event_mmap_page *event;
    size_t event_bytes;
    bool has_tried_event;
    int64_t user_ns, kernel_ns; /* as the kernel's ticks had counted them at the last signal */
};

/* The latest lock that a thread took, or condition that it signalled, of those that hash alike. */
struct ppw_held_lock {
    const void *lock;
    uint64_t ticks;
    uint32_t site;
    bool is_held;
};

/* The node that counts a lock call from one place on the stack, under one timed node. */
struct ppw_lock_site {
    const uintptr_t *slot;
    uint32_t node, under;
};

/* A thread's part in OpenMP teams. */
struct ppw_lane_teams {
    struct ppw_lane *root; /* that opened the outermost team that it is in; else its own */
    uint32_t workers;      /* in a root's teams at present */
    bool is_forking;
    bool starts_league_team; /* libomp is about to report the inner side of `omp teams` */
    struct ppw_team *league; /* that it has forked and not yet begun */
    uint64_t ids;            /* handed out to teams and tasks */
    uint64_t seat_id;        /* of the team that it last joined as a worker */
    struct ppw_team *spare;  /* a list of records for reuse */
};

/* The large private parts of a lane. Most pages are never touched. */
struct ppw_lane_scratch {
    _Alignas(64) char side_stack[64 << 10];
    char signal_stack[256 << 10];
    mcontext_t context; /* from which it last went aside */
    struct ppw_chain_link chain[PPW_MAX_CHAIN];
    struct ppw_held_lock held_locks[1 << PPW_LOCK_TABLE_BITS][2]; /* other threads read these */
    uint32_t holder; /* the thread's number, for those readers */
    struct ppw_lock_site lock_sites[1 << PPW_LOCK_TABLE_BITS];
    uint64_t reading[PPW_EVENT_MAX_ARGS]; /* the arguments of a counter's event */
    struct ppw_rule_cache rules;
    struct ppw_hook_event *deferred[PPW_DEFERRED_BLOCKS]; /* blocks, mapped as they are needed */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the hooks' fields start a cache line */
struct ppw_lane {
    struct ppw_spool_thread thread;

    _Alignas(64) volatile uintptr_t busy; /* the stack address of the hook at work, or 0 */
    volatile uint32_t detour;
    uint32_t last_frame; /* the deepest that a call may take; one more is kept for flushes */
    struct ppw_spool_frame *frames;
    struct ppw_spool_node *nodes;
    struct ppw_tally *tallies;
    uint32_t *index; /* node ids by key; 0 is empty */
    uint32_t index_mask;
    uint8_t *ops, *times; /* NULL when not tracing */
    uint64_t full_mask;   /* the bits of `fill` that call for a flush */
    /* These differ while the kernel holds samples, which must be placed before the stack moves. */
    const volatile uint64_t *samples_written;
    uint64_t samples_read;
    uintptr_t jump_site, jump_target; /* of the latest tail call */
    /* Hook sites that fire but have nothing to say: for good, or as of `throttled_seen`. */
    struct ppw_map silent;
    struct ppw_lane_scratch *scratch;
    struct ppw_meter *meter; /* NULL in a run without counters */

    struct ppw_lane *next, *next_vacant;
    uint64_t offset;
    int32_t tid;
    uintptr_t stack_begin, stack_end;
    bool is_aside, is_replaying;
    uint32_t exit_rounds;

    struct ppw_mapping node_space, frame_space, column_space;
    uint32_t tally_count, tally_capacity;
    struct ppw_map tally_ids;
    struct ppw_route_step *routes;
    uint32_t route_steps, route_capacity;
    uint32_t overflow_node; /* where new paths go once the tree is at its limit */
    bool is_tree_frozen;    /* the disk is full */

    struct ppw_call *parked; /* room for every frame */
    uint32_t parked_by_pause;
    bool is_paused;
    uint64_t pause_seen_ticks;
    uint32_t fiber_floor; /* 1 + the frame that switched to a fiber, or 0 */
    uintptr_t fiber_floor_stack;

    uint32_t deferred_count;
    const struct ppw_callee *throttled_seen;
    uint64_t paced_events, paced_ticks; /* when its rate of events was last taken */
    bool is_crowded;
    const struct ppw_module *unloaded_seen;
    uint32_t sample_stamp;
    uint64_t sampled_ns;    /* the weight of all its samples */
    uint64_t sighted_ticks; /* when it last unwound at the start of a wait */
    uint64_t suspect_ticks; /* the entry of a frame that one sample has found ended */

    struct ppw_attempt attempt;
    struct ppw_known_attempt known_attempts[PPW_KNOWN_ATTEMPTS]; /* by their return addresses */
    uint32_t recent[PPW_RECENT_SITES]; /* operations' nodes, by their return addresses */
    struct ppw_mapping counter_space;
    uint32_t *counter_index, counter_mask;
    bool are_counters_frozen, creates_helpers;

    uint64_t interval, interval_check_ticks; /* of periodic readings, and until when that holds */

    uint8_t *args; /* the trace's third column */
    struct ppw_lane_teams teams;
    struct ppw_lane *next_seat;
    uintptr_t start_return_address;
    struct ppw_map lineages;        /* between call paths and its nodes, both ways */
    struct ppw_map runtime_entries; /* how far up the stack OMPT callbacks find the program */
    struct ppw_map lock_callers;    /* 1 + enum ppw_code, by return address */
    uint64_t routed_lock_calls;

    struct ppw_trace_writer *writer;
    uint64_t gap_ticks;    /* when tracing was stopped, or 0 unless it is */
    uint64_t traced_ticks; /* when it last started again */
    struct ppw_sampler sampler;
};

_Static_assert(offsetof(struct ppw_lane, detour) == PPW_SPOOL_DETOUR_OFFSET, "as spool.h has it");

extern PPW_THREAD_LOCAL struct ppw_lane *ppw_current_lane __attribute__((visibility("hidden")));

static inline struct ppw_spool_frame *ppw_lane_top(const struct ppw_lane *lane)
{
    return &lane->frames[lane->thread.depth];
}

static inline struct ppw_tally *ppw_frame_tally(const struct ppw_lane *lane, uint32_t depth)
{
    return &lane->tallies[lane->nodes[lane->frames[depth].node].tally];
}

/* A guess at the node of the operation that was last called from `caller`. */
static inline uint32_t ppw_lane_recent(const struct ppw_lane *lane, uintptr_t caller)
{
    uint32_t id = lane->recent[ppw_return_place(caller, PPW_RECENT_SITES)];

    return PPW_LIKELY(id < lane->thread.nodes.count) ? id : 0;
}

static inline bool ppw_lane_owns_stack(const struct ppw_lane *lane, uintptr_t address)
{
    return address - lane->stack_begin < lane->stack_end - lane->stack_begin;
}

static inline bool ppw_lane_has_samples(const struct ppw_lane *lane)
{
    return *lane->samples_written != lane->samples_read;
}

/* The calling thread's lane if it has one that may be touched, whether or not it is busy. */
static inline struct ppw_lane *ppw_lane_peek(void)
{
    return PPW_LIKELY(*ppw_process.is_recording) ? ppw_current_lane : NULL;
}

/* Claims the thread's lane when nothing stands in the way; else NULL, and ppw_lane_open() is to
 * be asked. `stack` is the address of the caller's return address. */
static inline struct ppw_lane *ppw_lane_try(uintptr_t stack)
{
    struct ppw_lane *lane = ppw_lane_peek();

    if (PPW_UNLIKELY(!lane || lane->busy | PPW_LOAD(lane->detour) || ppw_lane_has_samples(lane)))
        return NULL;
    lane->busy = stack;
    PPW_ORDER();
    return lane;
}

static inline void ppw_lane_close(struct ppw_lane *lane)
{
    PPW_ORDER();
    lane->busy = 0;
}

/* Claims the thread's lane, making it if need be. NULL when there is nothing to record: no
 * recording, a pause, or a signal handler amid the recorder. */
struct ppw_lane *ppw_lane_open(uintptr_t stack);
/* The first half of that: it leaves the detours to the caller. */
bool ppw_lane_claim(struct ppw_lane *lane, uintptr_t stack);
/* Handles a hook's event now, or once the hook that it interrupted has finished. */
void ppw_lane_submit(struct ppw_hook_event *event);
/* Acts on the detours of a claimed lane. */
void ppw_lane_catch_up(struct ppw_lane *lane, uintptr_t stack);
/* Aside, as a thread or process ends: a hook that a handler interrupted will now never finish. */
void ppw_lane_abandon_hook(struct ppw_lane *lane);
/* Sends every lane on a detour. */
void ppw_lanes_alert(enum ppw_detour reason);

typedef void ppw_lane_work(struct ppw_lane *lane, void *argument);

/* Runs `work` aside. With no lane yet it stays on the caller's stack. */
void ppw_aside(struct ppw_lane *lane, ppw_lane_work *work, void *argument);
