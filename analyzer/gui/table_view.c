/* Arranges rows on a worker, and keeps the user's place from one arrangement to the next. */
#include "analyzer/gui/table_view.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/table_columns.h"
#include "analyzer/gui/table_folding.h"
#include "analyzer/gui/table_place.h"
#include "analyzer/gui/widgets.h"

#define PAGES_AHEAD 4
/* The hot path ends where no child has this much of its parent. */
#define HOT_SHARE 0.25

struct ppw_table_view {
    GtkWidget *widget;
    GtkTreeView *tree;
    struct ppw_session *session;
    const char *part; /* of the layout */
    struct ppw_table_view_events events;
    struct ppw_result *result; /* the latest; the model may still hold the one before */
    char *search, *shown_search;
    bool replacing;
    unsigned growth_idle;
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

static const struct ppw_table *shown_table(const struct ppw_table_view *view)
{
    return ppw_table_model_result(ppw_table_view_model(view))->table;
}

static uint32_t kept_column(const struct ppw_table_view *view, const struct ppw_table *table,
                            const char *key)
{
    g_autofree char *id = ppw_session_layout(view->session, view->part, key);
    uint32_t column = id ? ppw_table_find_column(table, id) : PPW_NO_COLUMN;

    return column == PPW_NO_COLUMN ? ppw_table_rank_column(table) : column;
}

static uint32_t sorted_column(const struct ppw_table_view *view, const struct ppw_table *table,
                              bool *descending)
{
    g_autofree char *id = ppw_session_layout(view->session, view->part, "sort");
    g_autofree char *reverse = ppw_session_layout(view->session, view->part, "reverse");
    uint32_t column = id ? ppw_table_find_column(table, id) : PPW_NO_COLUMN;

    *descending = column == PPW_NO_COLUMN || ppw_sorts_downwards(table, column) != !!reverse;
    return column == PPW_NO_COLUMN ? ppw_table_rank_column(table) : column;
}

void ppw_table_view_add_options(const struct ppw_table_view *view, GPtrArray *words)
{
    const struct ppw_table *table = shown_table(view);
    bool descending;
    uint32_t column = sorted_column(view, table, &descending);

    if (column != ppw_table_rank_column(table) || !descending) {
        g_ptr_array_add(words, g_strconcat("--sort=", ppw_table_column(table, column)->id, NULL));
        if (descending != ppw_sorts_downwards(table, column))
            g_ptr_array_add(words, g_strdup("--reverse"));
    }
    if (*view->search)
        g_ptr_array_add(words, g_strconcat("--search=", view->search, NULL));
}

uint32_t ppw_table_view_metric(const struct ppw_table_view *view)
{
    const struct ppw_table *table = shown_table(view);

    return ppw_table_rank_column(table) == PPW_NO_COLUMN ? PPW_NO_COLUMN
                                                         : kept_column(view, table, "metric");
}

static void show_sorting(const struct ppw_table_view *view)
{
    bool descending;
    uint32_t sorted = sorted_column(view, shown_table(view), &descending);

    for (unsigned i = 0; i < gtk_tree_view_get_n_columns(view->tree); i++) {
        GtkTreeViewColumn *column = gtk_tree_view_get_column(view->tree, (int)i);

        gtk_tree_view_column_set_sort_indicator(column, ppw_table_column_of(column) == sorted);
        gtk_tree_view_column_set_sort_order(column,
                                            descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
    }
    ppw_table_columns_set_metric(view->tree, ppw_table_view_metric(view));
}

bool ppw_table_view_select(const struct ppw_table_view *view, uint32_t row)
{
    ppw_table_model_grow_to(ppw_table_view_model(view), row);
    g_autoptr(GtkTreePath) path = ppw_table_model_path(ppw_table_view_model(view), row);
    g_autoptr(GtkTreePath) parent = path ? gtk_tree_path_copy(path) : NULL;

    if (!path)
        return false;
    if (gtk_tree_path_up(parent) && gtk_tree_path_get_depth(parent))
        gtk_tree_view_expand_to_path(view->tree, parent);
    gtk_tree_view_set_cursor(view->tree, path, NULL, FALSE);
    return true;
}

void ppw_table_view_follow_hot_path(const struct ppw_table_view *view)
{
    const struct ppw_table *table = shown_table(view);
    const struct ppw_order *order = ppw_table_model_order(ppw_table_view_model(view));
    uint32_t row = ppw_table_view_selected(view), metric = ppw_table_view_metric(view);

    for (uint32_t hottest = row; hottest != PPW_NO_ROW && metric != PPW_NO_COLUMN;) {
        double most = HOT_SHARE * ppw_cell_number(ppw_table_cell(table, hottest, metric));

        row = hottest;
        hottest = PPW_NO_ROW;
        for (uint32_t nth = 0; nth < ppw_order_child_count(order, row); nth++) {
            uint32_t child = ppw_order_child(order, row, nth);
            double value = ppw_cell_number(ppw_table_cell(table, child, metric));

            if (!ppw_table_row(table, child)->detail && value > most) {
                most = value;
                hottest = child;
            }
        }
    }
    ppw_table_view_select(view, row);
}

/* The layout lists the columns that the user has switched from how they start. */
static char **switched_columns(const struct ppw_table_view *view)
{
    g_autofree char *kept = ppw_session_layout(view->session, view->part, "switched");

    return g_strsplit(kept ? kept : "", ",", -1);
}

bool ppw_table_view_shows(const struct ppw_table_view *view, const struct ppw_column *column)
{
    g_auto(GStrv) switched = switched_columns(view);

    return column->hidden == g_strv_contains((const char *const *)switched, column->id);
}

static void sort_by(struct ppw_table_view *view, GtkTreeViewColumn *clicked);

static void replace_columns(struct ppw_table_view *view, PpwTableModel *model)
{
    const struct ppw_table *table = ppw_table_model_result(model)->table;
    bool *shown = g_new0(bool, ppw_table_column_count(table) + 1);
    bool any = false;

    for (uint32_t i = 0; i < ppw_table_column_count(table); i++)
        any |= shown[i] = ppw_table_view_shows(view, ppw_table_column(table, i));
    shown[0] |= !any;
    ppw_table_columns_set(view->tree, model, shown);
    g_free(shown);
    for (unsigned i = 0; i < gtk_tree_view_get_n_columns(view->tree); i++)
        g_signal_connect_swapped(gtk_tree_view_get_column(view->tree, (int)i), "clicked",
                                 G_CALLBACK(sort_by), view);
}

void ppw_table_view_switch_column(struct ppw_table_view *view, const struct ppw_column *column)
{
    g_auto(GStrv) switched = switched_columns(view);
    g_autoptr(GString) kept = g_string_new("");

    for (char **id = switched; *id; id++)
        if (!g_str_equal(*id, column->id))
            g_string_append_printf(kept, ",%s", *id);
    if (!g_strv_contains((const char *const *)switched, column->id))
        g_string_append_printf(kept, ",%s", column->id);
    ppw_session_set_layout(view->session, view->part, "switched", kept->str + (kept->len > 0));
    replace_columns(view, ppw_table_view_model(view));
    show_sorting(view);
}

/* A later snapshot of the same run: the selected row, the unfolded ones and the scrolling stay. */
static void advance(struct ppw_table_view *view, PpwTableModel *model, struct ppw_extents *extents)
{
    g_autoptr(PpwTableModel) old = g_object_ref(ppw_table_view_model(view));
    g_autoptr(GArray) unfolded = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GtkTreePath) top = NULL;
    uint32_t selected = ppw_table_place_find(old, ppw_table_view_selected(view), model);

    gtk_tree_view_get_visible_range(view->tree, &top, NULL);
    ppw_list_unfolded(view->tree, unfolded);
    gtk_tree_view_set_model(view->tree, NULL);
    ppw_table_columns_set_extents(view->tree, extents);
    if (ppw_table_place_same_columns(old, model))
        ppw_table_columns_widen(view->tree, model);
    else
        replace_columns(view, model);
    uint32_t first = top ? ppw_order_child(ppw_table_model_order(model), PPW_NO_ROW,
                                           gtk_tree_path_get_indices(top)[0])
                         : PPW_NO_ROW;

    if (first != PPW_NO_ROW)
        ppw_table_model_grow_to(model, first);
    gtk_tree_view_set_model(view->tree, GTK_TREE_MODEL(model));
    show_sorting(view);
    for (unsigned i = 0; i < unfolded->len; i++)
        ppw_unfold(view->tree,
                   ppw_table_place_find(old, g_array_index(unfolded, uint32_t, i), model));
    ppw_table_view_select(
        view, selected == PPW_NO_ROW ? ppw_unfold_afresh(view->tree, *view->search) : selected);
    if (top)
        ppw_scroll_to_row(view->tree, top);
}

static void install(struct ppw_table_view *view, PpwTableModel *model, struct ppw_extents **extents)
{
    PpwTableModel *old = ppw_table_view_model(view);
    bool same_table = old && ppw_table_model_result(old) == view->result;
    bool only_sorted = same_table && g_str_equal(view->search, view->shown_search);
    uint32_t selected =
        same_table && (only_sorted || !*view->search) ? ppw_table_view_selected(view) : PPW_NO_ROW;
    g_autoptr(GArray) unfolded = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    if (only_sorted)
        ppw_list_unfolded(view->tree, unfolded);
    if (!same_table) {
        gtk_tree_view_set_model(view->tree, NULL);
        ppw_table_columns_set_extents(view->tree, g_steal_pointer(extents));
        replace_columns(view, model);
    }
    gtk_tree_view_set_model(view->tree, GTK_TREE_MODEL(model));
    show_sorting(view);
    for (unsigned i = 0; i < unfolded->len; i++)
        ppw_unfold(view->tree, g_array_index(unfolded, uint32_t, i));
    uint32_t start = only_sorted ? ppw_first_callee(model, PPW_NO_ROW)
                                 : ppw_unfold_afresh(view->tree, *view->search);
    g_autoptr(GtkTreePath) near = ppw_table_model_path(model, selected);

    /* A sort lets go of a row that it has put far down. The end of a search shows it in place. */
    ppw_table_view_select(view,
                          selected == PPW_NO_ROW || (only_sorted && !near) ? start : selected);
    /* Whoever sorts wants to see what now comes first. */
    if (only_sorted && ppw_first_callee(model, PPW_NO_ROW) != PPW_NO_ROW) {
        g_autoptr(GtkTreePath) first = gtk_tree_path_new_first();

        gtk_tree_view_scroll_to_cell(view->tree, first, NULL, FALSE, 0, 0);
    }
}

struct arranging {
    struct ppw_table_view *view;
    struct ppw_result *result;
    uint32_t column;
    bool descending;
    char *search;
    bool is_new;
    struct ppw_order *order;
    struct ppw_extents *extents;
};

static void arrange_rows(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct arranging *job = data;

    job->order = ppw_order_new(job->result->table, job->column, job->descending,
                               *job->search ? job->search : NULL);
    job->extents = job->is_new ? ppw_extents_new(job->result->table) : NULL;
}

static void show_rows(void *data)
{
    struct arranging *job = data;
    struct ppw_table_view *view = job->view;
    PpwTableModel *old = ppw_table_view_model(view);
    g_autoptr(PpwTableModel) model = ppw_table_model_new(job->result, g_steal_pointer(&job->order));

    view->replacing = true;
    if (job->is_new && old && ppw_result_same_subject(ppw_table_model_result(old), job->result) &&
        g_str_equal(view->search, view->shown_search))
        advance(view, model, g_steal_pointer(&job->extents));
    else
        install(view, model, &job->extents);
    g_free(view->shown_search);
    view->shown_search = g_strdup(view->search);
    view->replacing = false;
    view->events.arranged(view->events.data);
    view->events.selected(view->events.data);
}

static void free_arranging(void *data)
{
    struct arranging *job = data;

    g_clear_pointer(&job->order, ppw_order_free);
    ppw_result_unref(job->result);
    g_free(job->extents);
    g_free(job->search);
    g_free(job);
}

static void arrange(struct ppw_table_view *view)
{
    static const struct ppw_job_kind kind = { arrange_rows, show_rows, free_arranging };

    if (!view->result)
        return;
    struct arranging *job = g_new(struct arranging, 1);
    PpwTableModel *old = ppw_table_view_model(view);

    *job = (struct arranging){ view, ppw_result_ref(view->result), .search = g_strdup(view->search),
                               .is_new = !old || ppw_table_model_result(old) != view->result };
    job->column = sorted_column(view, view->result->table, &job->descending);
    ppw_job_start(&view->job, &kind, job);
}

static void sort(struct ppw_table_view *view, uint32_t column, bool reverse)
{
    const struct ppw_column *chosen = ppw_table_column(shown_table(view), column);

    ppw_session_set_layout(view->session, view->part, "sort", chosen->id);
    ppw_session_set_layout(view->session, view->part, "reverse", reverse ? "yes" : NULL);
    if (ppw_is_metric(chosen))
        ppw_session_set_layout(view->session, view->part, "metric", chosen->id);
    arrange(view);
}

static void sort_by(struct ppw_table_view *view, GtkTreeViewColumn *clicked)
{
    uint32_t column = ppw_table_column_of(clicked);
    bool descending;
    bool again = sorted_column(view, shown_table(view), &descending) == column;

    sort(view, column, again && descending == ppw_sorts_downwards(shown_table(view), column));
}

void ppw_table_view_set_metric(struct ppw_table_view *view, uint32_t column)
{
    if (!ppw_table_view_shows(view, ppw_table_column(shown_table(view), column)))
        ppw_table_view_switch_column(view, ppw_table_column(shown_table(view), column));
    for (unsigned i = 0; i < gtk_tree_view_get_n_columns(view->tree); i++)
        if (ppw_table_column_of(gtk_tree_view_get_column(view->tree, (int)i)) == column)
            gtk_tree_view_scroll_to_cell(view->tree, NULL,
                                         gtk_tree_view_get_column(view->tree, (int)i), FALSE, 0, 0);
    sort(view, column, false);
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
    ppw_table_columns_set(view->tree, NULL, NULL);
    view->replacing = false;
    view->events.selected(view->events.data);
}

void ppw_table_view_search(struct ppw_table_view *view, const char *text)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));

    if (g_str_equal(stripped, view->search))
        return;
    g_free(view->search);
    view->search = g_steal_pointer(&stripped);
    arrange(view);
}

