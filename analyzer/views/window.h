/* Recomputes a location's costs for the query's window of time, from the trace. */
#pragma once

#include "analyzer/views/totals.h"

typedef struct ppw_window ppw_window;

bool ppw_query_has_window(const struct ppw_query *query);

/* Fails if the run has no trace or the window holds none of it. */
ppw_window *ppw_window_new(const struct ppw_view_job *job, GError **error);
void ppw_window_free(ppw_window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_window, ppw_window_free)

/* Lends the costs until the next call. The paths are the window's own, and only ever grow. */
bool ppw_window_replay(ppw_window *window, uint32_t location, struct ppw_costs *costs,
                       GError **error);
