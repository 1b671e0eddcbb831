/* Draws the constraint graph: a column for each thread, running down by time or by order. */
#include "analyzer/views/constraints/picture.h"
#include "analyzer/views/catalog.h"

#define AXIS_WIDTH 78.0
#define WIDEST_LANE 260.0
#define LABELLED_LANE 150.0
#define TALLEST_STEP 64.0
#define FOLD_PX 3.0 /* lower units merge with their neighbours */

static const struct ppw_column time_column = { "time_ns", "Time", PPW_TYPE_DURATION, false };

/* cairo's coordinates wrap when they lie far outside. */
static double near_plot(const struct ppw_picture *picture, double y)
{
    return CLAMP(y, picture->from.y - 4, picture->to.y + 4);
}

static ppw_ink shade_ink(const struct ppw_picture *picture, double value)
{
    double range = picture->highest - picture->lowest;

    return isnan(value)
               ? PPW_INK_GRID
               : ppw_ink_ramp(PPW_RAMP_HEAT, range > 0 ? (value - picture->lowest) / range : 0);
}

/* The row's visible cells, one a line. */
static char *describe(const struct ppw_picture *picture, uint32_t row, uint32_t others)
{
    const struct ppw_table *table = picture->frame->table;
    GString *text = g_string_new(NULL);

    if (others)
        g_string_printf(text, "%u units; zoom in to part them. The first:", others + 1);
    for (uint32_t i = 0; i < ppw_table_column_count(table); i++) {
        const struct ppw_column *column = ppw_table_column(table, i);

        if ((column->hidden && i != picture->shade) || (others && i) ||
            ppw_table_cell(table, row, i)->type == PPW_TYPE_NULL)
            continue;

        g_autofree char *value = ppw_chart_tooltip_name(table, row, i);

        g_string_append_printf(text, "%s%s: %s", text->len ? "\n" : "", column->title, value);
    }
    return g_string_free(text, false);
}

static void add_link(const struct ppw_picture *picture, const struct ppw_graph_unit *unit,
                     uint32_t others, double top, double bottom)
{
    double x = ppw_lane_x(picture, unit->lane), half = ppw_half_box(picture);
    g_autofree char *tooltip = half >= 2 ? describe(picture, unit->row, others) : NULL;

    if (tooltip)
        ppw_scene_add_link(
            picture->scene, (struct ppw_point){ x - half, fmax(top, picture->from.y) },
            (struct ppw_point){ x + half, fmin(bottom, picture->to.y) }, tooltip, unit->row);
}

static void add_unit(const struct ppw_picture *picture, const struct ppw_graph_unit *unit,
                     struct ppw_heights at)
{
    ppw_scene *scene = picture->scene;
    double x = ppw_lane_x(picture, unit->lane), half = ppw_half_box(picture);
    ppw_ink ink = shade_ink(picture, ppw_shade_value(picture, unit));
    struct ppw_point top = { x - half, near_plot(picture, at.ready) },
                     bottom = { x + half, near_plot(picture, at.end) };
    struct ppw_point work = { top.x, near_plot(picture, at.work) };
    bool label_in_work = bottom.y - work.y >= 13 || bottom.y - work.y >= work.y - top.y;

    if (at.ready - at.start >= 1)
        ppw_scene_add_box(scene,
                          (struct ppw_point){ x - fmin(1, half), near_plot(picture, at.start) },
                          (struct ppw_point){ x + fmin(1, half), top.y }, PPW_INK_ALERT);
    if (work.y - top.y >= 0.5)
        ppw_scene_add_box(scene, top, (struct ppw_point){ bottom.x, work.y }, PPW_INK_OTHER);
    if (bottom.y - work.y >= 0.5)
        ppw_scene_add_box(scene, work, bottom, ink);
    if (bottom.y - top.y >= 2 * FOLD_PX && half >= FOLD_PX)
        ppw_scene_add_outline(scene, top, bottom, PPW_INK_FAINT, 0.6);

    const char *label = ppw_table_cell(picture->frame->table, unit->row, 0)->text;

    if (bottom.y - top.y >= 12 && ppw_scene_text_width(label) + 2 <= 2 * half)
        ppw_scene_add_text(scene,
                           (struct ppw_point){ x, CLAMP(label_in_work ? (work.y + bottom.y) / 2
                                                                      : (top.y + work.y) / 2,
                                                        top.y + 6, bottom.y - 6) },
                           0.5, ppw_ink_on(label_in_work ? ink : PPW_INK_OTHER), label);
    add_link(picture, unit, 0, at.start, at.end);
}

/* One band for neighbours too low to tell apart: their work, overhead and waiting share its width.
 * Returns the first unit after them. */
