/* Makes one thread's costs agree with each other. */
#pragma once

#include "format/pack/catalog.h"

/* `costs` has a cost for every ancestor. Sorts it by path, makes self times add up to `thread_ns`,
 * sums total_ns, and brings outer_ns within what the tree allows. `is_tree_whole` is false if some
 * calls hang elsewhere than under their callers. */
void ppw_totals_settle(const struct ppw_catalog *catalog, GArray *costs, int64_t thread_ns,
                       bool is_tree_whole);
