/* Lays a chart out on a worker whenever its table, size or zoom changes, and paints the latest. */
#include "analyzer/gui/chart_canvas.h"

#include "analyzer/gui/job.h"
#include "analyzer/gui/widgets.h"
#include "viz/paint_cairo.h"

#include <math.h>

#define WHEEL_ZOOM 1.3
#define KEY_ZOOM 2.0
#define KEY_PAN 0.2
#define LEAST_SHARE 1e-7
#define MAX_SCENE_PX 30000 /* an X window cannot be larger */
#define DESCRIBED_SHAPES 3000

/* The part on show along one axis, as shares of the whole. */
struct span {
    double from, to;
};

struct ppw_canvas {
    GtkWidget *widget, *area;
    struct ppw_canvas_events events;
    const struct ppw_chart *chart;
    PpwTableModel *model;
    ppw_scene *scene;
    PpwTableModel *scene_model; /* whose rows the scene's links mean */
    struct span x, y;
    uint32_t marked;
    int width, height;
    bool laying_out, stale;
    struct ppw_point grip; /* where the pointer was while its button is down */
    bool dragged;
};

struct layout {
    struct ppw_canvas *canvas;
    const struct ppw_chart *chart;
    PpwTableModel *model;
    struct ppw_chart_frame frame;
    ppw_scene *scene;
};

GtkWidget *ppw_canvas_widget(const struct ppw_canvas *canvas)
{
    return canvas->widget;
}

static void set_scene(struct ppw_canvas *canvas, ppw_scene *scene, PpwTableModel *model)
{
    g_autofree char *values = scene && ppw_scene_shape_count(scene) <= DESCRIBED_SHAPES
                                  ? ppw_scene_tooltips(scene, NULL)
                                  : NULL;

    g_clear_pointer(&canvas->scene, ppw_scene_free);
    canvas->scene = scene;
    g_set_object(&canvas->scene_model, model);
    atk_object_set_description(gtk_widget_get_accessible(canvas->area), values ? values : "");
    gtk_widget_queue_draw(canvas->area);
}

static void lay_out(void *data, G_GNUC_UNUSED GCancellable *cancellable)
{
    struct layout *layout = data;

    layout->scene = ppw_chart_lay_out(layout->chart, &layout->frame);
}

static void update(struct ppw_canvas *canvas);

static void show_layout(void *data)
{
    const struct layout *layout = data;
    struct ppw_canvas *canvas = layout->canvas;
    struct ppw_point size = ppw_scene_size(layout->scene);

    if (layout->chart == canvas->chart && layout->model == canvas->model) {
        gtk_widget_set_size_request(
            canvas->area, size.x > layout->frame.width ? (int)fmin(size.x, MAX_SCENE_PX) : -1,
            size.y > layout->frame.height ? (int)fmin(size.y, MAX_SCENE_PX) : -1);
        set_scene(canvas, layout->scene, layout->model);
    } else {
        ppw_scene_free(layout->scene);
    }
    g_object_unref(layout->model);
    canvas->laying_out = false;
    if (canvas->stale)
        update(canvas);
}

/* One layout at a time: a drag asks for far more than a large chart can give. A chart on another
 * tab is resized with this one, and waits until it is seen. */
static void update(struct ppw_canvas *canvas)
{
    static const struct ppw_job_kind kind = { lay_out, show_layout, g_free };

    canvas->stale = true;
    if (canvas->laying_out || !canvas->chart || !canvas->model || canvas->width <= 1 ||
        !gtk_widget_get_mapped(canvas->widget))
        return;
    struct layout *layout = g_new(struct layout, 1);

    *layout =
        (struct layout){ canvas, canvas->chart, g_object_ref(canvas->model),
                         .frame = PPW_CHART_FRAME(ppw_table_model_result(canvas->model)->table,
                                                  ppw_table_model_order(canvas->model),
                                                  canvas->width, canvas->height) };
    layout->frame.from = (struct ppw_point){ canvas->x.from, canvas->y.from };
    layout->frame.to = (struct ppw_point){ canvas->x.to, canvas->y.to };
    layout->frame.selected = canvas->marked;
    canvas->laying_out = true;
    canvas->stale = false;
    ppw_job_start(NULL, &kind, layout);
}

static bool same_runs(PpwTableModel *a, PpwTableModel *b)
{
    return a && b &&
           ppw_open_run_is_same(ppw_table_model_result(a)->runs->pdata[0],
                                ppw_table_model_result(b)->runs->pdata[0]);
}

void ppw_canvas_show(struct ppw_canvas *canvas, const struct ppw_chart *chart, PpwTableModel *model)
{
    const struct ppw_table *table = model ? ppw_table_model_result(model)->table : NULL;
    g_autofree char *title = chart ? ppw_chart_title(chart, table) : NULL;

    if (chart != canvas->chart || !same_runs(model, canvas->model)) {
        canvas->x = canvas->y = (struct span){ 0, 1 };
        set_scene(canvas, NULL, NULL);
    }
    if (!model || !canvas->model || table != ppw_table_model_result(canvas->model)->table)
        canvas->marked = PPW_NO_ROW;
    if (title)
        ppw_named(canvas->area, title);
    canvas->chart = chart;
    g_set_object(&canvas->model, model);
    update(canvas);
}

