/* Arranges rows on a worker, and keeps the user's place from one arrangement to the next. */
#include "analyzer/gui/table_view.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/table_columns.h"
#include "analyzer/gui/widgets.h"

#define MAX_UNFOLDED_MATCHES 300

struct ppw_table_view {
    GtkWidget *widget;
    GtkTreeView *tree;
    struct ppw_table_view_events events;
    struct ppw_result *result; /* the latest; the model may still hold the one before */
    char *sort_id;             /* NULL for the table's default order */
    bool descending;
    char *search, *shown_search;
    bool replacing;
    GCancellable *job;
};

GtkWidget *ppw_table_view_widget(const struct ppw_table_view *view)
{
    return view->widget;
}

PpwTableModel *ppw_table_view_model(const struct ppw_table_view *view)
{
    return (PpwTableModel *)gtk_tree_view_get_model(view->tree);
}

uint32_t ppw_table_view_selected(const struct ppw_table_view *view)
{
    GtkTreeIter iter;

    return gtk_tree_selection_get_selected(gtk_tree_view_get_selection(view->tree), NULL, &iter)
               ? ppw_table_model_row(&iter)
               : PPW_NO_ROW;
}

static uint32_t chosen_column(const struct ppw_table_view *view)
{
    return view->sort_id ? ppw_table_find_column(view->result->table, view->sort_id)
                         : PPW_NO_COLUMN;
}

static uint32_t sorted_column(const struct ppw_table_view *view, bool *descending)
{
    uint32_t chosen = chosen_column(view);

    *descending = chosen == PPW_NO_COLUMN || view->descending;
    return chosen == PPW_NO_COLUMN ? ppw_table_rank_column(view->result->table) : chosen;
}

