/* Takes the steps of all locations in order of time, for the parts of the engine. */
#pragma once

#include "analyzer/sync/feed.h"
#include "analyzer/sync/matcher.h"

/* Where a location stands, in terms that a new decoder can find again. */
struct ppw_bookmark {
    int64_t start_ns; /* of its step in hand, or PPW_TIME_MAX after its last */
    int64_t order;    /* when that is due: twice the time, and 1 more for a step's end */
    uint32_t skipped; /* steps with the same start that it has finished */
    bool has_started;
};

typedef struct ppw_sweep ppw_sweep;

/* Called between two moments, once in about `pause_steps`. All before `time_ns` is done. */
typedef void ppw_sweep_pause(void *data, const struct ppw_sweep *sweep, int64_t time_ns);

/* The caller sets `scope`, the pause, and the matcher's visitor, hooks and replays. */
struct ppw_sweep {
    struct ppw_decoding decoding;
    const struct ppw_sync_scope *scope;
    struct ppw_matcher matcher;
    ppw_sweep_pause *pause;
    void *pause_data;
    int64_t pause_steps;

    ppw_feed *feed;
    struct ppw_runner *runners;
    struct ppw_due *tree; /* a tournament: each place holds the earlier of the two below it */
    size_t leaves;
    uint32_t *by_start;
    uint32_t started, opened;  /* how many locations the feed knows of, and have had a block */
    PPW_LIST(uint32_t) parked; /* at a step's end, for a cause that may come at the same time */
    int64_t parked_order;
    int64_t steps, next_pause;
    int64_t begin_ns, end_ns; /* for progress */
    int64_t stop_ns;
    bool hurries; /* a step that waits for nothing ends at once, since nobody would see */
    /* The visitor's, while an index stands in for the matcher. */
    void (*unmatched)(void *data, const struct ppw_unmatched *end);
    double expected_events;
};

/* Uses the scope's index, if it has one. Afterwards the matcher's state can be read. */
bool ppw_sweep_run(struct ppw_sweep *sweep, struct ppw_sync_report *report, GError **error);
void ppw_sweep_clear(struct ppw_sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_sweep, ppw_sweep_clear)

struct ppw_bookmark ppw_sweep_bookmark(const struct ppw_sweep *sweep, uint32_t location);

/* ideal.c, for a finished sweep */
/* The location that works last, or PPW_NO_ID. */
uint32_t ppw_sweep_last_worker(const struct ppw_sweep *sweep);
/* When the last location ends in a replay, or with PPW_NO_ID in fact. */
int64_t ppw_sweep_end_ns(const struct ppw_sweep *sweep, uint32_t replay);

/* index.c */
/* Sets the state, `begin_ns` and `stop_ns` for the scope's window. Returns the bookmarks, or NULL
 * for the start of the run. */
const struct ppw_bookmark *ppw_index_resume(struct ppw_sweep *sweep);
/* Visits what began in the window and ends after `stop_ns`, and fills in the report. */
void ppw_index_conclude(struct ppw_sweep *sweep);

static inline struct ppw_sync_scope ppw_scope_of_whole_run(const struct ppw_sync_scope *scope)
{
    struct ppw_sync_scope whole = PPW_SYNC_SCOPE(scope->reader);

    whole.cancellable = scope->cancellable;
    whole.progress = scope->progress;
    return whole;
}
