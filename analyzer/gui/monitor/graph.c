/* Takes a table of the readings, lays it out on a worker, and paints the latest scene. */
#include "analyzer/gui/monitor/graph.h"

#include "analyzer/gui/choosers.h"
#include "analyzer/gui/dialogs.h"
#include "analyzer/gui/job.h"
#include "analyzer/gui/widgets.h"
#include "format/store/output.h"
#include "viz/chart_parts.h"
#include "viz/paint_cairo.h"

#define LEAST_REST_MS 30
#define MOST_REST_MS 60 /* so that even a large picture is less than 200 ms old */

/* A table and how it is drawn. Counted by reference. */
struct picture {
    struct ppw_table *table; /* or NULL */
    char *message;           /* in its place */
    struct ppw_export export;
    struct ppw_graph_style style;
    ppw_scene *scene;
    struct ppw_live_graph *graph;
    int64_t started_us;
};

struct ppw_live_graph {
    GtkWidget *area;
    const struct ppw_graph_style *style;
    struct ppw_graph_subject (*ask)(void *data);
    void *data;
    struct picture *shown;
    GCancellable *job;
    unsigned timer;
    bool is_stale;
    int64_t rested_us; /* when the next picture may begin */
};

GtkWidget *ppw_live_graph_widget(const struct ppw_live_graph *graph)
{
    return graph->area;
}

static void clear_picture(void *data)
{
    struct picture *picture = data;

    ppw_scene_free(picture->scene);
    g_clear_pointer(&picture->table, ppw_table_free);
    g_free(picture->message);
}

static void release_picture(void *picture)
{
    g_rc_box_release_full(picture, clear_picture);
}

static void lay_out(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct picture *picture = data;
    g_autoptr(ppw_scene) scene = NULL;

    if (picture->table) {
        struct ppw_export export = picture->export;
        struct ppw_order *order = ppw_order_new(picture->table, PPW_NO_COLUMN, true, NULL);

        export.table.order = order;
        scene = ppw_export_lay_out(picture->table, &export, export.charts);
        ppw_order_free(order);
    } else {
        scene = ppw_scene_new();
        ppw_scene_set_size(scene, picture->export.size);
        ppw_chart_add_message(scene, picture->message);
    }
    picture->scene = ppw_style_apply(&picture->style, scene);
}

/* For screen readers: the first point and the last. */
static char *describe(const struct picture *picture)
{
    const char *first = NULL, *last = NULL;

    for (unsigned i = 0; i < ppw_scene_shape_count(picture->scene); i++) {
        const struct ppw_shape *shape = ppw_scene_shape(picture->scene, i);

        if (shape->kind == PPW_SHAPE_TARGET && shape->link != PPW_NO_LINK) {
            first = first ? first : shape->text;
            last = shape->text;
        }
    }
    return first ? g_strconcat(first, "\n", last, NULL) : g_strdup(picture->message);
}

static void show_picture(void *data)
{
    struct picture *picture = data;
    struct ppw_live_graph *graph = picture->graph;
    g_autofree char *description = describe(picture);
    int64_t now_us = g_get_monotonic_time();

    g_clear_object(&graph->job);
    g_clear_pointer(&graph->shown, release_picture);
    graph->shown = g_rc_box_acquire(picture);
    graph->rested_us =
        now_us + CLAMP(now_us - picture->started_us, LEAST_REST_MS * 1000, MOST_REST_MS * 1000);
    atk_object_set_description(gtk_widget_get_accessible(graph->area), description);
    gtk_widget_queue_draw(graph->area);
    if (graph->is_stale)
        ppw_live_graph_update(graph);
}

static gboolean begin_picture(void *data)
{
    static const struct ppw_job_kind kind = { lay_out, show_picture, release_picture };
    struct ppw_live_graph *graph = data;
    int64_t started_us = g_get_monotonic_time();
    struct ppw_graph_subject subject = graph->ask(graph->data);
    struct picture *picture = g_rc_box_new0(struct picture);
    g_autoptr(GError) error = NULL;

    if (subject.readings && subject.quantity)
        picture->table = ppw_readings_table(subject.readings, subject.stream, subject.history,
                                            subject.quantity, &error);
    picture->message = ppw_shown(error ? error->message : subject.if_empty);
    picture->style = *graph->style;
    picture->export = (struct ppw_export){
        .charts = ppw_view_find("series")->charts,
        .size = { gtk_widget_get_allocated_width(graph->area),
                  gtk_widget_get_allocated_height(graph->area) },
        .style = &picture->style,
    };
    picture->graph = graph;
    picture->started_us = started_us;
    graph->timer = 0;
    graph->is_stale = false;
    ppw_job_start(&graph->job, &kind, picture);
    return G_SOURCE_REMOVE;
}

