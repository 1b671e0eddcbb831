/* Folds and unfolds the rows of a tree view whose model is a PpwTableModel. */
#pragma once

#include "analyzer/gui/table_model.h"

/* The first child that is a row of its own, not a part of its parent. */
uint32_t ppw_first_callee(PpwTableModel *model, uint32_t parent);

void ppw_unfold(GtkTreeView *tree, uint32_t row);
/* Opens the way down to the first matches of a search, or else along the first rows.
 * Returns the row to start on. */
uint32_t ppw_unfold_afresh(GtkTreeView *tree, bool is_searched);
/* Appends to an array of uint32_t. */
void ppw_list_unfolded(GtkTreeView *tree, GArray *rows);
/* Puts that row at the top, or its nearest ancestor that the model has. */
void ppw_scroll_to_row(GtkTreeView *tree, const GtkTreePath *top);

/* For "key-press-event". Left and Right fold and unfold, as in other trees, where GTK would move
 * between columns. End brings in the rows that the model has held back. */
gboolean ppw_fold_by_key(GtkTreeView *tree, const GdkEventKey *key);
