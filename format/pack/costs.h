/* Turns a thread's recorded call tree into costs on the run's paths. */
#pragma once

#include "format/pack/catalog.h"
#include "format/pack/roster.h"

/* Working space that one thread after another uses. */
struct ppw_ledger;

struct ppw_ledger *ppw_ledger_new(struct ppw_catalog *catalog);
void ppw_ledger_free(struct ppw_ledger *ledger);

/* Returns the thread's costs, which last until the next call, and sets the path where it last
 * stood. The member has its sites by now. NULL if the thread's tree is damaged. */
const GArray *ppw_ledger_add_thread(struct ppw_ledger *ledger, const struct ppw_member *member,
                                    const struct ppw_spool_thread *thread, uint32_t *last_path);
/* Whether that thread was still in the call that its `waiting` describes. */
bool ppw_ledger_is_waiting(const struct ppw_ledger *ledger);
/* That thread's struct ppw_spool_counter, each with the run's path as its `node`. Keys may repeat.
 * A line is the run's site, and the last counts come last. */
const GArray *ppw_ledger_counters(const struct ppw_ledger *ledger);
/* Writes the samples of all those threads by source line. */
void ppw_ledger_write_lines(const struct ppw_ledger *ledger);

#define PPW_LEDGER_EXTENTS 4
/* What adding a thread may read of its spool, for a caller that fetches ahead. */
void ppw_ledger_extents(const struct ppw_spool_thread *thread,
                        struct ppw_extent extents[PPW_LEDGER_EXTENTS]);
