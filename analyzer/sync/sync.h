/* Matches a trace's synchronisation across locations, whatever the programming model.
 *
 * A sweep decodes on all cores and visits in order of time, on the calling thread. Its memory
 * follows the number of locations and of messages in flight, not the length of the trace. */
#pragma once

#include "analyzer/sync/progress.h"
#include "format/store/events.h"

#include <gio/gio.h>

enum ppw_dependency_kind {
    PPW_DEPENDS_MESSAGE,    /* a receive on its send: late sender */
    PPW_DEPENDS_RECEIVER,   /* a send that blocked, on its receive: late receiver */
    PPW_DEPENDS_BARRIER,    /* of nodes or threads, on the last to arrive */
    PPW_DEPENDS_COLLECTIVE, /* all-to-all, scan or neighbours, on the last that it needs */
    PPW_DEPENDS_BROADCAST,  /* on the root */
    PPW_DEPENDS_REDUCE,     /* the root, on the last to arrive */
    PPW_DEPENDS_EPOCH,      /* an access to a window on its exposure, and that one's end on it */
    PPW_DEPENDS_TEAM,       /* a team's barrier, on the last thread or task */
    PPW_DEPENDS_FORK,       /* a thread, or a member of a team, on what started it */
    PPW_DEPENDS_JOIN,       /* on the end of a thread or process */
    PPW_DEPENDS_TASK,       /* a task on what made it; a wait for tasks on their ends */
    PPW_DEPENDS_LOCK,       /* on a release by another location */
    PPW_DEPENDS_CONDITION,  /* on the signal */
    PPW_DEPENDS_VALUE,      /* on the put or atomic that wrote it */
    PPW_DEPENDENCY_KINDS
};

/* `id` is the pattern in tables, such as "late_sender"; `edge` names the tie, such as "message". */
extern const struct ppw_dependency_name {
    const char *id, *edge;
} ppw_dependency_names[PPW_DEPENDENCY_KINDS];

/* The calls that start and end a parallel runtime. They are no communication of the program's. */
enum ppw_rim {
    PPW_RIM_NONE,
    PPW_RIM_START,
    PPW_RIM_END,
    PPW_RIMS
};

enum ppw_rim ppw_rim_of(const struct ppw_region *region);

struct ppw_sync_point {
    uint32_t location;
    uint32_t site; /* the innermost call, or PPW_NO_ID outside any */
    int64_t time_ns;
};

/* A share of a wait, and the work that it goes back to. Where the late location had itself been
 * waiting, that is the work of a third. */
struct ppw_blame {
    uint32_t location;
    uint32_t region; /* or PPW_NO_ID if the trace does not tell */
    int64_t ns;
};

/* The waiter could not go on before the cause. It need not have waited: every message, collective,
 * fork and join is one, but a lock, condition, value or receiver only if it came during the call.
 */
struct ppw_dependency {
    enum ppw_dependency_kind kind;
    struct ppw_sync_point waiter; /* when its call ended */
    struct ppw_sync_point cause;  /* when that sent, arrived, released or forked */
    int64_t start_ns;             /* of the waiter's call */
    /* From start_ns to the cause, or 0. Of a call's dependencies only the latest has a wait. */
    int64_t wait_ns;
    int64_t bytes; /* of a message */
    uint64_t tag;  /* of a message */
    bool skewed;   /* by the clocks the cause came after the call's end; it has no wait */
    /* With `blame`, and a wait: shares that add up to wait_ns, the largest first. Among thousands
     * of short waits they are drawn by lot, and only their sums are right. */
    const struct ppw_blame *blames;
    uint32_t blame_count;
};

/* A stretch inside a call of a parallel runtime, or a fork, begin or end outside one, which has no
 * length. A task that runs inside a call splits it. Between a location's calls lies its work. */
struct ppw_sync_call {
    uint32_t location, site; /* the site may be PPW_NO_ID */
    int64_t start_ns, end_ns;
    int64_t wait_ns; /* from its start; the rest is the runtime's own time */
};

/* One end of a message whose other end is not in the trace. */
struct ppw_unmatched {
    bool is_send;
    struct ppw_sync_point at;
    uint32_t peer; /* a node */
    int64_t bytes;
    uint64_t tag;
};

/* Each function may be NULL. What it gets is lent for the call. A call's dependencies come just
 * before the call itself, but for skewed ones. Unmatched ends come at any time. */
struct ppw_sync_visitor {
    void (*dependency)(void *data, const struct ppw_dependency *dependency);
    void (*call)(void *data, const struct ppw_sync_call *call);
    void (*unmatched)(void *data, const struct ppw_unmatched *end);
    void *data;
    bool blame; /* find the work behind each wait; not with an index */
};

/* Makes windows cheap. It never changes, so any number of threads may use one. */
typedef struct ppw_sync_index ppw_sync_index;

/* Start from PPW_SYNC_SCOPE(reader). A run without a trace has nothing to visit. */
struct ppw_sync_scope {
    ppw_reader *reader;
    /* The calls and messages that overlap this window are visited, whole. Without an index, a sweep
     * still has to read all that comes before it. */
    int64_t from_ns, to_ns;
    const ppw_sync_index *index; /* or NULL */
    GCancellable *cancellable;   /* or NULL */
    struct ppw_progress progress;
};

#define PPW_SYNC_SCOPE(run)                                             \
    {                                                                   \
        .reader = (run), .from_ns = PPW_TIME_MIN, .to_ns = PPW_TIME_MAX \
    }

/* What a sweep could not match. analyzer/views/traced.h turns it into notices. */
struct ppw_sync_report {
    int64_t events;
    int64_t unmatched_sends, unmatched_receives;
    int64_t unresolved, unresolved_ns; /* other calls whose cause is not in the trace */
    bool has_pauses;
    int64_t polled_ns; /* between an empty poll and the one that succeeded: waiting or work */
    int64_t skewed, worst_skew_ns;
    int64_t out_of_turn; /* receives, open for very long, that may have a neighbour's message */
    /* Nodes with a stretch missing from their trace. From then on their messages and
     * collectives cannot be counted off, and are left out. */
    uint32_t broken_nodes;
    int64_t first_break_ns;
    int64_t left_out, left_out_ns; /* the calls that this affects */
};

/* `report` may be NULL. Cancelling gives G_IO_ERROR_CANCELLED. */
bool ppw_sync_sweep(const struct ppw_sync_scope *scope, const struct ppw_sync_visitor *visitor,
                    struct ppw_sync_report *report, GError **error);

/* One sweep of the whole run, whatever the scope's window. */
ppw_sync_index *ppw_sync_index_new(const struct ppw_sync_scope *scope, GError **error);
void ppw_sync_index_free(ppw_sync_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_sync_index, ppw_sync_index_free)

/* The whole run, replayed. Both lengths count from the start of the run to its last event. */
struct ppw_ideal_run {
    int64_t actual_ns;
    /* If calls that communicate or synchronise took no time but their waits. A runtime's start and
     * end keep theirs. */
    int64_t ideal_ns;
};

bool ppw_sync_ideal_run(const struct ppw_sync_scope *scope, struct ppw_ideal_run *run,
                        struct ppw_sync_report *report, GError **error);
