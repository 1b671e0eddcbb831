/* How a tree view over a PpwTableModel shows its table's columns. */
#pragma once

#include "analyzer/gui/table_model.h"

/* How deep a tree is opened at first. The first column leaves room for that. */
#define PPW_UNFOLDED_LEVELS 8

/* Whether its numbers are amounts, which bars can stand for. */
bool ppw_is_metric(const struct ppw_column *column);

/* What sizing the columns and scaling the bars needs to know of all rows. Any thread may gather it.
 * g_free() ends it. */
struct ppw_extents *ppw_extents_new(const struct ppw_table *table);

/* They give a cell's full text, or explain its mark. */
void ppw_table_columns_add_tooltips(GtkTreeView *view);
/* Takes what the view's cells go by from now on. */
void ppw_table_columns_set_extents(GtkTreeView *view, struct ppw_extents *extents);
/* Replaces the view's columns with those of the model's table that are `shown`, or with none for
 * NULL. */
void ppw_table_columns_set(GtkTreeView *view, PpwTableModel *model, const bool *shown);
/* Keeps the columns, for a table that has the same ones, and makes room for longer numbers. */
void ppw_table_columns_widen(GtkTreeView *view, PpwTableModel *model);
/* The table's column that has bars, or PPW_NO_COLUMN. */
void ppw_table_columns_set_metric(GtkTreeView *view, uint32_t column);
/* The table's column that one of them shows. */
uint32_t ppw_table_column_of(GtkTreeViewColumn *column);
