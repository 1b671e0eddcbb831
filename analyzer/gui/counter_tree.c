/* Asks the agent for its machine's counters, and shows those that the search finds. */
#include "analyzer/gui/counter_tree.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/widgets.h"

#include <string.h>

enum {
    NAME,
    DESCRIPTION,
    IS_COUNTER, /* else it only holds sub-events */
    IS_AVAILABLE,
    COLUMNS
};

struct ppw_counter_tree {
    struct ppw_counter_tree_owner owner;
    GtkWidget *widget, *search, *unavailable, *status;
    GtkTreeView *view;
    ppw_connection *connection;
    const GArray *counters; /* the connection's; NULL until the machine has answered */
    GCancellable *job;
};

GtkWidget *ppw_counter_tree_widget(const struct ppw_counter_tree *tree)
{
    return tree->widget;
}

static const struct ppw_offer *counter_at(const struct ppw_counter_tree *tree, unsigned nth)
{
    return &g_array_index(tree->counters, struct ppw_offer, nth);
}

/* Why a name may not count here. NULL if it does, or the machine has yet to answer. */
static const char *doubt_about(const struct ppw_counter_tree *tree, const char *name)
{
    for (unsigned i = 0; tree->counters && i < tree->counters->len; i++)
        if (g_str_equal(counter_at(tree, i)->name, name))
            return counter_at(tree, i)->problem;
    return tree->counters ? "not in this machine's list" : NULL;
}

static void on_remove(GObject *button, const struct ppw_counter_tree *tree)
{
    g_autofree char *name = g_strdup(g_object_get_data(button, "counter"));

    tree->owner.toggle(tree->owner.data, name);
}

GtkWidget *ppw_counter_tree_chosen_row(const struct ppw_counter_tree *tree, const char *alias,
                                       const char *name)
{
    const char *doubt = doubt_about(tree, name);
    g_autofree char *shown = ppw_shown(name), *action = g_strconcat("Remove ", shown, NULL);
    GtkWidget *remove = ppw_icon_button(GTK_TYPE_BUTTON, "list-remove-symbolic", action);
    GtkWidget *label = ppw_label_shortened(ppw_label_new(name, NULL), PANGO_ELLIPSIZE_MIDDLE);
    GtkGrid *row = GTK_GRID(gtk_grid_new());

    gtk_widget_set_hexpand(label, TRUE);
    if (alias) {
        GtkWidget *tag = ppw_label_new(alias, GTK_STYLE_CLASS_MONOSPACE);

        gtk_label_set_width_chars(GTK_LABEL(tag), 7);
        gtk_grid_attach(row, ppw_styled(tag, GTK_STYLE_CLASS_DIM_LABEL), 0, 0, 1, 1);
    }
    gtk_grid_attach(row, label, 1, 0, 1, 1);
    gtk_grid_attach(row, remove, 2, 0, 1, 1);
    if (doubt)
        gtk_grid_attach(row, ppw_label_wrapped(ppw_label_new(doubt, GTK_STYLE_CLASS_DIM_LABEL)), 1,
                        1, 2, 1);
    g_object_set_data_full(G_OBJECT(remove), "counter", g_strdup(name), g_free);
    g_signal_connect(remove, "clicked", G_CALLBACK(on_remove), (void *)tree);
    return GTK_WIDGET(row);
}

GtkWidget *ppw_domain_combo_new(void)
{
    static const char *const domains[][2] = { { "user", "In the program" },
                                              { "kernel", "In the kernel" },
                                              { "all", "In program and kernel" } };
    GtkComboBoxText *combo = ppw_combo_new("Domain", "Where events count", 24);

    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        gtk_combo_box_text_append(combo, domains[i][0], domains[i][1]);
    return GTK_WIDGET(combo);
}

static bool has_words(const struct ppw_offer *counter, char **words)
{
    for (; *words; words++)
        if (!strcasestr(counter->name, *words) &&
            !(counter->description && strcasestr(counter->description, *words)))
            return false;
    return true;
}

/* A name with a colon goes under the event before it. `events` has the top rows by name. */
static void add_row(GtkTreeStore *store, GHashTable *events, const struct ppw_offer *counter)
{
    char *event = g_strndup(counter->name, strcspn(counter->name, ":"));
    bool is_sub_event = counter->name[strlen(event)];
    GtkTreeIter *top = g_hash_table_lookup(events, event), row;
    g_autofree char *description = ppw_shown(counter->problem       ? counter->problem
                                             : counter->description ? counter->description
                                                                    : "");

    if (!top) {
        top = g_new(GtkTreeIter, 1);
        gtk_tree_store_insert_with_values(store, top, NULL, -1, NAME, event, IS_AVAILABLE, TRUE,
                                          -1);
        g_hash_table_insert(events, g_steal_pointer(&event), top);
    }
    if (is_sub_event)
        gtk_tree_store_append(store, &row, top);
    gtk_tree_store_set(store, is_sub_event ? &row : top, NAME, counter->name, DESCRIPTION,
                       description, IS_COUNTER, TRUE, IS_AVAILABLE, !counter->problem, -1);
    g_free(event);
}

