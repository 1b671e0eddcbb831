/* Lays a chart out anew when its table or its size changes, and otherwise only paints it. */
#include "analyzer/gui/chart_area.h"

#include "analyzer/gui/widgets.h"
#include "viz/chart.h"
#include "viz/paint_cairo.h"

#define AREA_KEY "ppw-chart"

struct area {
    GtkWidget *widget;
    const struct ppw_chart *chart;
    PpwTableModel *model;
    ppw_scene *scene;
};

static ppw_scene *lay_out(const struct area *area, double width, double height)
{
    const struct ppw_result *result = ppw_table_model_result(area->model);

    return ppw_chart_lay_out(
        area->chart,
        &PPW_CHART_FRAME(result->table, ppw_table_model_order(area->model), width, height));
}

static void update_scene(struct area *area)
{
    g_clear_pointer(&area->scene, ppw_scene_free);
    if (area->model)
        area->scene = lay_out(area, gtk_widget_get_allocated_width(area->widget),
                              gtk_widget_get_allocated_height(area->widget));
    g_autofree char *values = area->scene ? ppw_scene_tooltips(area->scene, NULL) : NULL;

    atk_object_set_description(gtk_widget_get_accessible(area->widget), values ? values : "");
    gtk_widget_queue_draw(area->widget);
}

static gboolean draw(const struct area *area, cairo_t *cr)
{
    gtk_render_background(gtk_widget_get_style_context(area->widget), cr, 0, 0,
                          gtk_widget_get_allocated_width(area->widget),
                          gtk_widget_get_allocated_height(area->widget));
    if (area->scene)
        ppw_scene_paint(area->scene, cr, ppw_widget_theme(area->widget));
    return GDK_EVENT_STOP;
}

static gboolean explain(const struct area *area, int x, int y, G_GNUC_UNUSED gboolean by_keyboard,
                        GtkTooltip *tooltip)
{
    g_autofree char *text =
        area->scene ? ppw_scene_tooltips(area->scene, &(struct ppw_point){ x, y }) : NULL;

    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

static void add_area(GtkWidget *box, const struct ppw_chart *chart)
{
    struct area *area = g_new0(struct area, 1);

    area->chart = chart;
    area->widget = g_object_new(GTK_TYPE_DRAWING_AREA, "has-tooltip", TRUE, "width-request", 220,
                                "height-request", 150, NULL);
    ppw_named(ppw_styled(area->widget, GTK_STYLE_CLASS_VIEW), chart->title);
    atk_object_set_role(gtk_widget_get_accessible(area->widget), ATK_ROLE_CHART);
    g_object_set_data(G_OBJECT(area->widget), AREA_KEY, area);
    g_signal_connect_swapped(area->widget, "size-allocate", G_CALLBACK(update_scene), area);
    g_signal_connect_swapped(area->widget, "draw", G_CALLBACK(draw), area);
    g_signal_connect_swapped(area->widget, "query-tooltip", G_CALLBACK(explain), area);
    gtk_box_pack_start(GTK_BOX(box), area->widget, TRUE, TRUE, 0);
}

GtkWidget *ppw_charts_new(const struct ppw_view *view)
{
    if (!view->charts)
        return NULL;
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);

    for (const struct ppw_chart *chart = view->charts; chart->name; chart++)
        add_area(box, chart);
    return box;
}

void ppw_charts_show(GtkWidget *charts, PpwTableModel *model)
{
    g_autoptr(GList) widgets = gtk_container_get_children(GTK_CONTAINER(charts));

    for (const GList *link = widgets; link; link = link->next) {
        struct area *area = g_object_get_data(link->data, AREA_KEY);

        g_set_object(&area->model, model);
        update_scene(area);
    }
}
