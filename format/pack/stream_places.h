/* Gives a journal's streams their processes and locations. */
#pragma once

#include "format/pack/journal.h"

/* Writes a location for each stream, then one for the agent's own marks, and returns the first's
 * id. It appends them to `locations` too, where the caller frees their names. A time of the journal
 * is `shift_ns` later in the run. `members` may be NULL. */
uint32_t ppw_stream_places_write(const ppw_journal *journal, ppw_writer *writer,
                                 const GPtrArray *members, int64_t shift_ns, GArray *locations,
                                 uint32_t *first_process);

/* The most threads at once that did a fair share of the counting; at least 1. */
uint32_t ppw_stream_places_size(const ppw_journal *journal);
