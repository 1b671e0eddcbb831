/* Turns one location's chunks, given in order, into events. It keeps the call stack between them.
 */
#pragma once

#include "format/store/events.h"
#include "format/store/schema.h"

typedef struct ppw_replay ppw_replay;

/* `process` comes with its `sites`, already checked against the run's `site_count`. All of
 * a run's `locations` may be replayed at once, so the batches are smaller if they are many. */
ppw_replay *ppw_replay_new(const struct ppw_process *process, uint32_t site_count,
                           uint32_t locations);
void ppw_replay_free(ppw_replay *replay);

/* Moves on to the next chunk. False if it is damaged, or is not what its row says. */
bool ppw_replay_load(ppw_replay *replay, const struct ppw_chunk_row *row);

enum ppw_replay_stop {
    PPW_REPLAY_FULL,  /* the batch has no more room */
    PPW_REPLAY_LIMIT, /* the next event is not before the limit */
    PPW_REPLAY_DONE,  /* the chunk has no more events */
    PPW_REPLAY_DAMAGED,
    PPW_REPLAY_FAILED, /* the only one that sets the error */
};

/* Lends a batch, perhaps empty, of the next events before `limit_ns`. */
enum ppw_replay_stop ppw_replay_take(ppw_replay *replay, int64_t limit_ns,
                                     const struct ppw_event **batch, int *count, GError **error);

/* The frames open after the last event taken. */
const struct ppw_frame *ppw_replay_stack(const ppw_replay *replay, size_t *depth);
