/* Works out one location's costs from its calls and samples, as records.h defines them. */
#pragma once

#include "format/store/counts.h"
#include "format/store/events.h"

/* What the tallies of a run share. Its owner appends to the first three. */
struct ppw_tally_run {
    GArray *site_regions; /* uint32_t, by site */
    GArray *visibilities; /* enum ppw_visibility, by region; those beyond its end are visible */
    GArray *counters;     /* struct ppw_counter */
    GArray *paths;        /* struct ppw_path, as the tallies come upon them */
    GHashTable *path_ids;
    bool is_single; /* its paths are one tally's at a time, and so need no looking up */
};

void ppw_tally_run_init(struct ppw_tally_run *run);
void ppw_tally_run_clear(struct ppw_tally_run *run);
/* Adds the path if it is new. */
uint32_t ppw_tally_run_path(const struct ppw_tally_run *run, const struct ppw_path *path);
/* Between two tallies of a run that is_single. */
GArray *ppw_tally_run_take_paths(struct ppw_tally_run *run);

typedef struct ppw_tally ppw_tally;

ppw_tally *ppw_tally_new(const struct ppw_tally_run *run, uint32_t root_site, int64_t start_ns);
void ppw_tally_free(ppw_tally *tally);

/* Gives the time since the last call to the innermost frame. The calls below act at that time. */
void ppw_tally_advance(ppw_tally *tally, int64_t now_ns);
/* Advances to the event and acts on it. An event closes only a frame that is open. */
void ppw_tally_apply(ppw_tally *tally, const struct ppw_event *event);
/* The same for the two commonest events. */
void ppw_tally_enter(ppw_tally *tally, int64_t now_ns, uint32_t site);
void ppw_tally_leave(ppw_tally *tally, int64_t now_ns);
/* Takes an INHERIT event from before the tally's start. Its frames do not count as open ones. */
void ppw_tally_inherit(ppw_tally *tally, const struct ppw_event *event);
/* Opens the frame of a call that began before the tally: it counts, but gives no duration. */
void ppw_tally_push_cut(ppw_tally *tally, uint32_t site);
/* A frame that has not ended gives no duration. */
void ppw_tally_pop(ppw_tally *tally, bool has_ended);

/* Open frames count from 0, without the root. */
size_t ppw_tally_depth(const ppw_tally *tally);
uint32_t ppw_tally_frame(const ppw_tally *tally, size_t index, int64_t *enter_ns);
uint32_t ppw_tally_current_path(const ppw_tally *tally);

/* Closes every frame and returns a new array of struct ppw_cost. */
GArray *ppw_tally_finish(ppw_tally *tally);

/* What the readings so far have been added to. */
ppw_counts *ppw_tally_counts(ppw_tally *tally);
/* After ppw_tally_finish(). */
struct ppw_location_counts ppw_tally_finish_counts(ppw_tally *tally);
