/* Finds the work behind a wait: what the late location did, since the two were last in step, that
 * the waiter did not. */
#pragma once

#include "analyzer/sync/sync.h"
#include "analyzer/sync/work.h"

#define PPW_MAX_BLAMES 4

typedef struct ppw_histories ppw_histories;

ppw_histories *ppw_histories_new(const struct ppw_records *records);
void ppw_histories_free(ppw_histories *histories);

/* What a location did, in order of time. */
void ppw_histories_add(ppw_histories *histories, uint32_t location, int64_t from_ns, int64_t to_ns,
                       const struct ppw_work *works, uint32_t count);
/* What came before the location's start is its parent's doing. */
void ppw_histories_adopt(ppw_histories *histories, uint32_t location, uint32_t parent);
/* It was in step with all others that are told of this set of locations. `size` may be 0. */
void ppw_histories_meet(ppw_histories *histories, uint32_t location, uint64_t set, uint32_t size,
                        int64_t time_ns);
/* It has left a call that all make together, though no event says with whom. */
void ppw_histories_settle(ppw_histories *histories, uint32_t location, int64_t time_ns);
/* It has ended. Only its last stretch may still be asked for. */
void ppw_histories_retire(ppw_histories *histories, uint32_t location);

/* Shares out a wait, adds it to the waiter's history, and returns the number of shares. `set` is
 * that of a collective, or 0. */
uint32_t ppw_histories_blame(ppw_histories *histories, const struct ppw_dependency *dependency,
                             uint64_t set, struct ppw_blame blames[PPW_MAX_BLAMES]);
