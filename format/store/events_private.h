/* Event cursors whose chunks someone else chooses. */
#pragma once

#include "format/store/events.h"
#include "format/store/schema.h"

/* Gives the next chunk and its id: 1, or 0 at the end, or -1 on an error. What the row points to
 * may go to `owned`. The first chunk must name its whole stack. */
typedef int ppw_chunk_supplier(void *data, uint32_t *id, struct ppw_chunk_row *row,
                               GPtrArray *owned, GError **error);

/* The cursor has no end, and frees `data` with g_free(). */
ppw_events *ppw_events_open_supplied(ppw_reader *reader, uint32_t location, int64_t from_ns,
                                     ppw_chunk_supplier *supplier, void *data, GError **error);