void ppw_live_graph_update(struct ppw_live_graph *graph)
{
    int64_t wait_ms = (graph->rested_us - g_get_monotonic_time()) / 1000;

    graph->is_stale = true;
    if (!graph->job && !graph->timer && gtk_widget_get_mapped(graph->area))
        graph->timer = g_timeout_add(MAX(wait_ms, 0), begin_picture, graph);
}

static gboolean draw(const struct ppw_live_graph *graph, cairo_t *cr)
{
    GdkRGBA paper = ppw_ink_rgba(ppw_style_ink(graph->style, PPW_INK_PAPER), graph->area, 1);

    gdk_cairo_set_source_rgba(cr, &paper);
    cairo_paint(cr);
    if (graph->shown)
        ppw_scene_paint(graph->shown->scene, cr, ppw_widget_theme(graph->area));
    return GDK_EVENT_STOP;
}

static gboolean explain(const struct ppw_live_graph *graph, int x, int y, gboolean by_keyboard,
                        GtkTooltip *tooltip)
{
    return ppw_explain_scene(graph->shown ? graph->shown->scene : NULL, x, y, by_keyboard, tooltip);
}

static void on_size(struct ppw_live_graph *graph, const GdkRectangle *size)
{
    const struct ppw_point *drawn = graph->shown ? &graph->shown->export.size : NULL;

    if (!drawn || drawn->x != size->width || drawn->y != size->height)
        ppw_live_graph_update(graph);
}

static void stop(struct ppw_live_graph *graph)
{
    ppw_job_cancel(&graph->job);
    g_clear_handle_id(&graph->timer, g_source_remove);
    g_clear_pointer(&graph->shown, release_picture);
}

struct ppw_live_graph *ppw_live_graph_new(const struct ppw_graph_style *style,
                                          struct ppw_graph_subject (*ask)(void *data), void *data)
{
    struct ppw_live_graph *graph = g_new(struct ppw_live_graph, 1);
    GtkWidget *area = g_object_new(GTK_TYPE_DRAWING_AREA, "has-tooltip", TRUE, "events",
                                   GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK, "width-request",
                                   240, "height-request", 150, "expand", TRUE, NULL);

    *graph = (struct ppw_live_graph){ ppw_named(area, "Graph"), style, ask, .data = data };
    atk_object_set_role(gtk_widget_get_accessible(area), ATK_ROLE_CHART);
    g_signal_connect_swapped(area, "draw", G_CALLBACK(draw), graph);
    g_signal_connect_swapped(area, "query-tooltip", G_CALLBACK(explain), graph);
    g_signal_connect_swapped(area, "size-allocate", G_CALLBACK(on_size), graph);
    g_signal_connect_data(area, "map", G_CALLBACK(ppw_live_graph_update), graph, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    g_signal_connect_swapped(area, "destroy", G_CALLBACK(stop), graph);
    g_object_set_data_full(G_OBJECT(area), "graph", graph, g_free);
    return graph;
}

struct saving {
    struct picture *picture;
    struct ppw_export export;
    GtkWidget *area; /* a reference */
    char *path;
    GError *error;
};

static void save(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct saving *saving = data;
    const struct ppw_table *table = saving->picture->table;
    struct ppw_order *order = ppw_order_new(table, PPW_NO_COLUMN, true, NULL);
    struct ppw_output output;

    saving->export.table.order = order;
    bool done = ppw_output_open(&output, saving->path, &saving->error) &&
                ppw_export(output.file, table, &saving->export, &saving->error);

    ppw_output_close(&output, done, &saving->error);
    ppw_order_free(order);
}

static void report_saving(void *data)
{
    struct saving *saving = data;
    g_autofree char *told = g_strconcat("Saved ", saving->path, NULL);

    if (saving->error)
        ppw_dialog_error(NULL, "The image was not saved", saving->error);
    else if (gtk_widget_get_mapped(saving->area))
        ppw_toast(saving->area, told);
    release_picture(saving->picture);
    g_object_unref(saving->area);
    g_clear_error(&saving->error);
    g_free(saving->path);
}

void ppw_live_graph_save(const struct ppw_live_graph *graph, const char *near)
{
    static const struct ppw_job_kind kind = { save, report_saving, g_free };

    if (!graph->shown || !graph->shown->table) {
        ppw_toast(graph->area, "There is no graph to save yet.");
        return;
    }
    /* It is the picture of the click, not of the moment when a name has been found. */
    struct saving saving = { g_rc_box_acquire(graph->shown), .export = graph->shown->export };

    saving.export.format = PPW_FORMAT_PNG;
    saving.export.theme = ppw_widget_theme(graph->area);
    saving.path =
        ppw_dialog_choose_export(GTK_WINDOW(gtk_widget_get_toplevel(graph->area)), "Save Image",
                                 near, "graph", PPW_FORMAT_PDF, &saving.export.format);
    if (!saving.path) {
        release_picture(saving.picture);
        return;
    }
    saving.area = g_object_ref(graph->area);
    ppw_job_start(NULL, &kind, g_memdup2(&saving, sizeof saving));
}
