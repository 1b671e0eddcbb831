/* Loads the costs of one location after another, on other threads and ahead of their use. */
#pragma once

#include "format/store/reader.h"

#define PPW_WHOLE_COSTS 0

typedef struct ppw_cost_feed ppw_cost_feed;

/* Copies `locations`, of uint32_t. `parts` is PPW_WHOLE_COSTS, or as for
 * ppw_reader_load_cost_parts(). Nothing is loaded before the first is asked for. */
ppw_cost_feed *ppw_cost_feed_new(ppw_reader *reader, const GArray *locations, unsigned parts);
void ppw_cost_feed_free(ppw_cost_feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_cost_feed, ppw_cost_feed_free)

/* A new array of struct ppw_cost for `location`, which must be the next. A failure is the end. */
GArray *ppw_cost_feed_take(ppw_cost_feed *feed, uint32_t location, GError **error);
