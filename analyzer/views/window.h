/* Recomputes a location's costs for the query's window of time, from the trace. */
#pragma once

#include "analyzer/views/totals.h"
#include "format/store/cost_feed.h"

typedef struct ppw_window ppw_window;

bool ppw_query_has_window(const struct ppw_query *query);

/* Fails if the run has no trace or the window holds none of it. */
bool ppw_check_window(const struct ppw_view_job *job, int64_t from_ns, int64_t to_ns,
                      GError **error);
bool ppw_check_run_window(const struct ppw_records *records, const char *name, int64_t from_ns,
                          int64_t to_ns, GError **error);

/* Checks the query's window likewise. */
ppw_window *ppw_window_new(const struct ppw_view_job *job, GError **error);
void ppw_window_free(ppw_window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_window, ppw_window_free)

/* A location's costs in a window, which lends them until the next call; its paths are its own and
 * only ever grow. With no window they are the feed's next, in a new array at `stored`. */
bool ppw_location_costs(const struct ppw_view_job *job, ppw_window *window, ppw_cost_feed *feed,
                        uint32_t location, struct ppw_costs *costs, GArray **stored,
                        GError **error);
/* Its counts. With a window this follows ppw_location_costs(), and has the same paths. */
bool ppw_location_counted(const struct ppw_view_job *job, const ppw_window *window,
                          uint32_t location, ppw_counted_paths *counted, GError **error);
/* Fills the sheet with both. It also fails once the job is cancelled. */
bool ppw_location_sheet(const struct ppw_view_job *job, ppw_window *window, ppw_cost_feed *feed,
                        uint32_t location, ppw_buckets *buckets, ppw_sheet *sheet, GError **error);
