/* Sorts and filters a table's rows without touching the table. */
#include "viz/order.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct ppw_order {
    const struct ppw_table *table;
    uint32_t *children; /* the rows that stay, siblings next to each other */
    uint32_t *first;    /* by slot: where its children start; the next slot's is where they end */
    uint32_t *position; /* by row */
};

/* Slot 0 is the top level, because PPW_NO_ROW wraps around. */
static uint32_t slot_of(uint32_t parent)
{
    return parent + 1;
}

enum tier {
    TIER_NUMBER,
    TIER_TEXT,
    TIER_NULL
};

/* All that a comparison needs, in one place for the cache's sake. */
struct sort_key {
    union {
        double number;
        const char *text;
    };
    uint32_t row;
    uint8_t tier;
    bool detail;
    int8_t direction;
};

static int compare_keys(const void *left, const void *right)
{
    const struct sort_key *a = left, *b = right;
    int order = 0;

    if (a->detail != b->detail)
        return b->detail - a->detail;
    if (a->tier != b->tier)
        return a->tier - b->tier;
    if (a->tier == TIER_NUMBER)
        order = (a->number > b->number) - (a->number < b->number);
    else if (a->tier == TIER_TEXT && a->text != b->text)
        order = strcasecmp(a->text, b->text);
    return order ? order * a->direction : (a->row > b->row) - (a->row < b->row);
}

static struct sort_key key_of(const struct ppw_table *table, uint32_t row, uint32_t column,
                              bool descending)
{
    struct sort_key key = { .row = row,
                            .tier = TIER_NULL,
                            .detail = ppw_table_row(table, row)->detail,
                            .direction = descending ? -1 : 1 };

    if (column == PPW_NO_COLUMN)
        return key;

    const struct ppw_cell *cell = ppw_table_cell(table, row, column);

    if (cell->type == PPW_TYPE_TEXT) {
        key.tier = TIER_TEXT;
        key.text = cell->text;
    } else if (cell->type != PPW_TYPE_NULL) {
        key.tier = TIER_NUMBER;
        key.number = ppw_cell_number(cell);
    }
    return key;
}

static bool row_matches(const struct ppw_table *table, uint32_t row, const char *search)
{
    for (uint32_t column = 0; column < ppw_table_column_count(table); column++) {
        const struct ppw_cell *cell = ppw_table_cell(table, row, column);

        if (cell->type == PPW_TYPE_TEXT && !ppw_table_column(table, column)->hidden &&
            strcasestr(cell->text, search))
            return true;
    }
    return false;
}

enum fate {
    DROPPED,
    KEPT,
    MATCHED
};

static uint8_t *filter_rows(const struct ppw_table *table, const char *search)
{
    uint32_t count = ppw_table_row_count(table);
    uint8_t *fates = g_new0(uint8_t, count + 1);

    for (uint32_t row = 0; row < count; row++) {
        const struct ppw_row *about = ppw_table_row(table, row);

        if (about->depth > 0 && ppw_table_is_searched_at_top(table))
            fates[row] = fates[about->parent];
        else if (!search || !*search || (about->detail && fates[about->parent] == MATCHED) ||
                 row_matches(table, row, search))
            fates[row] = MATCHED;
    }
    for (uint32_t row = count; row-- > 0;) {
        uint32_t parent = ppw_table_row(table, row)->parent;

        if (fates[row] != DROPPED && parent != PPW_NO_ROW)
            fates[parent] = KEPT;
    }
    return fates;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
struct ppw_order *ppw_order_new(const struct ppw_table *table, uint32_t column, bool descending,
                                const char *search)
{
    uint32_t count = ppw_table_row_count(table);
    struct ppw_order *order = g_new(struct ppw_order, 1);
    g_autofree uint8_t *fates = filter_rows(table, search);
    g_autofree struct sort_key *keys = g_new0(struct sort_key, count + 1);
    g_autofree uint32_t *filled = g_new0(uint32_t, count + 1);

    *order = (struct ppw_order){ table, g_new(uint32_t, count), g_new0(uint32_t, count + 2),
                                 g_new(uint32_t, count) };
    if (column == PPW_NO_COLUMN) {
        column = ppw_table_rank_column(table);
        descending = true;
    } else if (ppw_table_column(table, column)->type == PPW_TYPE_PATH) {
        column = 0; /* siblings' paths differ only in their names */
    } else {
        column = ppw_table_sort_column(table, column);
    }

    for (uint32_t row = 0; row < count; row++)
        order->first[slot_of(ppw_table_row(table, row)->parent) + 1] += fates[row] != DROPPED;
    for (uint32_t slot = 0; slot <= count; slot++)
        order->first[slot + 1] += order->first[slot];
    for (uint32_t row = 0; row < count; row++) {
        uint32_t slot = slot_of(ppw_table_row(table, row)->parent);

        order->position[row] = PPW_NO_ROW;
        if (fates[row] != DROPPED)
            keys[order->first[slot] + filled[slot]++] = key_of(table, row, column, descending);
    }
    for (uint32_t slot = 0; slot <= count; slot++) {
        struct sort_key *siblings = keys + order->first[slot];

        if (filled[slot] > 1)
            qsort(siblings, filled[slot], sizeof *siblings, compare_keys);
        for (uint32_t nth = 0; nth < filled[slot]; nth++) {
            order->children[order->first[slot] + nth] = siblings[nth].row;
            order->position[siblings[nth].row] = nth;
        }
    }
    return order;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool ppw_sorts_downwards(const struct ppw_table *table, uint32_t column)
{
    enum ppw_type type = ppw_table_column(table, column)->type;

    return type != PPW_TYPE_TEXT && type != PPW_TYPE_PATH;
}

void ppw_order_free(struct ppw_order *order)
{
    if (!order)
        return;
    g_free(order->children);
    g_free(order->first);
    g_free(order->position);
    g_free(order);
}

uint32_t ppw_order_child_count(const struct ppw_order *order, uint32_t parent)
{
    return order->first[slot_of(parent) + 1] - order->first[slot_of(parent)];
}

uint32_t ppw_order_child(const struct ppw_order *order, uint32_t parent, uint32_t nth)
{
    if (nth >= ppw_order_child_count(order, parent))
        return PPW_NO_ROW;
    return order->children[order->first[slot_of(parent)] + nth];
}

uint32_t ppw_order_position(const struct ppw_order *order, uint32_t row)
{
    return order->position[row];
}

uint32_t ppw_order_next(const struct ppw_order *order, uint32_t row)
{
    uint32_t next = ppw_order_child(order, row, 0);

    while (next == PPW_NO_ROW && row != PPW_NO_ROW) {
        uint32_t parent = ppw_table_row(order->table, row)->parent;

        next = ppw_order_child(order, parent, order->position[row] + 1);
        row = parent;
    }
    return next;
}

GArray *ppw_order_list(const struct ppw_order *order)
{
    GArray *rows = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t row = PPW_NO_ROW; (row = ppw_order_next(order, row)) != PPW_NO_ROW;)
        if (!ppw_table_row(order->table, row)->detail)
            g_array_append_val(rows, row);
    return rows;
}
