/* A GtkTreeModel that reads a table's rows in place, through an order. It never changes.
 * It has no values: cell functions ask an iterator for its row and read the table. */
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
/* NULL for a row that the order has left out. */
GtkTreePath *ppw_table_model_path(PpwTableModel *model, uint32_t row);
