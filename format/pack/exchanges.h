/* What nodes and threads do with each other: their groups, transfers and waits for locks. */
#pragma once

#include "format/pack/roster.h"
#include "format/store/writer.h"

struct ppw_exchanges;

struct ppw_exchanges *ppw_exchanges_new(ppw_writer *writer);
void ppw_exchanges_free(struct ppw_exchanges *exchanges);

/* Starts on a member, and gives its process the run's groups. They last until the next member. */
void ppw_exchanges_begin(struct ppw_exchanges *exchanges, struct ppw_member *member);
/* `counters` are those of ppw_ledger_counters(). `id` is the location's. */
void ppw_exchanges_add_thread(struct ppw_exchanges *exchanges,
                              const struct ppw_spool_thread *thread, uint32_t id, uint32_t node,
                              const GArray *counters);
/* For a location whose record ends in the call that `waiting` describes. */
void ppw_exchanges_add_waiting(struct ppw_exchanges *exchanges, uint32_t id,
                               const struct ppw_spool_waiting *waiting);
/* After the member's last thread, while it still has its sites. */
void ppw_exchanges_end(struct ppw_exchanges *exchanges);
