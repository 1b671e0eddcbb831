/* Lists a table's columns for the user to pick from. */
#include "analyzer/gui/table_tools.h"

#include "analyzer/gui/table_columns.h"
#include "analyzer/gui/widgets.h"

#define ID_KEY "ppw-column-id"

struct ppw_table_tools {
    struct ppw_table_view *view;
    GtkComboBoxText *metric;
    GtkWidget *columns, *list;
    struct ppw_result *listed; /* whose columns the selector holds, or NULL */
    bool filling;
};

static const struct ppw_table *table_of(const struct ppw_table_tools *tools)
{
    return tools->listed->table;
}

static void on_metric(const struct ppw_table_tools *tools)
{
    const char *id = gtk_combo_box_get_active_id(GTK_COMBO_BOX(tools->metric));

    if (!tools->filling && tools->listed && id)
        ppw_table_view_set_metric(tools->view, (uint32_t)g_ascii_strtoull(id, NULL, 10));
}

static void list_metrics(const struct ppw_table_tools *tools)
{
    gtk_combo_box_text_remove_all(tools->metric);
    for (uint32_t i = 0; i < ppw_table_column_count(table_of(tools)); i++) {
        const struct ppw_column *column = ppw_table_column(table_of(tools), i);
        g_autofree char *id = g_strdup_printf("%u", i), *title = ppw_shown(column->title);

        if (ppw_is_metric(column))
            gtk_combo_box_text_append(tools->metric, id, title);
    }
}

void ppw_table_tools_update(struct ppw_table_tools *tools)
{
    PpwTableModel *model = ppw_table_view_model(tools->view);
    struct ppw_result *result = model ? ppw_table_model_result(model) : NULL;
    bool is_new = result != tools->listed;

    if (is_new) {
        g_clear_pointer(&tools->listed, ppw_result_unref);
        tools->listed = result ? ppw_result_ref(result) : NULL;
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(tools->columns), FALSE);
    }
    gtk_widget_set_sensitive(tools->columns, result != NULL);
    if (tools->metric)
        gtk_widget_set_sensitive(GTK_WIDGET(tools->metric), result != NULL);
    if (!tools->metric || !result)
        return;
    g_autofree char *id = g_strdup_printf("%u", ppw_table_view_metric(tools->view));

    tools->filling = true;
    if (is_new)
        list_metrics(tools);
    gtk_combo_box_set_active_id(GTK_COMBO_BOX(tools->metric), id);
    tools->filling = false;
    gtk_widget_set_visible(GTK_WIDGET(tools->metric),
                           gtk_combo_box_get_active(GTK_COMBO_BOX(tools->metric)) >= 0);
}

static void on_switched(const struct ppw_table_tools *tools, GObject *check)
{
    uint32_t column = GPOINTER_TO_UINT(g_object_get_data(check, ID_KEY));

    ppw_table_view_switch_column(tools->view, ppw_table_column(table_of(tools), column));
}

static void list_columns(struct ppw_table_tools *tools, GtkToggleButton *button)
{
    if (!gtk_toggle_button_get_active(button) || !tools->listed)
        return;
    ppw_destroy_children(tools->list);
    for (uint32_t i = 0; i < ppw_table_column_count(table_of(tools)); i++) {
        const struct ppw_column *column = ppw_table_column(table_of(tools), i);
        g_autofree char *title = ppw_shown(column->title);
        GtkWidget *check =
            g_object_new(GTK_TYPE_CHECK_BUTTON, "label", title, "active",
                         ppw_table_view_shows(tools->view, column), "visible", TRUE, NULL);

        g_object_set_data(G_OBJECT(check), ID_KEY, GUINT_TO_POINTER(i));
        g_signal_connect_swapped(check, "toggled", G_CALLBACK(on_switched), tools);
        gtk_container_add(GTK_CONTAINER(tools->list), check);
    }
    gtk_widget_child_focus(tools->list, GTK_DIR_TAB_FORWARD);
}

struct ppw_table_tools *ppw_table_tools_new(GtkWidget *bar, struct ppw_table_view *view,
                                            bool has_metrics)
{
    struct ppw_table_tools *tools = g_new0(struct ppw_table_tools, 1);

    tools->view = view;
    if (has_metrics) {
        tools->metric =
            ppw_combo_new("Metric", "What the bars show and the rows are sorted by", 14);
        g_signal_connect_swapped(tools->metric, "changed", G_CALLBACK(on_metric), tools);
        gtk_container_add(GTK_CONTAINER(bar), GTK_WIDGET(tools->metric));
    }
    tools->list =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "margin", 6, NULL);
    GtkWidget *scrolled = ppw_scrolled(tools->list, GTK_POLICY_NEVER);

    g_object_set(scrolled, "propagate-natural-height", TRUE, "max-content-height", 520, NULL);
    tools->columns = ppw_drop_button(ppw_label_new("Columns", NULL), "Columns", scrolled);
    g_signal_connect_swapped(tools->columns, "toggled", G_CALLBACK(list_columns), tools);
    gtk_box_pack_end(GTK_BOX(bar), tools->columns, FALSE, FALSE, 0);
    return tools;
}
