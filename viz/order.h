/* An arrangement of a table's rows: siblings sorted, and rows filtered by a search. */
#pragma once

#include "viz/table.h"

struct ppw_order;

/* Sorts siblings by `column`, or in the table's default order for PPW_NO_COLUMN. Detail rows come
 * first, null cells last, and ties keep the table's order. With a `search` (or NULL), a row stays
 * if a text column that is not hidden holds it, whatever the ASCII case; so do its ancestors and
 * detail rows. The table must outlive the order. */
struct ppw_order *ppw_order_new(const struct ppw_table *table, uint32_t column, bool descending,
                                const char *search);
void ppw_order_free(struct ppw_order *order);

/* The usual direction of a column: numbers run downwards, and text upwards. */
bool ppw_sorts_downwards(const struct ppw_table *table, uint32_t column);

/* Each takes constant time. A `parent` of PPW_NO_ROW stands for the top level. */
uint32_t ppw_order_child_count(const struct ppw_order *order, uint32_t parent);
uint32_t ppw_order_child(const struct ppw_order *order, uint32_t parent,
                         uint32_t nth); /* or NO_ROW */
/* A row's place among its siblings, or PPW_NO_ROW if the search dropped it. */
uint32_t ppw_order_position(const struct ppw_order *order, uint32_t row);

/* Depth first: the row after `row`, the first for PPW_NO_ROW, and PPW_NO_ROW after the last. */
uint32_t ppw_order_next(const struct ppw_order *order, uint32_t row);
/* The same walk as a new array of uint32_t, without the detail rows. */
GArray *ppw_order_list(const struct ppw_order *order);
