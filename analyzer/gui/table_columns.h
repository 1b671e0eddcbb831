/* How a tree view over a PpwTableModel shows its table's columns. */
#pragma once

#include "viz/table.h"

#include <gtk/gtk.h>

/* Adds tooltips, and lets the columns follow the view's width. */
void ppw_table_columns_init(GtkTreeView *view);
/* Replaces the view's columns with those of `table`, or with none for NULL. */
void ppw_table_columns_set(GtkTreeView *view, const struct ppw_table *table);
/* The table's column that one of them shows. */
uint32_t ppw_table_column_of(GtkTreeViewColumn *column);
