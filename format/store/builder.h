/* Events in, chunks and costs out: makes a run from events that no recorder of ours has seen.
 *
 * Add regions, sites, counters, processes and locations through the builder, and everything else,
 * such as files and groups, through its writer. Times are not negative. */
#pragma once

#include "format/store/events.h"
#include "format/store/writer.h"

#define PPW_BUILDER_CHUNK_EVENTS 65536
/* A double holds every nanosecond up to here. */
#define PPW_BUILDER_MAX_NS (INT64_C(1) << 53)

typedef struct ppw_builder ppw_builder;
/* One location while its events come in. Any number may be open at once. */
typedef struct ppw_track ppw_track;

/* A `chunk_events` of 0 keeps no trace; PPW_BUILDER_CHUNK_EVENTS is the usual and the most. */
ppw_builder *ppw_builder_new(ppw_writer *writer, uint32_t chunk_events);
void ppw_builder_free(ppw_builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_builder, ppw_builder_free)

uint32_t ppw_builder_add_region(ppw_builder *builder, const struct ppw_region *region);
uint32_t ppw_builder_add_site(ppw_builder *builder, const struct ppw_site *site);
uint32_t ppw_builder_add_counter(ppw_builder *builder, const struct ppw_counter *counter);
/* Sums the readings that follow by intervals of this length too. A reading on a boundary belongs to
 * the interval that it ends. Intervals of other shapes go to ppw_writer_add_interval_count(). */
void ppw_builder_set_interval(ppw_builder *builder, int64_t interval_ns);
/* The builder fills in the clock and the times. */
uint32_t ppw_builder_add_process(ppw_builder *builder, const struct ppw_process *process);
/* For a caller that learns only from the events that a process did not reach its end. */
void ppw_builder_set_incomplete(ppw_builder *builder, uint32_t process);

/* The builder fills in end_ns, events and last_path, and owns the track. The root's region is of
 * kind PPW_REGION_THREAD. */
ppw_track *ppw_builder_begin_track(ppw_builder *builder, const struct ppw_location *location,
                                   uint32_t root_site);
/* For a caller that learns this only from the events. */
void ppw_track_set_working(ppw_track *track, bool working);
/* Takes the site of an ENTER from `site`, and every other site from `args`. Fails, and changes
 * nothing, if time runs backwards or the event closes nothing or exceeds a limit.
 * A reading that stops short of PPW_READING_RISE gets that from the one before it. */
bool ppw_track_add(ppw_track *track, const struct ppw_event *event, GError **error);
/* The innermost call waited for a lock. The holder is a location; it and its site may be PPW_NO_ID.
 * Transfers need no such call, since their events say all. */
void ppw_track_add_lock_wait(ppw_track *track, int64_t wait_ns, uint32_t holder,
                             uint32_t holder_site);
/* For a caller that learns it only from the events. Transfers before this keep the old one. */
void ppw_track_set_node(ppw_track *track, uint32_t node);
/* The location's record ends where it stands now, whatever events follow. */
void ppw_track_hold_place(ppw_track *track);
/* It is an agent's stream: it has no costs, and the caller writes its counts. */
void ppw_track_make_stream(ppw_track *track);
/* Frees the track. It ends at `end_ns` or its last event, whichever is later, and the costs count
 * open calls up to then. */
void ppw_track_end(ppw_track *track, int64_t end_ns);

/* Ends the tracks still open, writes the last chunks and returns the summary, for the caller to
 * give to the writer. */
struct ppw_summary ppw_builder_finish(ppw_builder *builder);