static const struct ppw_graph_unit *add_fold(const struct ppw_picture *picture,
                                             const struct ppw_graph_unit *first,
                                             const struct ppw_graph_unit *end)
{
    double top = ppw_heights_of(picture, first).start, bottom = top, work = 0, overhead = 0,
           whole = 0, shades = 0, shaded = 0;
    const struct ppw_graph_unit *unit = first;

    for (; unit < end && bottom - top < FOLD_PX; unit++) {
        struct ppw_heights at = ppw_heights_of(picture, unit);
        double value = ppw_shade_value(picture, unit);

        if (at.end - at.start >= FOLD_PX || at.start - top >= FOLD_PX)
            break;
        bottom = at.end;
        work += at.end - at.work;
        overhead += at.work - at.ready;
        whole += at.end - at.start;
        shades += isnan(value) ? 0 : value * (at.end - at.work);
        shaded += isnan(value) ? 0 : at.end - at.work;
    }

    double left = ppw_lane_x(picture, first->lane) - ppw_half_box(picture),
           width = 2 * ppw_half_box(picture);
    double parting = left + width * work / whole;

    bottom = fmax(bottom, top + 1);
    if (work > 0)
        ppw_scene_add_box(picture->scene, (struct ppw_point){ left, top },
                          (struct ppw_point){ parting, bottom },
                          shade_ink(picture, shades / shaded));
    if (overhead > 0)
        ppw_scene_add_box(picture->scene, (struct ppw_point){ parting, top },
                          (struct ppw_point){ parting + width * overhead / whole, bottom },
                          PPW_INK_OTHER);
    add_link(picture, first, unit - first - 1, top, bottom);
    return unit;
}

static bool is_lane_seen(const struct ppw_picture *picture, uint32_t lane)
{
    return ppw_lane_x(picture, lane) + ppw_half_box(picture) >= picture->from.x &&
           ppw_lane_x(picture, lane) - ppw_half_box(picture) <= picture->to.x;
}

static void add_lane(const struct ppw_picture *picture, const struct ppw_graph_lane *lane)
{
    const struct ppw_graph_unit *unit = PPW_GRAPH_UNIT(picture->graph, lane->first_unit),
                                *end = unit + lane->unit_count;
    double x = ppw_lane_x(picture, unit->lane);

    if (picture->by_order && picture->lane_px >= 4 * FOLD_PX)
        ppw_scene_add_rule(
            picture->scene,
            (struct ppw_point){ x, near_plot(picture, ppw_heights_of(picture, unit).end) },
            (struct ppw_point){ x, near_plot(picture, ppw_heights_of(picture, end - 1).start) },
            PPW_INK_FAINT);
    while (unit < end) {
        struct ppw_heights at = ppw_heights_of(picture, unit);

        if (at.start > picture->to.y)
            break;
        if (at.end < picture->from.y)
            unit++;
        else if (at.end - at.start < FOLD_PX)
            unit = add_fold(picture, unit, end);
        else
            add_unit(picture, unit++, at);
    }
}

static void mark_selected(const struct ppw_picture *picture)
{
    uint32_t row = picture->frame->selected;

    if (row != PPW_NO_ROW && ppw_table_row(picture->frame->table, row)->detail)
        row = ppw_table_row(picture->frame->table, row)->parent;
    for (uint32_t i = 0; row != PPW_NO_ROW && i < picture->graph->units->len; i++) {
        const struct ppw_graph_unit *unit = PPW_GRAPH_UNIT(picture->graph, i);
        double x = ppw_lane_x(picture, unit->lane), half = ppw_half_box(picture) + 2;

        if (unit->row == row)
            ppw_scene_add_outline(
                picture->scene,
                (struct ppw_point){ x - half,
                                    near_plot(picture, ppw_heights_of(picture, unit).start - 2) },
                (struct ppw_point){ x + half,
                                    near_plot(picture, ppw_heights_of(picture, unit).end + 2) },
                PPW_INK_ACCENT, 2.5);
    }
}

static void add_axes(const struct ppw_picture *picture)
{
    static const struct ppw_column step_column = { "step", "Step", PPW_TYPE_COUNT, false };
    double height = picture->to.y - picture->from.y, taken_px = -INFINITY;
    struct ppw_axis axis =
        ppw_axis_between(picture->by_order ? &step_column : &time_column, picture->first,
                         picture->first + height / picture->scale, height / 60);

    for (unsigned tick = 0; tick < axis.tick_count; tick++) {
        double value = ppw_axis_tick(&axis, tick), y = ppw_picture_y(picture, value);
        g_autofree char *label = ppw_axis_label(&axis, value);

        ppw_scene_add_rule(picture->scene, (struct ppw_point){ picture->from.x, y },
                           (struct ppw_point){ picture->to.x, y }, PPW_INK_GRID);
        ppw_scene_add_text(picture->scene, (struct ppw_point){ picture->from.x - 6, y }, 1,
                           PPW_INK_FAINT, label);
    }
    for (uint32_t i = 0; i < picture->graph->lanes->len; i++) {
        struct ppw_point at = { ppw_lane_x(picture, i),
                                picture->from.y - PPW_CHART_LINE_HEIGHT / 2 };

        if (at.x >= picture->from.x && at.x <= picture->to.x)
            ppw_axis_add_label(
                picture->scene, at,
                picture->graph->labels->pdata[PPW_GRAPH_LANE(picture->graph, i)->location],
                &taken_px);
    }
}

