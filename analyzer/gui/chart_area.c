/* Shares a page's room between its table and the chosen charts. */
#include "analyzer/gui/chart_area.h"

#include "analyzer/gui/widgets.h"

#define ALL_CHARTS "all"
#define NO_CHART "none"
#define MAX_AT_ONCE 3
#define BUTTON_ZOOM 2.0

struct ppw_chart_area {
    const struct ppw_view *view;
    struct ppw_session *session;
    GtkWidget *paned, *table, *box, *table_switch, *zoom;
    GtkComboBoxText *chooser;
    struct ppw_canvas *canvases[MAX_AT_ONCE];
    const struct ppw_chart *shown[MAX_AT_ONCE]; /* NULL for those not in use */
    PpwTableModel *model;
    double share; /* of the room, for the first of the two panes */
    bool setting;
};

GtkWidget *ppw_chart_area_widget(const struct ppw_chart_area *area)
{
    return area->paned;
}

void ppw_chart_area_describe(const struct ppw_chart_area *area, struct ppw_export *export)
{
    ppw_canvas_describe(area->canvases[0], export);
}

/* The charts that fit side by side above the table: of each set of variants, the first. */
static unsigned list_together(const struct ppw_chart *charts,
                              const struct ppw_chart *together[MAX_AT_ONCE])
{
    unsigned count = 0;

    for (const struct ppw_chart *chart = charts; chart->name && count < MAX_AT_ONCE; chart++)
        if (chart->place == PPW_CHART_ABOVE && !chart->zoom &&
            !(chart > charts && chart->variant && chart[-1].variant))
            together[count++] = chart;
    return count;
}

/* A view whose rows lead to charts of their own has its bars in its cells. */
static const char *first_choice(const struct ppw_view *view)
{
    const struct ppw_chart *together[MAX_AT_ONCE];

    if (view->row_view)
        return NO_CHART;
    return list_together(view->charts, together) > 1 && together[0] == view->charts
               ? ALL_CHARTS
               : view->charts->name;
}

static gboolean share_room(void *data)
{
    struct ppw_chart_area *area = data;
    bool beside =
        gtk_orientable_get_orientation(GTK_ORIENTABLE(area->paned)) == GTK_ORIENTATION_HORIZONTAL;
    int room = beside ? gtk_widget_get_allocated_width(area->paned)
                      : gtk_widget_get_allocated_height(area->paned);

    if (room > 1 && area->share > 0) {
        gtk_paned_set_position(GTK_PANED(area->paned), (int)(room * area->share));
        area->share = 0; /* from now on the user moves it */
    }
    return G_SOURCE_REMOVE;
}

/* A position that is set while GTK hands out the room has no effect. */
static void share_room_soon(struct ppw_chart_area *area)
{
    if (area->share > 0)
        g_idle_add_full(G_PRIORITY_HIGH_IDLE, share_room, area, NULL);
}

static void place(struct ppw_chart_area *area, enum ppw_chart_place where)
{
    bool beside = where == PPW_CHART_BESIDE;
    GtkWidget *first = beside ? area->table : area->box, *second = beside ? area->box : area->table;
    GtkPaned *paned = GTK_PANED(area->paned);

    if (gtk_paned_get_child1(paned) == first)
        return;
    if (gtk_paned_get_child1(paned)) {
        gtk_container_remove(GTK_CONTAINER(paned), first);
        gtk_container_remove(GTK_CONTAINER(paned), second);
    }
    gtk_orientable_set_orientation(GTK_ORIENTABLE(paned),
                                   beside ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL);
    gtk_paned_pack1(paned, first, TRUE, FALSE);
    gtk_paned_pack2(paned, second, TRUE, FALSE);
    area->share = beside && !(area->shown[0] && area->shown[0]->zoom) ? 0.67 : 0.6;
    share_room_soon(area);
}

static void arrange(struct ppw_chart_area *area)
{
    g_autofree char *kept = ppw_session_layout(area->session, area->view->name, "chart");
    g_autofree char *table = ppw_session_layout(area->session, area->view->name, "table");
    GtkComboBox *chooser = GTK_COMBO_BOX(area->chooser);

    area->setting = true;
    if (!kept || !gtk_combo_box_set_active_id(chooser, kept))
        gtk_combo_box_set_active_id(chooser, first_choice(area->view));
    const char *choice = gtk_combo_box_get_active_id(chooser);

    for (int i = 0; i < MAX_AT_ONCE; i++)
        area->shown[i] = i ? NULL : ppw_chart_find(area->view->charts, choice);
    if (!area->shown[0] && g_str_equal(choice, ALL_CHARTS))
        list_together(area->view->charts, area->shown);
    const struct ppw_chart *first = area->shown[0];
    bool has_table = !first || (table ? g_str_equal(table, "yes") : first->place != PPW_CHART_MAIN);

    for (int i = 0; i < MAX_AT_ONCE; i++) {
        gtk_widget_set_visible(ppw_canvas_widget(area->canvases[i]), area->shown[i] != NULL);
        ppw_canvas_show(area->canvases[i], area->shown[i], area->model);
    }
    place(area, first ? first->place : area->view->charts->place);
    gtk_widget_set_visible(area->box, first != NULL);
    gtk_widget_set_visible(area->table, has_table);
    gtk_widget_set_visible(area->zoom, first && first->zoom);
    g_object_set(area->table_switch, "visible", first != NULL, "active", has_table, NULL);
    area->setting = false;
}

