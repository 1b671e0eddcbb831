/* A row stands for one request: its name, and after that whatever the user types. */
#include "analyzer/gui/monitor/probe_list.h"

#include "analyzer/gui/widgets.h"

#include <string.h>

struct row {
    struct ppw_draft *draft;
    GtkWidget *check, *options;
};

int ppw_probes_place(const GPtrArray *requests, const char *name)
{
    size_t length = strlen(name);

    for (unsigned i = 0; i < requests->len; i++) {
        const char *request = requests->pdata[i];

        if (strncmp(request, name, length) == 0 && (!request[length] || request[length] == ' '))
            return (int)i;
    }
    return -1;
}

void ppw_probes_choose(GPtrArray *requests, const char *name, const char *options)
{
    int place = ppw_probes_place(requests, name);

    if (place >= 0)
        g_ptr_array_remove_index(requests, place);
    if (options)
        g_ptr_array_insert(requests, place, g_strchomp(g_strconcat(name, " ", options, NULL)));
}

static void on_row(const struct row *row)
{
    bool is_chosen = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(row->check));

    ppw_probes_choose(row->draft->settings->probes, g_object_get_data(G_OBJECT(row->check), "name"),
                      is_chosen ? gtk_entry_get_text(GTK_ENTRY(row->options)) : NULL);
    gtk_widget_set_sensitive(row->options, is_chosen);
    row->draft->changed(row->draft->data);
}

static void add_row(GtkWidget *list, struct ppw_draft *draft, const struct ppw_offer *probe)
{
    const GPtrArray *requests = draft->settings->probes;
    int place = ppw_probes_place(requests, probe->name);
    g_autofree char *name = ppw_shown(probe->name), *title = g_strconcat("Options of ", name, NULL);
    g_autofree char *options =
        g_strchug(ppw_shown(place < 0 ? "" : (char *)requests->pdata[place] + strlen(probe->name)));
    const char *text = probe->problem ? probe->problem : probe->description;
    struct row *row = g_new(struct row, 1);
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 12, NULL);

    *row = (struct row){
        draft,
        g_object_new(GTK_TYPE_CHECK_BUTTON, "label", name, "active", place >= 0, "hexpand", TRUE,
                     NULL),
        ppw_named(g_object_new(GTK_TYPE_ENTRY, "text", options, "placeholder-text", "Options",
                               "tooltip-text", "Such as period=0.5 or events=sched:sched_switch",
                               "sensitive", place >= 0, "valign", GTK_ALIGN_CENTER, "width-chars",
                               16, NULL),
                  title),
    };
    gtk_widget_set_sensitive(row->check, !probe->problem || place >= 0);
    ppw_label_shortened(gtk_bin_get_child(GTK_BIN(row->check)), PANGO_ELLIPSIZE_MIDDLE);
    gtk_grid_attach(grid, row->check, 0, 0, 1, 1);
    gtk_grid_attach(grid, row->options, 1, 0, 1, 2);
    if (text) {
        GtkWidget *label = ppw_label_wrapped(ppw_label_new(text, GTK_STYLE_CLASS_DIM_LABEL));

        gtk_widget_set_margin_start(label, 24);
        gtk_grid_attach(grid, label, 0, 1, 1, 1);
    }
    g_object_set_data_full(G_OBJECT(row->check), "name", g_strdup(probe->name), g_free);
    g_object_set_data_full(G_OBJECT(grid), "row", row, g_free);
    g_signal_connect_swapped(row->check, "toggled", G_CALLBACK(on_row), row);
    g_signal_connect_swapped(row->options, "changed", G_CALLBACK(on_row), row);
    gtk_container_add(GTK_CONTAINER(list), GTK_WIDGET(grid));
}

static void fill(GtkWidget *list, struct ppw_draft *draft)
{
    const GPtrArray *requests = draft->settings->probes;
    const GArray *probes = draft->description->probes;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

    ppw_destroy_children(list);
    for (unsigned i = 0; i < probes->len; i++) {
        const struct ppw_offer *probe = &g_array_index(probes, struct ppw_offer, i);

        /* Counters have lists of their own. */
        if (g_str_equal(probe->name, "counters"))
            continue;
        add_row(list, draft, probe);
        g_hash_table_add(listed, GINT_TO_POINTER(ppw_probes_place(requests, probe->name)));
    }
    for (unsigned i = 0; i < requests->len; i++)
        if (!g_hash_table_contains(listed, GINT_TO_POINTER(i)))
            add_row(list, draft, &(struct ppw_offer){ .name = requests->pdata[i] });
    gtk_widget_show_all(list);
}

static void add_typed(GtkEntry *entry, struct ppw_draft *draft)
{
    g_autofree char *request = g_strstrip(g_strdup(gtk_entry_get_text(entry)));

    if (!*request)
        return;
    ppw_probes_choose(draft->settings->probes, request, "");
    gtk_entry_set_text(entry, "");
    fill(g_object_get_data(G_OBJECT(entry), "list"), draft);
    draft->changed(draft->data);
}

GtkWidget *ppw_probe_list_new(struct ppw_draft *draft)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    GtkWidget *list = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                   8, "margin-end", 6, NULL);
    GtkWidget *other = g_object_new(GTK_TYPE_ENTRY, "placeholder-text",
                                    "Another request, such as CPU load or ./libqueue.so", NULL);

    fill(list, draft);
    g_object_set_data(G_OBJECT(other), "list", list);
    g_signal_connect(other, "activate", G_CALLBACK(add_typed), draft);
    gtk_box_pack_start(GTK_BOX(box), ppw_scrolled(list, GTK_POLICY_NEVER), TRUE, TRUE, 0);
    gtk_container_add(GTK_CONTAINER(box), ppw_named(other, "Another request"));
    return box;
}
