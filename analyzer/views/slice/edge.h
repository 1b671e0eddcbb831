/* What is under way as a slice begins.
 *
 * Messages and collectives are matched by counting. A slice that kept one end of a message and not
 * the other would pair every later one wrongly, so the events before it are read, and an end whose
 * partner lies there is left out. */
#pragma once

#include "format/store/events.h"

#include <gio/gio.h>

typedef struct ppw_edge ppw_edge;

ppw_edge *ppw_edge_new(ppw_reader *reader, GCancellable *cancellable);
void ppw_edge_free(ppw_edge *edge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_edge, ppw_edge_free)

/* Reads a location up to `start_ns`. Every location is read before any is asked about. */
bool ppw_edge_read(ppw_edge *edge, uint32_t location, int64_t start_ns, GError **error);

/* The events that put a location in the state that it was in, inferred and without a time: an array
 * of struct ppw_event, valid as long as the edge. `skipped` is how many of its events from
 * `start_ns` on they stand for: those that end a call just then. */
GArray *ppw_edge_opening(const ppw_edge *edge, uint32_t location, size_t *skipped);

/* Takes each of the slice's events, the opening ones too, and says whether it stays. It may change
 * the event; what that points to is then valid until the next call. */
bool ppw_edge_keeps(ppw_edge *edge, uint32_t location, struct ppw_event *event);