void ppw_canvas_mark(struct ppw_canvas *canvas, uint32_t row)
{
    if (row == canvas->marked)
        return;
    canvas->marked = row;
    update(canvas);
}

void ppw_canvas_describe(const struct ppw_canvas *canvas, struct ppw_export *export)
{
    export->chart = canvas->chart;
    export->from = (struct ppw_point){ canvas->x.from, canvas->y.from };
    export->to = (struct ppw_point){ canvas->x.to, canvas->y.to };
}

/* Magnifies about the place `at`, and then moves on by `shift`. Both are shares of what shows. */
static struct span moved(struct span span, double factor, double at, double shift)
{
    double before = span.to - span.from;
    double length = factor > 0 ? CLAMP(before / factor, LEAST_SHARE, 1) : 1;
    double from = span.from + CLAMP(at, 0, 1) * (before - length) + shift * length;

    from = CLAMP(from, 0, 1 - length);
    return (struct span){ from, from + length };
}

static bool move(struct ppw_canvas *canvas, double factor, struct ppw_point at,
                 struct ppw_point shift)
{
    if (!canvas->chart || !canvas->chart->zoom)
        return false;
    if (canvas->chart->zoom & PPW_ZOOM_X)
        canvas->x = moved(canvas->x, factor, at.x, shift.x);
    if (canvas->chart->zoom & PPW_ZOOM_Y)
        canvas->y = moved(canvas->y, factor, at.y, shift.y);
    update(canvas);
    return true;
}

static const struct ppw_point middle = { 0.5, 0.5 }, unmoved = { 0, 0 };

void ppw_canvas_zoom(struct ppw_canvas *canvas, double factor)
{
    move(canvas, factor, middle, unmoved);
}

static struct ppw_point share_of_plot(const struct ppw_canvas *canvas, struct ppw_point pixel)
{
    struct ppw_point plot[2];

    ppw_scene_plot(canvas->scene, plot);
    return (struct ppw_point){ (pixel.x - plot[0].x) / fmax(1, plot[1].x - plot[0].x),
                               (pixel.y - plot[0].y) / fmax(1, plot[1].y - plot[0].y) };
}

/* Where the chart is taller than its room, the wheel scrolls, and zooms only with Ctrl. */
static gboolean on_wheel(struct ppw_canvas *canvas, const GdkEventScroll *wheel)
{
    double steps = wheel->direction == GDK_SCROLL_UP     ? 1
                   : wheel->direction == GDK_SCROLL_DOWN ? -1
                                                         : -wheel->delta_y;

    if (!canvas->scene ||
        (ppw_scene_size(canvas->scene).y > canvas->height && !(wheel->state & GDK_CONTROL_MASK)))
        return GDK_EVENT_PROPAGATE;
    return move(canvas, pow(WHEEL_ZOOM, steps),
                share_of_plot(canvas, (struct ppw_point){ wheel->x, wheel->y }), unmoved);
}

static gboolean on_key(struct ppw_canvas *canvas, const GdkEventKey *key)
{
    static const struct {
        unsigned key;
        double factor;
        struct ppw_point shift;
    } moves[] = {
        { GDK_KEY_plus, KEY_ZOOM, { 0, 0 } },      { GDK_KEY_equal, KEY_ZOOM, { 0, 0 } },
        { GDK_KEY_minus, 1 / KEY_ZOOM, { 0, 0 } }, { GDK_KEY_0, 0, { 0, 0 } },
        { GDK_KEY_Left, 1, { -KEY_PAN, 0 } },      { GDK_KEY_Right, 1, { KEY_PAN, 0 } },
        { GDK_KEY_Up, 1, { 0, -KEY_PAN } },        { GDK_KEY_Down, 1, { 0, KEY_PAN } },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(moves) && !(key->state & GDK_MOD1_MASK); i++)
        if (moves[i].key == key->keyval)
            return move(canvas, moves[i].factor, middle, moves[i].shift);
    return GDK_EVENT_PROPAGATE;
}

static uint32_t row_at(const struct ppw_canvas *canvas, double x, double y)
{
    const struct ppw_shape *target =
        canvas->scene && canvas->scene_model == canvas->model
            ? ppw_scene_target_at(canvas->scene, (struct ppw_point){ x, y })
            : NULL;

    return target ? target->link : PPW_NO_LINK;
}

static bool pick(const struct ppw_canvas *canvas, const GdkEventButton *button)
{
    uint32_t row = row_at(canvas, button->x, button->y);

    if (row != PPW_NO_LINK)
        canvas->events.picked(canvas->events.data, row);
    return row != PPW_NO_LINK;
}

static gboolean on_press(struct ppw_canvas *canvas, const GdkEvent *event)
{
    gtk_widget_grab_focus(canvas->area);
    canvas->grip = (struct ppw_point){ event->button.x, event->button.y };
    canvas->dragged = event->type != GDK_BUTTON_PRESS;
    if (gdk_event_triggers_context_menu(event)) {
        pick(canvas, &event->button);
        canvas->events.menu(canvas->events.data, canvas->area, event);
    } else if (event->type == GDK_2BUTTON_PRESS && pick(canvas, &event->button)) {
        canvas->events.activated(canvas->events.data);
    }
    return GDK_EVENT_STOP;
}