void ppw_chart_area_show(struct ppw_chart_area *area, PpwTableModel *model)
{
    g_set_object(&area->model, model);
    arrange(area);
}

void ppw_chart_area_mark(const struct ppw_chart_area *area, uint32_t row)
{
    for (int i = 0; i < MAX_AT_ONCE; i++)
        ppw_canvas_mark(area->canvases[i], row);
}

static void on_choice(struct ppw_chart_area *area, GtkWidget *control)
{
    if (area->setting)
        return;
    if (control == area->table_switch)
        ppw_session_set_layout(area->session, area->view->name, "table",
                               gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(control)) ? "yes"
                                                                                        : "no");
    else
        ppw_session_set_layout(area->session, area->view->name, "chart",
                               gtk_combo_box_get_active_id(GTK_COMBO_BOX(control)));
    arrange(area);
}

static GtkWidget *new_chooser(struct ppw_chart_area *area)
{
    const struct ppw_chart *together[MAX_AT_ONCE];

    area->chooser = ppw_combo_new("Chart", "The chart on show", 21);
    if (list_together(area->view->charts, together) > 1)
        gtk_combo_box_text_append(area->chooser, ALL_CHARTS, "Side by side");
    for (const struct ppw_chart *chart = area->view->charts; chart->name; chart++) {
        g_autofree char *title = ppw_chart_title(chart, NULL);

        gtk_combo_box_text_append(area->chooser, chart->name,
                                  chart->variant               ? chart->variant
                                  : area->view->charts[1].name ? title
                                                               : "Chart");
    }
    gtk_combo_box_text_append(area->chooser, NO_CHART, "No chart");
    g_signal_connect_swapped(area->chooser, "changed", G_CALLBACK(on_choice), area);
    return GTK_WIDGET(area->chooser);
}

static void zoom_out(const struct ppw_chart_area *area)
{
    ppw_canvas_zoom(area->canvases[0], 1 / BUTTON_ZOOM);
}

static void zoom_in(const struct ppw_chart_area *area)
{
    ppw_canvas_zoom(area->canvases[0], BUTTON_ZOOM);
}

static void zoom_to_fit(const struct ppw_chart_area *area)
{
    ppw_canvas_zoom(area->canvases[0], 0);
}

static void add_zoom_button(struct ppw_chart_area *area, const char *icon, const char *name,
                            void (*zoom)(const struct ppw_chart_area *area))
{
    GtkWidget *button = ppw_icon_button(GTK_TYPE_BUTTON, icon, name);

    g_signal_connect_swapped(button, "clicked", G_CALLBACK(zoom), area);
    gtk_container_add(GTK_CONTAINER(area->zoom), button);
}

/* It decides for itself when this shows. */
static GtkWidget *optional(GtkWidget *widget)
{
    gtk_widget_show_all(widget);
    gtk_widget_set_no_show_all(widget, TRUE);
    return widget;
}

struct ppw_chart_area *ppw_chart_area_new(const struct ppw_view *view, struct ppw_session *session,
                                          GtkWidget *bar, GtkWidget *table,
                                          struct ppw_canvas_events events)
{
    struct ppw_chart_area *area = g_new0(struct ppw_chart_area, 1);

    area->view = view;
    area->session = session;
    area->paned = gtk_paned_new(GTK_ORIENTATION_VERTICAL);
    area->table = g_object_ref_sink(optional(table));
    area->box = g_object_ref_sink(g_object_new(GTK_TYPE_BOX, "homogeneous", TRUE, NULL));
    for (int i = 0; i < MAX_AT_ONCE; i++) {
        area->canvases[i] = ppw_canvas_new(events);
        gtk_box_pack_start(GTK_BOX(area->box), ppw_canvas_widget(area->canvases[i]), TRUE, TRUE, 0);
    }
    optional(area->box);
    g_signal_connect_swapped(area->paned, "size-allocate", G_CALLBACK(share_room_soon), area);

    area->table_switch = optional(gtk_toggle_button_new_with_label("Table"));
    gtk_widget_set_tooltip_text(area->table_switch, "Show the table with the chart");
    g_signal_connect_swapped(area->table_switch, "toggled", G_CALLBACK(on_choice), area);
    area->zoom = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    add_zoom_button(area, "zoom-out-symbolic", "Zoom Out", zoom_out);
    add_zoom_button(area, "zoom-fit-best-symbolic", "Show All", zoom_to_fit);
    add_zoom_button(area, "zoom-in-symbolic", "Zoom In", zoom_in);
    gtk_container_add(GTK_CONTAINER(bar), new_chooser(area));
    gtk_container_add(GTK_CONTAINER(bar), area->table_switch);
    gtk_container_add(GTK_CONTAINER(bar), optional(area->zoom));
    arrange(area);
    return area;
}
