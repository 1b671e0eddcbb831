/* Walks a table's order to decide what to open, and tells the tree view. */
#include "analyzer/gui/table_folding.h"

#include "analyzer/gui/table_columns.h"

#define MAX_UNFOLDED_MATCHES 300

static PpwTableModel *model_of(GtkTreeView *tree)
{
    return PPW_TABLE_MODEL(gtk_tree_view_get_model(tree));
}

void ppw_unfold(GtkTreeView *tree, uint32_t row)
{
    g_autoptr(GtkTreePath) path = ppw_table_model_path(model_of(tree), row);

    if (path)
        gtk_tree_view_expand_row(tree, path, FALSE);
}

uint32_t ppw_first_callee(PpwTableModel *model, uint32_t parent)
{
    const struct ppw_table *table = ppw_table_model_result(model)->table;
    uint32_t row, nth = 0;

    do
        row = ppw_order_child(ppw_table_model_order(model), parent, nth++);
    while (row != PPW_NO_ROW && ppw_table_row(table, row)->detail);
    return row;
}

uint32_t ppw_unfold_afresh(GtkTreeView *tree, bool is_searched)
{
    PpwTableModel *model = model_of(tree);
    const struct ppw_table *table = ppw_table_model_result(model)->table;
    const struct ppw_order *order = ppw_table_model_order(model);
    uint32_t row = ppw_first_callee(model, PPW_NO_ROW), start = row;
    bool to_matches = is_searched && !ppw_table_is_searched_at_top(table);

    for (unsigned left = to_matches ? MAX_UNFOLDED_MATCHES : PPW_UNFOLDED_LEVELS;
         left && row != PPW_NO_ROW; left--) {
        uint32_t callee = ppw_first_callee(model, row);

        if (callee != PPW_NO_ROW)
            ppw_unfold(tree, row);
        if (callee != PPW_NO_ROW && row == start &&
            (to_matches || !ppw_table_row(table, row)->source.origin))
            start = callee;
        row = to_matches ? ppw_order_next(order, row) : callee;
    }
    return start;
}

static void note_unfolded(GtkTreeView *tree, GtkTreePath *path, void *rows)
{
    GtkTreeIter iter;

    gtk_tree_model_get_iter(gtk_tree_view_get_model(tree), &iter, path);
    uint32_t row = ppw_table_model_row(&iter);
    g_array_append_val(rows, row);
}

void ppw_list_unfolded(GtkTreeView *tree, GArray *rows)
{
    gtk_tree_view_map_expanded_rows(tree, note_unfolded, rows);
}

void ppw_scroll_to_row(GtkTreeView *tree, const GtkTreePath *top)
{
    PpwTableModel *model = model_of(tree);
    GtkTreePath *path = gtk_tree_path_copy(top);
    GtkTreeIter iter;

    while (gtk_tree_path_get_depth(path) &&
           !gtk_tree_model_get_iter(GTK_TREE_MODEL(model), &iter, path))
        gtk_tree_path_up(path);
    if (gtk_tree_path_get_depth(path))
        gtk_tree_view_scroll_to_cell(tree, path, NULL, TRUE, 0, 0);
    gtk_tree_path_free(path);
}

gboolean ppw_fold_by_key(GtkTreeView *tree, const GdkEventKey *key)
{
    g_autoptr(GtkTreePath) path = NULL;

    gtk_tree_view_get_cursor(tree, &path, NULL);
    if (path && (key->keyval == GDK_KEY_End || key->keyval == GDK_KEY_KP_End))
        ppw_table_model_grow_fully(model_of(tree));
    if (!path || !gtk_widget_has_focus(GTK_WIDGET(tree)) ||
        key->state & gtk_accelerator_get_default_mod_mask())
        return GDK_EVENT_PROPAGATE;
    if (key->keyval == GDK_KEY_Right)
        gtk_tree_view_expand_row(tree, path, FALSE);
    else if (key->keyval != GDK_KEY_Left)
        return GDK_EVENT_PROPAGATE;
    else if (!gtk_tree_view_collapse_row(tree, path) && gtk_tree_path_up(path) &&
             gtk_tree_path_get_depth(path))
        gtk_tree_view_set_cursor(tree, path, NULL, FALSE);
    return GDK_EVENT_STOP;
}