static void on_selection(struct ppw_table_view *view)
{
    if (!view->replacing)
        view->events.selected(view->events.data);
}

static void on_activated(const struct ppw_table_view *view, GtkTreePath *path)
{
    if (!view->events.activated(view->events.data) && !gtk_tree_view_collapse_row(view->tree, path))
        gtk_tree_view_expand_row(view->tree, path, FALSE);
}

static gboolean on_menu_key(const struct ppw_table_view *view)
{
    view->events.menu(view->events.data, GTK_WIDGET(view->tree), NULL);
    return GDK_EVENT_STOP;
}

static gboolean on_button(const struct ppw_table_view *view, const GdkEvent *event)
{
    g_autoptr(GtkTreePath) path = NULL;

    if (!gdk_event_triggers_context_menu(event))
        return GDK_EVENT_PROPAGATE;
    if (event->button.window == gtk_tree_view_get_bin_window(view->tree) &&
        gtk_tree_view_get_path_at_pos(view->tree, (int)event->button.x, (int)event->button.y, &path,
                                      NULL, NULL, NULL))
        gtk_tree_view_set_cursor(view->tree, path, NULL, FALSE);
    view->events.menu(view->events.data, GTK_WIDGET(view->tree), event);
    return GDK_EVENT_STOP;
}

