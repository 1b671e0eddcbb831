/* How a tree view over a PpwTableModel shows its table's columns. */
#pragma once

#include "viz/table.h"

#include <gtk/gtk.h>

/* Replaces the view's columns, sized for this table. */
void ppw_table_columns_set(GtkTreeView *view, const struct ppw_table *table);
/* The table's column that one of them shows. */
uint32_t ppw_table_column_of(GtkTreeViewColumn *column);
/* Shows a cell's full text and explains its marks on hover. */
void ppw_table_columns_add_tooltips(GtkTreeView *view);
