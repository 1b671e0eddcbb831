/* A location's costs, in order of path. */
#pragma once

#include "format/store/records.h"

#include <glib.h>

void ppw_costs_sort(GArray *costs);

/* The cost of `path` among those up to costs[last], or NULL. */
struct ppw_cost *ppw_costs_find(const GArray *costs, size_t last, uint32_t path);

/* Whether costs are in order of path, with a cost for each ancestor. The paths must exist. */
bool ppw_costs_form_a_tree(const GArray *costs, const GArray *paths);
