/* How a tree view over a PpwTableModel shows its table's columns. */
#pragma once

#include "viz/table.h"

#include <gtk/gtk.h>

/* How deep a tree is opened at first. The first column leaves room for that. */
#define PPW_UNFOLDED_LEVELS 8

/* They give a cell's full text, or explain its mark. */
void ppw_table_columns_add_tooltips(GtkTreeView *view);
/* Replaces the view's columns with those of `table`, or with none for NULL. */
void ppw_table_columns_set(GtkTreeView *view, const struct ppw_table *table);
/* The table's column that one of them shows. */
uint32_t ppw_table_column_of(GtkTreeViewColumn *column);