static gboolean on_release(const struct ppw_canvas *canvas, const GdkEventButton *button)
{
    if (button->button == GDK_BUTTON_PRIMARY && !canvas->dragged)
        pick(canvas, button);
    return GDK_EVENT_STOP;
}

static gboolean on_motion(struct ppw_canvas *canvas, const GdkEventMotion *motion)
{
    struct ppw_point now = { motion->x, motion->y };

    if (!(motion->state & GDK_BUTTON1_MASK)) {
        g_autoptr(GdkCursor) hand =
            row_at(canvas, now.x, now.y) == PPW_NO_LINK
                ? NULL
                : gdk_cursor_new_from_name(gtk_widget_get_display(canvas->area), "pointer");

        gdk_window_set_cursor(motion->window, hand);
        return GDK_EVENT_PROPAGATE;
    }
    canvas->dragged |= gtk_drag_check_threshold(canvas->area, (int)canvas->grip.x,
                                                (int)canvas->grip.y, (int)now.x, (int)now.y);
    if (canvas->dragged && canvas->scene) {
        struct ppw_point from = share_of_plot(canvas, canvas->grip);
        struct ppw_point to = share_of_plot(canvas, now);

        move(canvas, 1, middle, (struct ppw_point){ from.x - to.x, from.y - to.y });
        canvas->grip = now;
    }
    return GDK_EVENT_STOP;
}

static gboolean on_menu_key(const struct ppw_canvas *canvas)
{
    canvas->events.menu(canvas->events.data, canvas->area, NULL);
    return GDK_EVENT_STOP;
}

static gboolean draw(const struct ppw_canvas *canvas, cairo_t *cr)
{
    GdkRGBA paper = ppw_ink_rgba(PPW_INK_PAPER, canvas->area, 1);

    gdk_cairo_set_source_rgba(cr, &paper);
    cairo_paint(cr);
    if (canvas->scene)
        ppw_scene_paint(canvas->scene, cr, ppw_widget_theme(canvas->area));
    if (gtk_widget_has_visible_focus(canvas->area))
        gtk_render_focus(gtk_widget_get_style_context(canvas->area), cr, 0, 0,
                         gtk_widget_get_allocated_width(canvas->area),
                         gtk_widget_get_allocated_height(canvas->area));
    return GDK_EVENT_STOP;
}

static gboolean explain(const struct ppw_canvas *canvas, int x, int y, gboolean by_keyboard,
                        GtkTooltip *tooltip)
{
    return ppw_explain_scene(canvas->scene, x, y, by_keyboard, tooltip);
}

static void on_size(struct ppw_canvas *canvas, const GdkRectangle *size)
{
    if (size->width == canvas->width && size->height == canvas->height)
        return;
    canvas->width = size->width;
    canvas->height = size->height;
    update(canvas);
}

static void on_map(struct ppw_canvas *canvas)
{
    if (canvas->stale)
        update(canvas);
}

struct ppw_canvas *ppw_canvas_new(struct ppw_canvas_events events)
{
    struct ppw_canvas *canvas = g_new0(struct ppw_canvas, 1);
    const struct {
        const char *signal;
        GCallback handler;
    } handlers[] = {
        { "draw", G_CALLBACK(draw) },
        { "query-tooltip", G_CALLBACK(explain) },
        { "scroll-event", G_CALLBACK(on_wheel) },
        { "key-press-event", G_CALLBACK(on_key) },
        { "button-press-event", G_CALLBACK(on_press) },
        { "button-release-event", G_CALLBACK(on_release) },
        { "motion-notify-event", G_CALLBACK(on_motion) },
        { "popup-menu", G_CALLBACK(on_menu_key) },
    };

    canvas->events = events;
    canvas->area =
        g_object_new(GTK_TYPE_DRAWING_AREA, "has-tooltip", TRUE, "can-focus", TRUE, "events",
                     GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK | GDK_SCROLL_MASK |
                         GDK_SMOOTH_SCROLL_MASK | GDK_POINTER_MOTION_MASK,
                     NULL);
    atk_object_set_role(gtk_widget_get_accessible(canvas->area), ATK_ROLE_CHART);
    for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
        g_signal_connect_swapped(canvas->area, handlers[i].signal, handlers[i].handler, canvas);
    /* Its scrollbars lie over the chart, so their coming does not change the room for it. */
    canvas->widget = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", canvas->area, "width-request",
                                  220, "height-request", 130, NULL);
    gtk_viewport_set_shadow_type(GTK_VIEWPORT(gtk_bin_get_child(GTK_BIN(canvas->widget))),
                                 GTK_SHADOW_NONE);
    g_signal_connect_swapped(canvas->widget, "size-allocate", G_CALLBACK(on_size), canvas);
    g_signal_connect_swapped(canvas->widget, "map", G_CALLBACK(on_map), canvas);
    return canvas;
}
