/* A menu button whose popover lists the threads. */
#include "analyzer/gui/thread_picker.h"

#include "analyzer/gui/widgets.h"

#define ALL_THREADS "All threads"

struct ppw_thread_picker {
    GtkWidget *button, *label, *popover;
    GtkTreeView *list;
    struct ppw_open_run *run; /* the open run on offer, or NULL */
    int64_t node, thread;
    void (*changed)(void *data);
    void *data;
};

GtkWidget *ppw_thread_picker_widget(const struct ppw_thread_picker *picker)
{
    return picker->button;
}

static char *describe(const struct ppw_records *records, const struct ppw_location *location)
{
    GString *text = g_string_new("");

    if (records->process_count > 1)
        g_string_printf(text, "Node %u, thread %u", location->node, location->thread);
    else
        g_string_printf(text, "Thread %u", location->thread);
    if (location->name && *location->name) {
        g_autofree char *name = ppw_shown(location->name);

        g_string_append_printf(text, " (%s)", name);
    }
    return g_string_free(text, FALSE);
}

static void fill_list(struct ppw_thread_picker *picker)
{
    const struct ppw_records *records = ppw_reader_records(picker->run->reader);
    g_autoptr(GtkListStore) store = gtk_list_store_new(1, G_TYPE_STRING);

    gtk_list_store_insert_with_values(store, NULL, -1, 0, ALL_THREADS, -1);
    for (uint32_t i = 0; i < records->location_count; i++) {
        g_autofree char *text = describe(records, &records->locations[i]);

        gtk_list_store_insert_with_values(store, NULL, -1, 0, text, -1);
    }
    gtk_tree_view_set_model(picker->list, GTK_TREE_MODEL(store));
}

static void pick(struct ppw_thread_picker *picker, GtkTreePath *path)
{
    int index = gtk_tree_path_get_indices(path)[0];
    const struct ppw_location *locations = ppw_reader_records(picker->run->reader)->locations;

    picker->node = index ? (int64_t)locations[index - 1].node : PPW_ALL;
    picker->thread = index ? (int64_t)locations[index - 1].thread : PPW_ALL;
    gtk_widget_hide(picker->popover);
    picker->changed(picker->data);
}

void ppw_thread_picker_apply(struct ppw_thread_picker *picker, struct ppw_open_run *run,
                             struct ppw_query *query)
{
    struct ppw_open_run *open = run && run->reader ? run : NULL;
    g_autofree char *chosen = NULL;

    /* While the list is open, its rows mean the snapshot that filled it. */
    if (open != picker->run &&
        !(ppw_open_run_is_same(open, picker->run) && gtk_widget_get_visible(picker->popover))) {
        gtk_widget_hide(picker->popover);
        g_clear_pointer(&picker->run, ppw_open_run_unref);
        picker->run = open ? ppw_open_run_ref(open) : NULL;
    }
    gtk_widget_set_sensitive(picker->button, open != NULL);
    if (!open)
        return;
    const struct ppw_records *records = ppw_reader_records(open->reader);

    for (uint32_t i = 0; i < records->location_count && !chosen; i++)
        if (records->locations[i].node == picker->node &&
            records->locations[i].thread == picker->thread)
            chosen = describe(records, &records->locations[i]);
    if (!chosen)
        picker->node = picker->thread = PPW_ALL;
    gtk_label_set_text(GTK_LABEL(picker->label), chosen ? chosen : ALL_THREADS);
    query->node = picker->node;
    query->thread = picker->thread;
}

static void on_toggled(struct ppw_thread_picker *picker, GtkToggleButton *button)
{
    if (gtk_toggle_button_get_active(button) && picker->run)
        fill_list(picker);
}

static GtkWidget *new_list(struct ppw_thread_picker *picker)
{
    GtkTreeViewColumn *column =
        gtk_tree_view_column_new_with_attributes("", gtk_cell_renderer_text_new(), "text", 0, NULL);

    picker->list = g_object_new(GTK_TYPE_TREE_VIEW, "headers-visible", FALSE, "fixed-height-mode",
                                TRUE, "activate-on-single-click", TRUE, "hover-selection", TRUE,
                                "enable-search", FALSE, NULL);
    gtk_tree_view_column_set_sizing(column, GTK_TREE_VIEW_COLUMN_FIXED);
    gtk_tree_view_append_column(picker->list, column);
    g_signal_connect_swapped(picker->list, "row-activated", G_CALLBACK(pick), picker);

    GtkWidget *scrolled =
        ppw_scrolled(ppw_named(GTK_WIDGET(picker->list), "Threads"), GTK_POLICY_NEVER);

    g_object_set(scrolled, "width-request", 260, "propagate-natural-height", TRUE,
                 "max-content-height", 320, "margin", 4, NULL);
    return scrolled;
}

struct ppw_thread_picker *ppw_thread_picker_new(void (*changed)(void *data), void *data)
{
    struct ppw_thread_picker *picker = g_new(struct ppw_thread_picker, 1);

    *picker = (struct ppw_thread_picker){ .node = PPW_ALL, .thread = PPW_ALL, changed, data };
    picker->label = ppw_label_shortened(ppw_label_new(ALL_THREADS, NULL), PANGO_ELLIPSIZE_END);
    gtk_label_set_max_width_chars(GTK_LABEL(picker->label), 22);
    picker->button = ppw_drop_button(picker->label, "Thread", new_list(picker));
    picker->popover = GTK_WIDGET(gtk_menu_button_get_popover(GTK_MENU_BUTTON(picker->button)));
    g_signal_connect_swapped(picker->button, "toggled", G_CALLBACK(on_toggled), picker);
    return picker;
}
