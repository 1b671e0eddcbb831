/* A row is known by its parent and its first cell. Its other labels decide between equals. */
#include "analyzer/gui/table_place.h"

#include "analyzer/gui/table_columns.h"

#include <math.h>

static const struct ppw_table *table_of(PpwTableModel *model)
{
    return ppw_table_model_result(model)->table;
}

bool ppw_table_place_same_columns(PpwTableModel *earlier, PpwTableModel *later)
{
    const struct ppw_table *a = table_of(earlier), *b = table_of(later);
    uint32_t count = ppw_table_column_count(a);

    for (uint32_t i = 0; i < MIN(count, ppw_table_column_count(b)); i++)
        if (!g_str_equal(ppw_table_column(a, i)->id, ppw_table_column(b, i)->id))
            return false;
    return count == ppw_table_column_count(b);
}

static bool are_alike(const struct ppw_cell *a, const struct ppw_cell *b)
{
    return a->type == b->type &&
           (a->type == PPW_TYPE_TEXT ? g_str_equal(a->text, b->text)
                                     : !islessgreater(ppw_cell_number(a), ppw_cell_number(b)));
}

/* 0 for rows that cannot be the same. */
static unsigned likeness(const struct ppw_table *a, uint32_t row, const struct ppw_table *b,
                         uint32_t other)
{
    uint32_t count = MIN(ppw_table_column_count(a), ppw_table_column_count(b));
    unsigned alike = 1;

    if (ppw_table_row(a, row)->detail != ppw_table_row(b, other)->detail ||
        !are_alike(ppw_table_cell(a, row, 0), ppw_table_cell(b, other, 0)))
        return 0;
    for (uint32_t i = 1; i < count; i++)
        alike += !ppw_is_metric(ppw_table_column(a, i)) &&
                 are_alike(ppw_table_cell(a, row, i), ppw_table_cell(b, other, i));
    return alike;
}

static uint32_t find_child(PpwTableModel *earlier, uint32_t row, PpwTableModel *later,
                           uint32_t parent)
{
    const struct ppw_order *order = ppw_table_model_order(later);
    uint32_t best = PPW_NO_ROW;

    for (uint32_t nth = 0, most = 0; nth < ppw_order_child_count(order, parent); nth++) {
        uint32_t child = ppw_order_child(order, parent, nth);
        unsigned alike = likeness(table_of(earlier), row, table_of(later), child);

        if (alike > most) {
            most = alike;
            best = child;
        }
    }
    return best;
}

uint32_t ppw_table_place_find(PpwTableModel *earlier, uint32_t row, PpwTableModel *later)
{
    g_autoptr(GArray) way = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t found = PPW_NO_ROW;

    for (; row != PPW_NO_ROW; row = ppw_table_row(table_of(earlier), row)->parent)
        g_array_append_val(way, row);
    for (unsigned i = way->len; i--;) {
        found = find_child(earlier, g_array_index(way, uint32_t, i), later, found);
        if (found == PPW_NO_ROW)
            break;
    }
    return found;
}
