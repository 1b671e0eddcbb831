#include "format/store/cost_order.h"

#include "format/wire/compare.h"

#include <stdlib.h>

static int by_path(const void *a, const void *b)
{
    uint32_t left = ((const struct ppw_cost *)a)->path, right = ((const struct ppw_cost *)b)->path;

    return PPW_COMPARE(left, right);
}

/* They mostly come in order. */
void ppw_costs_sort(GArray *costs)
{
    const struct ppw_cost *all = (const struct ppw_cost *)costs->data;
    size_t sorted = 1;

    while (sorted < costs->len && all[sorted - 1].path < all[sorted].path)
        sorted++;
    if (sorted < costs->len)
        g_array_sort(costs, by_path);
}

/* No path comes twice, which leaves as many places to search as paths are missing. */
struct ppw_cost *ppw_costs_find(const GArray *costs, size_t last, uint32_t path)
{
    struct ppw_cost *all = (struct ppw_cost *)costs->data;

    if (path > all[last].path)
        return NULL;

    size_t first = last - MIN(last, all[last].path - path);

    return bsearch(&(struct ppw_cost){ .path = path }, all + first, MIN(last, path) + 1 - first,
                   sizeof *all, by_path);
}

bool ppw_costs_form_a_tree(const GArray *costs, const GArray *paths)
{
    const struct ppw_cost *all = (const struct ppw_cost *)costs->data;

    for (size_t i = 0; i < costs->len; i++) {
        uint32_t parent = g_array_index(paths, struct ppw_path, all[i].path).parent;

        if (i && all[i].path <= all[i - 1].path)
            return false;
        if (parent != PPW_NO_ID && (!i || !ppw_costs_find(costs, i - 1, parent)))
            return false;
    }
    return true;
}
