/* Works out one location's costs from its calls and samples, as records.h defines them. */
#pragma once

#include "format/store/records.h"

#include <glib.h>

/* What the tallies of a run share. */
struct ppw_tally_run {
    GArray *site_regions; /* uint32_t, by site */
    uint32_t (*intern_path)(void *context, const struct ppw_path *path);
    void *context;
};

typedef struct ppw_tally ppw_tally;

ppw_tally *ppw_tally_new(const struct ppw_tally_run *run, uint32_t root_site, int64_t start_ns);
void ppw_tally_free(ppw_tally *tally);

/* Gives the time since the last call to the innermost frame. The calls below act at that time. */
void ppw_tally_advance(ppw_tally *tally, int64_t now_ns);
/* A resumed frame is no new call, and a suspended one gives no duration. */
void ppw_tally_push(ppw_tally *tally, uint32_t site, bool is_call);
void ppw_tally_pop(ppw_tally *tally, bool has_ended);
/* Moves up to `period_ns` from the innermost frame to `sites`, which hang `ended` frames out. */
void ppw_tally_sample(ppw_tally *tally, uint64_t period_ns, uint64_t ended, const uint64_t *sites,
                      size_t count);

/* Open frames count from 0, without the root. */
size_t ppw_tally_depth(const ppw_tally *tally);
uint32_t ppw_tally_frame(const ppw_tally *tally, size_t index, int64_t *enter_ns);
uint32_t ppw_tally_current_path(const ppw_tally *tally);

/* Closes every frame and returns a new array of struct ppw_cost. Only freeing may follow. */
GArray *ppw_tally_finish(ppw_tally *tally);
