/* Replays one location's events in a window of time.
 *
 * Counted from the opening stack, no event closes a frame that is not open. Where chunks are
 * missing, the cursor bridges the gap: it infers a SUSPEND for each frame that is gone afterwards
 * and a RESUME for each that is new. Frames may still be open after the last event. */
#pragma once

#include "format/store/reader.h"

#define PPW_TIME_MIN INT64_MIN
#define PPW_TIME_MAX INT64_MAX

struct ppw_event {
    int64_t time_ns;
    /* What ENTER and RESUME open, what LEAVE, UNWIND and SUSPEND close, and a MARK's own.
     * PPW_NO_ID for other kinds. */
    uint32_t site;
    uint16_t arg_count;
    uint8_t kind;  /* enum ppw_event_kind; kinds that this release does not know are skipped */
    bool inferred; /* it bridges a gap and was not recorded */
    /* As format/wire/event.h lists them, with the run's sites and groups. ENTER has none. Only
     * sites are checked: test any other argument before using it as an index. */
    const uint64_t *args;
    const char *text; /* or NULL */
};

static inline uint64_t ppw_event_arg(const struct ppw_event *event, unsigned index)
{
    return index < event->arg_count ? event->args[index] : 0;
}

struct ppw_frame {
    uint32_t site;
    int64_t enter_ns;
};

/* A cursor belongs to one thread at a time. Any number may share a reader that outlives them. */
typedef struct ppw_events ppw_events;

/* The events with from_ns <= time_ns < to_ns. A run without a trace has none. */
ppw_events *ppw_events_open(ppw_reader *reader, uint32_t location, int64_t from_ns, int64_t to_ns,
                            GError **error);
void ppw_events_close(ppw_events *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_events, ppw_events_close)

/* When a location's first chunk starts and its last one ends; PPW_UNKNOWN if it has none. */
bool ppw_events_span(ppw_reader *reader, uint32_t location, int64_t *start_ns, int64_t *end_ns,
                     GError **error);

/* The latest time up to `time_ns` at which a window opens with next to nothing to replay, or
 * PPW_UNKNOWN. Under a very deep stack that may be long before. */
bool ppw_events_quick_start(ppw_reader *reader, uint32_t location, int64_t time_ns,
                            int64_t *from_ns, GError **error);

/* The frames open as the window begins, outermost first, without the thread's root. */
const struct ppw_frame *ppw_events_opening_stack(const ppw_events *events, size_t *depth);

/* Lends the next events until the next call and returns how many: 0 at the end, -1 on an error. */
int ppw_events_next(ppw_events *events, const struct ppw_event **batch, GError **error);

/* Checks every page, cost, transfer, snapshot and chunk. Returns the number of events stored, or
 * -1. */
int64_t ppw_reader_verify(ppw_reader *reader, GError **error);
