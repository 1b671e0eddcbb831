/* A GtkTreeModel that reads a table's rows in place, through an order.
 * It has no values: cell functions ask an iterator for its row and read the table.
 *
 * GTK works through every row that it is told of, and signals each cell to screen readers. So the
 * model tells it of the first top-level rows only, and of more as the user nears their end. */
#pragma once

#include "analyzer/gui/result.h"
#include "viz/order.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(PpwTableModel, ppw_table_model, PPW, TABLE_MODEL, GObject)

/* Takes the order, and a reference to the result. */
PpwTableModel *ppw_table_model_new(struct ppw_result *result, struct ppw_order *order);
struct ppw_result *ppw_table_model_result(PpwTableModel *model);
const struct ppw_order *ppw_table_model_order(PpwTableModel *model);

uint32_t ppw_table_model_row(const GtkTreeIter *iter);
/* Each tells of more rows: the next few thousand, all, or enough to reach `row`. */
void ppw_table_model_grow(PpwTableModel *model);
void ppw_table_model_grow_fully(PpwTableModel *model);
void ppw_table_model_grow_to(PpwTableModel *model, uint32_t row);
/* NULL for a row that the order has left out, or that is yet to be told of. */
GtkTreePath *ppw_table_model_path(PpwTableModel *model, uint32_t row);
