/* The counters' part of the compare view. */
#pragma once

#include "analyzer/views/comparison.h"

typedef struct ppw_compared_counters {
    GPtrArray *counters;
    uint32_t first_column;
    uint32_t chosen; /* the place of the one that the query names, or PPW_NO_ID */
} ppw_compared_counters;

/* Adds the columns, and ranks by the chosen counter's change. Fails if no run has that counter. */
bool ppw_compared_counters_begin(ppw_compared_counters *compared, const struct ppw_view_job *job,
                                 GError **error);
/* Fills a pair's rows, which are by entry or PPW_NO_ROW, and tells of the whole runs in a notice.
 */
void ppw_compared_counters_fill(const ppw_compared_counters *compared,
                                const struct ppw_view_job *job, const ppw_lineup *lineup,
                                const struct ppw_pair *pair, const uint32_t *rows);
void ppw_compared_counters_clear(ppw_compared_counters *compared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_compared_counters, ppw_compared_counters_clear)