static void add_foot(const struct ppw_picture *picture, const char *hint)
{
    double y = picture->to.y + PPW_CHART_LINE_HEIGHT / 2 + 2;
    g_autofree char *start = g_strdup_printf("Time from %" G_GINT64_FORMAT ".%09d s.",
                                             picture->graph->from_ns / 1000000000,
                                             (int)(picture->graph->from_ns % 1000000000));
    g_autofree char *words =
        g_strconcat(picture->by_order             ? "Steps of dependency."
                    : picture->graph->from_ns > 0 ? start
                                                  : "Time.",
                    picture->graph->is_stated ? " A column is a core, and 1 ns a cycle. "
                                              : " A column is a thread. ",
                    hint ? hint : "A thick edge was waited for", ".", NULL);
    g_autofree char *fitted = ppw_scene_fit(words, picture->to.x - PPW_CHART_MARGIN);

    ppw_scene_add_text(picture->scene, (struct ppw_point){ PPW_CHART_MARGIN, y }, 0, PPW_INK_FAINT,
                       fitted);
}

static void frame_plot(struct ppw_picture *picture, double top)
{
    const struct ppw_chart_frame *frame = picture->frame;
    const ppw_graph *graph = picture->graph;

    picture->from = (struct ppw_point){ AXIS_WIDTH, top + PPW_CHART_LINE_HEIGHT + 2 };
    picture->to =
        (struct ppw_point){ fmax(AXIS_WIDTH + 1, frame->width - PPW_CHART_MARGIN),
                            fmax(picture->from.y + 1, frame->height - PPW_CHART_LINE_HEIGHT - 6) };

    double width = picture->to.x - picture->from.x, height = picture->to.y - picture->from.y;
    double whole_px = width / graph->lanes->len, span = frame->to.x - frame->from.x;
    double extent = picture->by_order ? fmax(graph->step_count, height / TALLEST_STEP)
                                      : (double)MAX(graph->to_ns - graph->from_ns, 1);

    /* Once a label fits, zooming only stretches time, so that a thread's peers stay in view. */
    picture->lane_px = fmax(fmin(whole_px, WIDEST_LANE), fmin(whole_px / span, LABELLED_LANE));

    double excess_px = picture->lane_px * graph->lanes->len - width;

    picture->first_x = picture->from.x -
                       excess_px * (excess_px > 0 && span < 1 ? frame->from.x / (1 - span) : 0.5);
    picture->first = frame->from.y * extent;
    picture->scale = height / (extent * (frame->to.y - frame->from.y));
    ppw_scene_set_plot(picture->scene, picture->from, picture->to);
}

static void lay_out(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const ppw_graph *graph = ppw_table_attachment(frame->table);
    struct ppw_picture picture = {
        scene, frame, graph, .by_order = g_str_equal(chart->name, "order"),
        .shade = ppw_chart_column(frame->table, ppw_table_fact(frame->table, "shade")->text)
    };
    double top = ppw_chart_add_title(scene, chart, frame->table);

    if (!graph->units->len) {
        ppw_chart_add_message(scene, "No selected thread has a unit of work in this window.");
        return;
    }
    frame_plot(&picture, ppw_picture_add_key(&picture, top));
    add_axes(&picture);
    ppw_scene_clip(scene, picture.from, picture.to);
    for (uint32_t i = 0; i < graph->lanes->len; i++)
        if (is_lane_seen(&picture, i))
            add_lane(&picture, PPW_GRAPH_LANE(graph, i));

    const char *hint = ppw_picture_add_edges(&picture);

    mark_selected(&picture);
    ppw_scene_unclip(scene);
    add_foot(&picture, hint);
}

const struct ppw_chart ppw_constraint_charts[] = {
    { "time", "Units of work and their constraints, by time", lay_out, "By time", PPW_CHART_MAIN,
      PPW_ZOOM_X | PPW_ZOOM_Y, .width = 1000, .height = 800 },
    { "order", "Units of work and their constraints, by order", lay_out, "By order", PPW_CHART_MAIN,
      PPW_ZOOM_X | PPW_ZOOM_Y, .width = 1000, .height = 800 },
    { 0 },
};
