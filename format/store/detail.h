/* A trace at any level of detail: each chunk is replayed whole, or through its outline.
 *
 * A *grain* is how fine a caller needs the answer. A replay at a grain has every call that is as
 * long as two grains, with ends that are right to two grains, and a fair selection of the shorter
 * ones. At grain 0 it has every event. Any number of threads may use one detail at once. */
#pragma once

#include "format/store/events.h"

typedef struct ppw_detail ppw_detail;

struct ppw_stretch {
    int64_t from_ns, to_ns;
};

/* Loads the outlines, about a hundredth of the trace. The reader must outlive the result. */
ppw_detail *ppw_detail_open(ppw_reader *reader, GError **error);
void ppw_detail_close(ppw_detail *detail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_detail, ppw_detail_close)

/* Of all locations. A ring keeps fewer than the run's summary counts. */
int64_t ppw_detail_event_count(const ppw_detail *detail);

/* The stretch of a location's first chunk that ends after `time_ns`, or with `backwards` of its
 * last that starts before then. False if there is none. */
bool ppw_detail_chunk_near(const ppw_detail *detail, uint32_t location, int64_t time_ns,
                           bool backwards, struct ppw_stretch *chunk);

struct ppw_effort {
    int64_t work_ns;  /* a guess at the processor time, from the number of events alone */
    int64_t events;   /* in the chunks that the window touches */
    int64_t grain_ns; /* the coarsest that is in fact used; 0 if all is exact */
};

/* Adds what a replay of the window would take. */
void ppw_detail_estimate(const ppw_detail *detail, uint32_t location, struct ppw_stretch window,
                         int64_t grain_ns, struct ppw_effort *effort);

/* A cursor from `from_ns` on, without an end. The grain holds in the window; chunks outside it
 * come as coarse as they are stored. An outline that is missing is made and kept. */
ppw_events *ppw_detail_events(ppw_detail *detail, uint32_t location, int64_t from_ns,
                              struct ppw_stretch window, int64_t grain_ns, GError **error);

/* A new array of struct ppw_stretch: the parts of a location's life whose events were lost. */
GArray *ppw_detail_gaps(ppw_detail *detail, uint32_t location, GError **error);

/* When the call ends that is `depth` deep, from 1, just after `time_ns`. That takes two chunks at
 * most, however long the call. A call that never ends lasts as long as the trace. */
bool ppw_detail_call_end(ppw_detail *detail, uint32_t location, int64_t time_ns, size_t depth,
                         int64_t *end_ns, GError **error);