static bool is_listed(const struct ppw_counter_tree *tree, const struct ppw_offer *counter)
{
    return tree->owner.kinds & (counter->is_virtual ? PPW_VIRTUAL_COUNTERS : PPW_EVENTS);
}

static void fill(const struct ppw_counter_tree *tree)
{
    const char *sought = gtk_entry_get_text(GTK_ENTRY(tree->search));
    bool shows_all = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(tree->unavailable));
    g_auto(GStrv) words = g_strsplit(sought, " ", -1);
    g_autoptr(GHashTable) events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GtkTreeStore) store =
        gtk_tree_store_new(COLUMNS, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_BOOLEAN, G_TYPE_BOOLEAN);
    unsigned found = 0, unavailable = 0;

    if (!tree->counters)
        return;
    for (unsigned i = 0; i < tree->counters->len; i++) {
        const struct ppw_offer *counter = counter_at(tree, i);

        if (!is_listed(tree, counter) || !has_words(counter, words))
            continue;
        found++;
        unavailable += counter->problem != NULL;
        if (shows_all || !counter->problem)
            add_row(store, events, counter);
    }
    gtk_tree_view_set_model(tree->view, GTK_TREE_MODEL(store));
    if (*sought)
        gtk_tree_view_expand_all(tree->view);

    g_autofree char *status =
        g_strdup_printf("%u can be counted here, %u cannot", found - unavailable, unavailable);

    ppw_label_set(tree->status, found     ? status
                                : *sought ? "None found. Enter chooses the name as typed."
                                          : "This machine has none.");
}

void ppw_counter_tree_fail(struct ppw_counter_tree *tree, const GError *error)
{
    tree->counters = NULL;
    gtk_tree_view_set_model(tree->view, NULL);
    ppw_label_set(tree->status, error->message);
}

static void take_answer(void *data, GAsyncResult *result)
{
    struct ppw_counter_tree *tree = data;
    g_autoptr(GError) error = NULL;
    const struct ppw_description *description = ppw_connection_describe_finish(result, &error);

    if (description)
        tree->counters = description->counters;
    else
        ppw_counter_tree_fail(tree, error);
    fill(tree);
    tree->owner.listed(tree->owner.data);
}

void ppw_counter_tree_list(struct ppw_counter_tree *tree, ppw_connection *connection,
                           const char *domain)
{
    void *call = ppw_call_new(&tree->job, take_answer, tree);

    if (!tree->connection)
        tree->connection = ppw_connection_ref(connection);
    ppw_label_set(tree->status, "Trying each counter…");
    ppw_connection_describe(connection, domain, tree->job, ppw_call_return, call);
}

/* NULL for a row that is no counter. */
static char *counter_of(GtkTreeModel *model, GtkTreeIter *row)
{
    g_autofree char *name = NULL;
    gboolean is_counter;

    gtk_tree_model_get(model, row, NAME, &name, IS_COUNTER, &is_counter, -1);
    return is_counter ? g_steal_pointer(&name) : NULL;
}

static void fill_check(GtkTreeViewColumn *column, GtkCellRenderer *check, GtkTreeModel *model,
                       GtkTreeIter *row, void *data)
{
    const struct ppw_counter_tree *tree = data;
    g_autofree char *name = counter_of(model, row);

    (void)column;
    g_object_set(check, "visible", name != NULL, "active",
                 name && tree->owner.is_chosen(tree->owner.data, name), NULL);
}

static gboolean redraw_row(GtkTreeModel *model, GtkTreePath *path, GtkTreeIter *row, void *unused)
{
    (void)unused;
    gtk_tree_model_row_changed(model, path, row);
    return FALSE;
}

void ppw_counter_tree_show_choice(const struct ppw_counter_tree *tree)
{
    if (gtk_tree_view_get_model(tree->view))
        gtk_tree_model_foreach(gtk_tree_view_get_model(tree->view), redraw_row, NULL);
}

static void on_row(const struct ppw_counter_tree *tree, GtkTreePath *path)
{
    GtkTreeModel *model = gtk_tree_view_get_model(tree->view);
    GtkTreeIter row;
    g_autofree char *name =
        gtk_tree_model_get_iter(model, &row, path) ? counter_of(model, &row) : NULL;

    if (name)
        tree->owner.toggle(tree->owner.data, name);
    else if (!gtk_tree_view_collapse_row(tree->view, path))
        gtk_tree_view_expand_row(tree->view, path, FALSE);
}

