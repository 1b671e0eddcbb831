/* Progress on a terminal, and Ctrl-C, while a view works. */
#pragma once

#include "analyzer/views/view.h"

/* One piece of work at a time. Ctrl-C clears the line of progress and ends the program by that
 * signal. */
struct ppw_progress watch_begin(const char *name);
void watch_end(void);

struct ppw_table *run_watched(const struct ppw_view *view, const struct ppw_input *input,
                              const struct ppw_query *query, GError **error);
