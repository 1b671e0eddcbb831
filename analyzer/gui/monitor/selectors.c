/* Three combo boxes, which change only where their choices do, so that an open one stays open. */
#include "analyzer/gui/monitor/selectors.h"

#include "analyzer/gui/widgets.h"

struct ppw_selectors {
    GtkComboBoxText *streams, *experiments, *quantities;
    ppw_readings *readings;
    uint32_t stream_count; /* on offer */
    char *offered;         /* the quantities' ids, one a line */
    char *wanted;          /* the last that the user chose, which may not be there now */
    const char *all;
    bool has_experiments, is_filling;
    void (*changed)(void *data);
    void *data;
};

int64_t ppw_selectors_stream(const struct ppw_selectors *selectors)
{
    int place = gtk_combo_box_get_active(GTK_COMBO_BOX(selectors->streams));

    return place > 0 ? place - 1 : PPW_ALL;
}

const char *ppw_selectors_quantity(const struct ppw_selectors *selectors)
{
    return gtk_combo_box_get_active_id(GTK_COMBO_BOX(selectors->quantities));
}

static int experiment_of(const struct ppw_selectors *selectors)
{
    return gtk_combo_box_get_active(GTK_COMBO_BOX(selectors->experiments));
}

char *ppw_selectors_describe(const struct ppw_selectors *selectors)
{
    g_autofree char *quantity = gtk_combo_box_text_get_active_text(selectors->quantities);
    g_autofree char *stream = gtk_combo_box_text_get_active_text(selectors->streams);
    GString *text = g_string_new(quantity);

    if (quantity && ppw_selectors_stream(selectors) != PPW_ALL)
        g_string_append_printf(text, ", %s", stream);
    if (quantity && selectors->has_experiments)
        g_string_append_printf(text, ", experiment %d", experiment_of(selectors) + 1);
    return g_string_free(text, FALSE);
}

static void offer(GtkComboBoxText *combo, const char *id, const char *text)
{
    g_autofree char *shown = ppw_shown(text);

    gtk_combo_box_text_append(combo, id, shown);
}

static void offer_streams(struct ppw_selectors *selectors)
{
    uint32_t count = selectors->readings ? ppw_readings_stream_count(selectors->readings) : 0;

    for (; selectors->stream_count < count; selectors->stream_count++)
        offer(selectors->streams, NULL,
              ppw_readings_stream_name(selectors->readings, selectors->stream_count));
}

static bool is_in(const struct ppw_quantity *quantity, int experiment)
{
    return quantity->experiment == PPW_ALL || quantity->experiment == experiment;
}

static void offer_quantities(struct ppw_selectors *selectors)
{
    g_autoptr(GArray) all =
        selectors->readings
            ? ppw_readings_quantities(selectors->readings, ppw_selectors_stream(selectors))
            : NULL;
    const struct ppw_quantity *quantities = all ? (const struct ppw_quantity *)all->data : NULL;
    GtkComboBox *combo = GTK_COMBO_BOX(selectors->quantities);
    int experiment = experiment_of(selectors);
    g_autoptr(GString) ids = g_string_new("");

    for (unsigned i = 0; all && i < all->len; i++)
        if (is_in(&quantities[i], experiment))
            g_string_append_printf(ids, "%s\n", quantities[i].id);
    if (g_strcmp0(ids->str, selectors->offered) == 0)
        return;
    g_free(selectors->offered);
    selectors->offered = g_strdup(ids->str);
    gtk_combo_box_text_remove_all(selectors->quantities);
    for (unsigned i = 0; all && i < all->len; i++)
        if (is_in(&quantities[i], experiment))
            offer(selectors->quantities, quantities[i].id, quantities[i].title);
    if (!selectors->wanted || !gtk_combo_box_set_active_id(combo, selectors->wanted))
        gtk_combo_box_set_active(combo, ids->len ? 0 : -1);
}

static void reset_streams(struct ppw_selectors *selectors)
{
    gtk_combo_box_text_remove_all(selectors->streams);
    gtk_combo_box_text_append_text(selectors->streams, selectors->all);
    gtk_combo_box_set_active(GTK_COMBO_BOX(selectors->streams), 0);
    selectors->stream_count = 0;
}

void ppw_selectors_follow(struct ppw_selectors *selectors, ppw_readings *readings)
{
    selectors->is_filling = true;
    if (readings != selectors->readings)
        reset_streams(selectors);
    selectors->readings = readings;
    offer_streams(selectors);
    offer_quantities(selectors);
    selectors->is_filling = false;
}

static void on_choice(struct ppw_selectors *selectors, const GtkComboBoxText *combo)
{
    if (selectors->is_filling)
        return;
    if (combo == selectors->quantities) {
        g_free(selectors->wanted);
        selectors->wanted = g_strdup(ppw_selectors_quantity(selectors));
    }
    selectors->changed(selectors->data);
}

static GtkComboBoxText *add_combo(struct ppw_selectors *selectors, GtkWidget *bar, const char *name,
                                  int letters)
{
    GtkComboBoxText *combo = ppw_combo_new(name, name, letters);

    gtk_widget_set_size_request(GTK_WIDGET(combo), 6 * letters, -1);
    gtk_container_add(GTK_CONTAINER(bar), GTK_WIDGET(combo));
    g_signal_connect_swapped(combo, "changed", G_CALLBACK(on_choice), selectors);
    return combo;
}

static void free_selectors(void *data)
{
    struct ppw_selectors *selectors = data;

    g_free(selectors->offered);
    g_free(selectors->wanted);
    g_free(selectors);
}

struct ppw_selectors *ppw_selectors_new(GtkWidget *bar, const ppw_monitor_settings *settings,
                                        const struct ppw_selectors *like,
                                        void (*changed)(void *data), void *data)
{
    struct ppw_selectors *selectors = g_new(struct ppw_selectors, 1);
    unsigned experiments = settings->experiments->len;

    *selectors = (struct ppw_selectors){
        .readings = like ? like->readings : NULL,
        .wanted = like ? g_strdup(ppw_selectors_quantity(like)) : NULL,
        .all = settings->system_wide || settings->target == PPW_WATCH_MACHINE ? "All CPUs"
                                                                              : "All threads",
        .has_experiments = experiments > 1,
        .is_filling = true,
        changed,
        data
    };
    selectors->streams = add_combo(selectors, bar, "Thread or CPU", 26);
    selectors->experiments = add_combo(selectors, bar, "Experiment", 22);
    selectors->quantities = add_combo(selectors, bar, "Metric", 32);
    for (unsigned i = 0; i < MAX(experiments, 1); i++) {
        g_autofree char *title = g_strdup_printf("Experiment %u", i + 1);

        gtk_combo_box_text_append_text(selectors->experiments, title);
    }
    gtk_widget_set_no_show_all(GTK_WIDGET(selectors->experiments), experiments < 2);
    gtk_combo_box_set_active(GTK_COMBO_BOX(selectors->experiments), like ? experiment_of(like) : 0);
    reset_streams(selectors);
    offer_streams(selectors);
    if (like)
        gtk_combo_box_set_active(GTK_COMBO_BOX(selectors->streams),
                                 gtk_combo_box_get_active(GTK_COMBO_BOX(like->streams)));
    g_object_set_data_full(G_OBJECT(bar), "selectors", selectors, free_selectors);
    ppw_selectors_follow(selectors, selectors->readings);
    return selectors;
}