/* For raw codes, and the events of another machine. */
static void choose_typed(const struct ppw_counter_tree *tree)
{
    g_autofree char *name = g_strstrip(g_strdup(gtk_entry_get_text(GTK_ENTRY(tree->search))));

    if (*name && !tree->owner.is_chosen(tree->owner.data, name))
        tree->owner.toggle(tree->owner.data, name);
    gtk_editable_select_region(GTK_EDITABLE(tree->search), 0, -1);
}

static void add_column(struct ppw_counter_tree *tree, const char *title, int text, int width)
{
    GtkTreeViewColumn *column =
        g_object_new(GTK_TYPE_TREE_VIEW_COLUMN, "title", title, "sizing",
                     GTK_TREE_VIEW_COLUMN_FIXED, "fixed-width", width, "resizable", TRUE, NULL);
    GtkCellRenderer *words =
        g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize", PANGO_ELLIPSIZE_END, NULL);

    if (text == NAME) {
        GtkCellRenderer *check =
            g_object_new(GTK_TYPE_CELL_RENDERER_TOGGLE, "mode", GTK_CELL_RENDERER_MODE_INERT, NULL);

        gtk_tree_view_column_pack_start(column, check, FALSE);
        gtk_tree_view_column_set_cell_data_func(column, check, fill_check, tree, NULL);
    }
    gtk_tree_view_column_pack_start(column, words, TRUE);
    gtk_tree_view_column_set_attributes(column, words, "text", text, "sensitive", IS_AVAILABLE,
                                        NULL);
    gtk_tree_view_append_column(tree->view, column);
}

static gboolean describe_row(GtkTreeView *view, int x, int y, gboolean by_keyboard,
                             GtkTooltip *tooltip)
{
    g_autofree char *description = NULL;
    GtkTreeModel *model;
    GtkTreeIter row;

    if (gtk_tree_view_get_tooltip_context(view, &x, &y, by_keyboard, &model, NULL, &row))
        gtk_tree_model_get(model, &row, DESCRIPTION, &description, -1);
    gtk_tooltip_set_text(tooltip, description);
    return description && *description;
}

static void free_tree(void *data)
{
    struct ppw_counter_tree *tree = data;

    g_clear_pointer(&tree->connection, ppw_connection_unref);
    g_free(tree);
}

struct ppw_counter_tree *ppw_counter_tree_new(struct ppw_counter_tree_owner owner)
{
    struct ppw_counter_tree *tree = g_new(struct ppw_counter_tree, 1);
    GtkWidget *bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10);

    *tree = (struct ppw_counter_tree){
        owner,
        gtk_box_new(GTK_ORIENTATION_VERTICAL, 6),
        ppw_named(gtk_search_entry_new(), "Search counters"),
        gtk_check_button_new_with_mnemonic("Show _unavailable"),
        ppw_label_wrapped(ppw_label_new("Asking the agent…", GTK_STYLE_CLASS_DIM_LABEL)),
        .view = g_object_new(GTK_TYPE_TREE_VIEW, "activate-on-single-click", TRUE, "enable-search",
                             FALSE, "has-tooltip", TRUE, NULL),
    };
    add_column(tree, "Event", NAME, 250);
    add_column(tree, "Description", DESCRIPTION, 200);
    gtk_tree_view_set_fixed_height_mode(tree->view, TRUE);

    GtkWidget *scrolled =
        ppw_scrolled(ppw_named(GTK_WIDGET(tree->view), "Events"), GTK_POLICY_AUTOMATIC);

    gtk_scrolled_window_set_shadow_type(GTK_SCROLLED_WINDOW(scrolled), GTK_SHADOW_IN);
    gtk_box_pack_start(GTK_BOX(bar), tree->search, TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(bar), tree->unavailable);
    gtk_container_add(GTK_CONTAINER(tree->widget), bar);
    gtk_box_pack_start(GTK_BOX(tree->widget), scrolled, TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(tree->widget), tree->status);
    g_signal_connect_swapped(tree->search, "changed", G_CALLBACK(fill), tree);
    g_signal_connect_swapped(tree->search, "activate", G_CALLBACK(choose_typed), tree);
    g_signal_connect_swapped(tree->unavailable, "toggled", G_CALLBACK(fill), tree);
    g_signal_connect_swapped(tree->view, "row-activated", G_CALLBACK(on_row), tree);
    g_signal_connect(tree->view, "query-tooltip", G_CALLBACK(describe_row), NULL);
    g_signal_connect_swapped(tree->widget, "destroy", G_CALLBACK(ppw_job_cancel), &tree->job);
    g_object_set_data_full(G_OBJECT(tree->widget), "tree", tree, free_tree);
    return tree;
}
