/* A run's trace arranged in lanes. It never changes, so any number of threads may use one. */
#pragma once

#include "format/store/detail.h"
#include "viz/ink.h"

#include <gio/gio.h>

#define PPW_TIMELINE_TRACKS 4

/* A thread, or in a process with very many, threads that lived one after another. */
struct ppw_lane {
    const uint32_t *locations;
    uint32_t count;
};

struct ppw_timeline {
    ppw_reader *reader;
    const struct ppw_records *records;
    ppw_detail *detail;
    struct ppw_stretch span;
    const struct ppw_lane *lanes; /* by node, then by thread */
    uint32_t lane_count;
    const uint32_t *lane_of; /* by location; PPW_NO_ID for one left out */
    /* Streams with nothing but readings. They have no lane, and always count in the tracks. */
    const uint32_t *quiet;
    uint32_t quiet_count;
    uint32_t tracks[PPW_TIMELINE_TRACKS]; /* the counters that were read as the run went on */
    uint32_t track_count;
    const ppw_ink *name_inks, *class_inks; /* by site */
    bool has_many_processes, has_threads;  /* the second: some process has several */
};

/* `locations` are the ids to show, or NULL for all. The reader must outlive the result. */
struct ppw_timeline *ppw_timeline_open(ppw_reader *reader, const GArray *locations, GError **error);
void ppw_timeline_close(struct ppw_timeline *timeline);

static inline const struct ppw_region *ppw_timeline_region(const struct ppw_timeline *timeline,
                                                           uint32_t site)
{
    return &timeline->records->regions[timeline->records->sites[site].region];
}

/* The site that stands for a location's time outside every call. */
uint32_t ppw_timeline_root(const struct ppw_timeline *timeline, uint32_t location);
/* The lane's location that lives at that time, or else the nearest before or its first. */
uint32_t ppw_timeline_location_at(const struct ppw_timeline *timeline, uint32_t lane,
                                  int64_t time_ns);
/* "Node 3", "Thread 2" or "Node 3, thread 2"; when `brief`, the last is "Node 3.2". */
char *ppw_timeline_location_name(const struct ppw_timeline *timeline, uint32_t location,
                                 bool brief);

/* What replaying a window of some lanes at a grain would take. */
struct ppw_effort ppw_timeline_effort(const struct ppw_timeline *timeline, uint32_t first_lane,
                                      uint32_t lane_count, struct ppw_stretch window,
                                      int64_t grain_ns);

/* Which regions have `text` in their names, whatever the case: a new array by region. */
bool *ppw_timeline_match(const struct ppw_timeline *timeline, const char *text);

/* Runs tasks 0 to count - 1 on all processors, until one fails or the work is cancelled. */
typedef bool ppw_task(void *data, uint32_t task, GError **error);
bool ppw_run_tasks(ppw_task *task, void *data, uint32_t count, GCancellable *cancellable,
                   GError **error);