static void show_sort_arrow(const struct ppw_table_view *view)
{
    bool descending;
    uint32_t sorted = sorted_column(view, &descending);

    for (unsigned i = 0; i < gtk_tree_view_get_n_columns(view->tree); i++) {
        GtkTreeViewColumn *column = gtk_tree_view_get_column(view->tree, (int)i);

        gtk_tree_view_column_set_sort_indicator(column, ppw_table_column_of(column) == sorted);
        gtk_tree_view_column_set_sort_order(column,
                                            descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
    }
}

static void unfold(const struct ppw_table_view *view, uint32_t row)
{
    g_autoptr(GtkTreePath) path = ppw_table_model_path(ppw_table_view_model(view), row);

    if (path)
        gtk_tree_view_expand_row(view->tree, path, FALSE);
}

/* The first child that is a row of its own, not a part of its parent. */
static uint32_t first_callee(PpwTableModel *model, uint32_t parent)
{
    const struct ppw_table *table = ppw_table_model_result(model)->table;
    uint32_t row, nth = 0;

    do
        row = ppw_order_child(ppw_table_model_order(model), parent, nth++);
    while (row != PPW_NO_ROW && ppw_table_row(table, row)->detail);
    return row;
}

/* Opens the way down to the first matches of a search, or else along the first rows.
 * Returns the row to start on. */
static uint32_t unfold_afresh(const struct ppw_table_view *view)
{
    PpwTableModel *model = ppw_table_view_model(view);
    const struct ppw_order *order = ppw_table_model_order(model);
    uint32_t row = first_callee(model, PPW_NO_ROW), start = row;
    bool to_matches = *view->search && !ppw_table_is_searched_at_top(view->result->table);

    for (unsigned left = to_matches ? MAX_UNFOLDED_MATCHES : PPW_UNFOLDED_LEVELS;
         left && row != PPW_NO_ROW; left--) {
        uint32_t callee = first_callee(model, row);

        if (callee != PPW_NO_ROW)
            unfold(view, row);
        if (callee != PPW_NO_ROW && row == start &&
            (to_matches || !ppw_table_row(view->result->table, row)->source.origin))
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

static void select_row(const struct ppw_table_view *view, uint32_t row)
{
    g_autoptr(GtkTreePath) path = ppw_table_model_path(ppw_table_view_model(view), row);
    g_autoptr(GtkTreePath) parent = path ? gtk_tree_path_copy(path) : NULL;

    if (!path)
        return;
    if (gtk_tree_path_up(parent) && gtk_tree_path_get_depth(parent))
        gtk_tree_view_expand_to_path(view->tree, parent);
    gtk_tree_view_set_cursor(view->tree, path, NULL, FALSE);
}

static void sort_by(struct ppw_table_view *view, GtkTreeViewColumn *column);

static void replace_columns(struct ppw_table_view *view)
{
    gtk_tree_view_set_model(view->tree, NULL);
    ppw_table_columns_set(view->tree, view->result->table);
    for (unsigned i = 0; i < gtk_tree_view_get_n_columns(view->tree); i++)
        g_signal_connect_swapped(gtk_tree_view_get_column(view->tree, (int)i), "clicked",
                                 G_CALLBACK(sort_by), view);
}

static void install(struct ppw_table_view *view, PpwTableModel *model)
{
    PpwTableModel *old = ppw_table_view_model(view);
    bool same_table = old && ppw_table_model_result(old) == view->result;
    bool only_sorted = same_table && g_str_equal(view->search, view->shown_search);
    uint32_t selected =
        same_table && (only_sorted || !*view->search) ? ppw_table_view_selected(view) : PPW_NO_ROW;
    g_autoptr(GArray) unfolded = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    view->replacing = true;
    if (only_sorted)
        gtk_tree_view_map_expanded_rows(view->tree, note_unfolded, unfolded);
    if (!same_table)
        replace_columns(view);
    gtk_tree_view_set_model(view->tree, GTK_TREE_MODEL(model));
    show_sort_arrow(view);
    for (unsigned i = 0; i < unfolded->len; i++)
        unfold(view, g_array_index(unfolded, uint32_t, i));
    uint32_t start = only_sorted ? PPW_NO_ROW : unfold_afresh(view);

    select_row(view, selected == PPW_NO_ROW ? start : selected);
    /* Whoever sorts wants to see what now comes first. */
    if (only_sorted && first_callee(model, PPW_NO_ROW) != PPW_NO_ROW) {
        g_autoptr(GtkTreePath) first = gtk_tree_path_new_first();

        gtk_tree_view_scroll_to_cell(view->tree, first, NULL, FALSE, 0, 0);
    }
    g_free(view->shown_search);
    view->shown_search = g_strdup(view->search);
    view->replacing = false;
    view->events.arranged(view->events.data);
    view->events.selected(view->events.data);
}

struct arranging {
    struct ppw_table_view *view;
    struct ppw_result *result;
    uint32_t column;
    bool descending;
    char *search;
    struct ppw_order *order;
};

static void arrange_rows(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct arranging *job = data;

    job->order = ppw_order_new(job->result->table, job->column, job->descending,
                               *job->search ? job->search : NULL);
}

static void show_rows(void *data)
{
    struct arranging *job = data;
    g_autoptr(PpwTableModel) model = ppw_table_model_new(job->result, g_steal_pointer(&job->order));

    install(job->view, model);
}

static void free_arranging(void *data)
{
    struct arranging *job = data;

    g_clear_pointer(&job->order, ppw_order_free);
    ppw_result_unref(job->result);
    g_free(job->search);
    g_free(job);
}

static void arrange(struct ppw_table_view *view)
{
    static const struct ppw_job_kind kind = { arrange_rows, show_rows, free_arranging };

    if (!view->result)
        return;
    struct arranging *job = g_new(struct arranging, 1);

    *job = (struct arranging){ view, ppw_result_ref(view->result), chosen_column(view),
                               view->descending, .search = g_strdup(view->search) };
    ppw_job_start(&view->job, &kind, job);
}

static void sort_by(struct ppw_table_view *view, GtkTreeViewColumn *column)
{
    const struct ppw_table *shown = ppw_table_model_result(ppw_table_view_model(view))->table;
    const struct ppw_column *clicked = ppw_table_column(shown, ppw_table_column_of(column));
    bool was_descending;
    bool again = sorted_column(view, &was_descending) == ppw_table_column_of(column);

    view->descending = again ? !was_descending : clicked->type != PPW_TYPE_TEXT;
    g_free(view->sort_id);
    view->sort_id = g_strdup(clicked->id);
    arrange(view);
}

void ppw_table_view_show(struct ppw_table_view *view, struct ppw_result *result)
{
    g_clear_pointer(&view->result, ppw_result_unref);
    if (result) {
        view->result = ppw_result_ref(result);
        arrange(view);
        return;
    }
    ppw_job_cancel(&view->job);
    view->replacing = true;
    gtk_tree_view_set_model(view->tree, NULL);
    ppw_table_columns_set(view->tree, NULL);
    view->replacing = false;
    view->events.selected(view->events.data);
}

void ppw_table_view_search(struct ppw_table_view *view, const char *text)
{
    g_free(view->search);
    view->search = g_strstrip(g_strdup(text));
    arrange(view);
}

static void on_selection(struct ppw_table_view *view)
{
    if (!view->replacing)
        view->events.selected(view->events.data);
}

static void toggle_row(GtkTreeView *tree, GtkTreePath *path)
{
    if (!gtk_tree_view_collapse_row(tree, path))
        gtk_tree_view_expand_row(tree, path, FALSE);
}

/* Left and Right fold and unfold, as in other trees. GTK would move between columns. */
static gboolean fold_by_key(GtkTreeView *tree, const GdkEventKey *key)
{
    g_autoptr(GtkTreePath) path = NULL;

    gtk_tree_view_get_cursor(tree, &path, NULL);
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

struct ppw_table_view *ppw_table_view_new(const char *name, struct ppw_table_view_events events)
{
    struct ppw_table_view *view = g_new0(struct ppw_table_view, 1);

    view->events = events;
    view->search = g_strdup("");
    view->tree = g_object_new(GTK_TYPE_TREE_VIEW, "fixed-height-mode", TRUE, "enable-search", FALSE,
                              "enable-grid-lines", GTK_TREE_VIEW_GRID_LINES_HORIZONTAL, NULL);
    view->widget = ppw_scrolled(ppw_named(GTK_WIDGET(view->tree), name), GTK_POLICY_AUTOMATIC);
    ppw_table_columns_add_tooltips(view->tree);
    g_signal_connect_swapped(gtk_tree_view_get_selection(view->tree), "changed",
                             G_CALLBACK(on_selection), view);
    g_signal_connect(view->tree, "row-activated", G_CALLBACK(toggle_row), NULL);
    g_signal_connect(view->tree, "key-press-event", G_CALLBACK(fold_by_key), NULL);
    return view;
}
