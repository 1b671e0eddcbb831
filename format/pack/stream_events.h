/* Puts the streams' events in order of time and seals them as chunks, in bounded memory. */
#pragma once

#include "format/store/writer.h"

typedef struct ppw_stream_events ppw_stream_events;

/* A stream's location is `first_location` and its number. Ticks are nanoseconds. */
ppw_stream_events *ppw_stream_events_new(ppw_writer *writer, uint32_t first_location);
/* Writes what is left, and frees it. Returns how many events came too late for their own time. */
int64_t ppw_stream_events_finish(ppw_stream_events *events);

/* Streams count from 0. */
void ppw_stream_events_add_stream(ppw_stream_events *events, uint64_t start_ticks);
/* Events of a stream may come somewhat out of order. `text` may be NULL. */
void ppw_stream_events_add(ppw_stream_events *events, uint32_t stream, uint64_t ticks,
                           enum ppw_event_kind kind, const uint64_t *args, unsigned count,
                           const char *text);