static gboolean grow_near_end(void *data)
{
    struct ppw_table_view *view = data;
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view->tree));

    view->growth_idle = 0;
    if (ppw_table_view_model(view) &&
        gtk_adjustment_get_upper(scroll) - gtk_adjustment_get_value(scroll) <
            PAGES_AHEAD * gtk_adjustment_get_page_size(scroll))
        ppw_table_model_grow(ppw_table_view_model(view));
    return G_SOURCE_REMOVE;
}

static void on_scroll(struct ppw_table_view *view)
{
    if (!view->growth_idle)
        view->growth_idle = g_idle_add(grow_near_end, view);
}

struct ppw_table_view *ppw_table_view_new(const struct ppw_view *of, struct ppw_session *session,
                                          struct ppw_table_view_events events)
{
    struct ppw_table_view *view = g_new0(struct ppw_table_view, 1);

    view->session = session;
    view->part = of->name;
    view->events = events;
    view->search = g_strdup("");
    view->tree = g_object_new(GTK_TYPE_TREE_VIEW, "fixed-height-mode", TRUE, "enable-search", FALSE,
                              "enable-grid-lines", GTK_TREE_VIEW_GRID_LINES_HORIZONTAL, NULL);
    view->widget = ppw_scrolled(ppw_named(GTK_WIDGET(view->tree), of->title), GTK_POLICY_AUTOMATIC);
    ppw_table_columns_add_tooltips(view->tree);
    g_signal_connect_swapped(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view->tree)),
                             "value-changed", G_CALLBACK(on_scroll), view);
    g_signal_connect_swapped(gtk_tree_view_get_selection(view->tree), "changed",
                             G_CALLBACK(on_selection), view);
    g_signal_connect_swapped(view->tree, "row-activated", G_CALLBACK(on_activated), view);
    g_signal_connect_swapped(view->tree, "button-press-event", G_CALLBACK(on_button), view);
    g_signal_connect_swapped(view->tree, "popup-menu", G_CALLBACK(on_menu_key), view);
    g_signal_connect(view->tree, "key-press-event", G_CALLBACK(ppw_fold_by_key), NULL);
    return view;
}
