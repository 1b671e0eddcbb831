/* Draws the constraint graph: a column for each thread, running down by time or by order. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/constraints/graph.h"
#include "viz/chart_parts.h"

#include <math.h>

#define AXIS_WIDTH 78.0
#define WIDEST_LANE 260.0
#define BOX_SHARE 0.6 /* of a lane; edges run in the rest */
#define STEP_SHARE 0.7
#define TALLEST_STEP 64.0
#define FOLD_PX 3.0 /* lower units merge with their neighbours */
#define MOST_EDGES 2500
#define RAMP_WIDTH 110.0

/* Kinds that one program seldom mixes share a colour, and dashes tell those apart. */
static const struct edge_style {
    unsigned series;
    bool dashed;
} edge_styles[PPW_DEPENDENCY_KINDS] = {
    [PPW_DEPENDS_MESSAGE] = { 0 },    [PPW_DEPENDS_CONDITION] = { 0, true },
    [PPW_DEPENDS_RECEIVER] = { 1 },   [PPW_DEPENDS_VALUE] = { 1, true },
    [PPW_DEPENDS_BARRIER] = { 2 },    [PPW_DEPENDS_TEAM] = { 2, true },
    [PPW_DEPENDS_COLLECTIVE] = { 3 }, [PPW_DEPENDS_TASK] = { 3, true },
    [PPW_DEPENDS_FORK] = { 4 },       [PPW_DEPENDS_BROADCAST] = { 4, true },
    [PPW_DEPENDS_JOIN] = { 5 },       [PPW_DEPENDS_REDUCE] = { 5, true },
    [PPW_DEPENDS_LOCK] = { 6 },
};

static const struct ppw_column time_column = { "time_ns", "Time", PPW_TYPE_DURATION, false };

struct picture {
    ppw_scene *scene;
    const struct ppw_chart_frame *frame;
    const ppw_graph *graph;
    bool by_order;
    uint32_t shade;
    double lowest, highest;    /* of the shaded column */
    struct ppw_point from, to; /* the plot */
    double first_x, lane_px;
    double first,
        scale; /* the time from the window's start, or the step, at the top; and its pixels */
};

/* Where a unit's parts begin, and its end. */
struct heights {
    double start, ready, work, end;
};

static double place(const struct picture *picture, double value)
{
    return picture->from.y + (value - picture->first) * picture->scale;
}

static double place_time(const struct picture *picture, int64_t time_ns)
{
    return place(picture, (double)(time_ns - picture->graph->from_ns));
}

/* By order all boxes have one height, and a wait is only the gap that its edge forces. */
static struct heights heights_of(const struct picture *picture, const struct ppw_graph_unit *kept)
{
    const struct ppw_unit *unit = &kept->unit;

    if (!picture->by_order)
        return (struct heights){ place_time(picture, unit->start_ns),
                                 place_time(picture, unit->ready_ns),
                                 place_time(picture, unit->work_ns),
                                 place_time(picture, unit->end_ns) };

    double top = place(picture, kept->step + (1 - STEP_SHARE) / 2),
           height = STEP_SHARE * picture->scale;
    double overhead =
        (double)(unit->work_ns - unit->ready_ns) / (double)MAX(unit->end_ns - unit->ready_ns, 1);

    return (struct heights){ top, top, top + height * fmin(overhead, 0.85), top + height };
}

static double middle_of(const struct picture *picture, uint32_t lane)
{
    return picture->first_x + (lane + 0.5) * picture->lane_px;
}

static double half_box(const struct picture *picture)
{
    return fmax(0.5, picture->lane_px * BOX_SHARE / 2);
}

/* cairo's coordinates wrap when they lie far outside. */
static double near_plot(const struct picture *picture, double y)
{
    return CLAMP(y, picture->from.y - 2, picture->to.y + 2);
}

static ppw_ink shade_ink(const struct picture *picture, double value)
{
    double range = picture->highest - picture->lowest;

    return isnan(value)
               ? PPW_INK_GRID
               : ppw_ink_ramp(PPW_RAMP_HEAT, range > 0 ? (value - picture->lowest) / range : 0);
}

static double shade_value(const struct picture *picture, const struct ppw_graph_unit *unit)
{
    return ppw_chart_number(picture->frame->table, unit->row, picture->shade);
}

/* The row's visible cells, one a line. */
static char *describe(const struct picture *picture, uint32_t row, uint32_t others)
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

static void add_link(const struct picture *picture, const struct ppw_graph_unit *unit,
                     uint32_t others, double top, double bottom)
{
    double x = middle_of(picture, unit->lane), half = half_box(picture);
    g_autofree char *tooltip = half >= 2 ? describe(picture, unit->row, others) : NULL;

    if (tooltip)
        ppw_scene_add_link(
            picture->scene, (struct ppw_point){ x - half, fmax(top, picture->from.y) },
            (struct ppw_point){ x + half, fmin(bottom, picture->to.y) }, tooltip, unit->row);
}

static void add_unit(const struct picture *picture, const struct ppw_graph_unit *unit,
                     struct heights at)
{
    ppw_scene *scene = picture->scene;
    double x = middle_of(picture, unit->lane), half = half_box(picture);
    ppw_ink ink = shade_ink(picture, shade_value(picture, unit));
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
static const struct ppw_graph_unit *add_fold(const struct picture *picture,
                                             const struct ppw_graph_unit *first,
                                             const struct ppw_graph_unit *end)
{
    double top = heights_of(picture, first).start, bottom = top, work = 0, overhead = 0, whole = 0,
           shades = 0, shaded = 0;
    const struct ppw_graph_unit *unit = first;

    for (; unit < end && bottom - top < FOLD_PX; unit++) {
        struct heights at = heights_of(picture, unit);
        double value = shade_value(picture, unit);

        if (at.end - at.start >= FOLD_PX || at.start - top >= FOLD_PX)
            break;
        bottom = at.end;
        work += at.end - at.work;
        overhead += at.work - at.ready;
        whole += at.end - at.start;
        shades += isnan(value) ? 0 : value * (at.end - at.work);
        shaded += isnan(value) ? 0 : at.end - at.work;
    }

    double left = middle_of(picture, first->lane) - half_box(picture),
           width = 2 * half_box(picture);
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

static bool is_lane_seen(const struct picture *picture, uint32_t lane)
{
    return middle_of(picture, lane) + half_box(picture) >= picture->from.x &&
           middle_of(picture, lane) - half_box(picture) <= picture->to.x;
}

static void add_lane(const struct picture *picture, const struct ppw_graph_lane *lane)
{
    const struct ppw_graph_unit *unit = PPW_GRAPH_UNIT(picture->graph, lane->first_unit),
                                *end = unit + lane->unit_count;
    double x = middle_of(picture, unit->lane);

    if (picture->by_order && picture->lane_px >= 4 * FOLD_PX)
        ppw_scene_add_rule(
            picture->scene,
            (struct ppw_point){ x, near_plot(picture, heights_of(picture, unit).end) },
            (struct ppw_point){ x, near_plot(picture, heights_of(picture, end - 1).start) },
            PPW_INK_FAINT);
    while (unit < end) {
        struct heights at = heights_of(picture, unit);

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

/* Cuts a line at the plot's top and bottom. */
static struct ppw_point within_plot(const struct picture *picture, struct ppw_point point,
                                    struct ppw_point other)
{
    double y = CLAMP(point.y, picture->from.y - 10, picture->to.y + 10);

    return y == point.y ? point
                        : (struct ppw_point){
                              point.x + (other.x - point.x) * (y - point.y) / (other.y - point.y), y
                          };
}

/* Returns whether any of it lies in the plot. */
static bool route(const struct picture *picture, const struct ppw_graph_unit *from,
                  const struct ppw_graph_unit *to, struct ppw_point ends[2])
{
    double side = from->lane == to->lane  ? 0
                  : to->lane > from->lane ? half_box(picture)
                                          : -half_box(picture);
    struct heights target = heights_of(picture, to);
    struct ppw_point tail = { middle_of(picture, from->lane) + side,
                              heights_of(picture, from).end };
    struct ppw_point head = { middle_of(picture, to->lane) - side, fmax(target.ready, tail.y) };

    if (head.y < picture->from.y || tail.y > picture->to.y ||
        fmax(head.x, tail.x) < picture->from.x || fmin(head.x, tail.x) > picture->to.x)
        return false;
    ends[0] = within_plot(picture, tail, head);
    ends[1] = within_plot(picture, head, tail);
    return true;
}

static void add_edge(ppw_scene *scene, const struct ppw_point ends[2],
                     enum ppw_dependency_kind kind, double width)
{
    ppw_ink ink = ppw_ink_series(edge_styles[kind].series);
    double length = fmax(1e-9, hypot(ends[1].x - ends[0].x, ends[1].y - ends[0].y)),
           rest = fmin(1, 9 / length);
    struct ppw_point neck = { ends[1].x + (ends[0].x - ends[1].x) * rest,
                              ends[1].y + (ends[0].y - ends[1].y) * rest };

    ppw_scene_add(scene,
                  (struct ppw_shape){ PPW_SHAPE_LINE, ink, (struct ppw_point[]){ ends[0], neck }, 2,
                                      .width = width, .dashed = edge_styles[kind].dashed });
    ppw_scene_add_arrow(scene, neck, ends[1], ink, width);
}

/* Counts the edges in view, and draws them if asked. */
static unsigned pass_edges(const struct picture *picture, bool only_awaited, bool draws)
{
    const ppw_graph *graph = picture->graph;
    struct ppw_point ends[2];
    unsigned count = 0;

    for (uint32_t i = 0; i < graph->units->len; i++)
        for (uint32_t nth = 0; nth < PPW_GRAPH_UNIT(graph, i)->edge_count; nth++) {
            const struct ppw_graph_edge *edge =
                PPW_GRAPH_EDGE(graph, PPW_GRAPH_UNIT(graph, i)->first_edge + nth);

            if (edge->from == PPW_NO_ID || (only_awaited && !edge->cause.was_awaited) ||
                !route(picture, PPW_GRAPH_UNIT(graph, edge->from), PPW_GRAPH_UNIT(graph, i), ends))
                continue;
            count++;
            if (draws)
                add_edge(picture->scene, ends, edge->cause.kind,
                         edge->cause.was_awaited ? 1.8 : 0.7);
        }
    return count;
}

/* Edges that would cover the units are left out, those that made nobody wait first. */
static const char *add_edges(const struct picture *picture)
{
    double most = fmin(MOST_EDGES, (picture->to.x - picture->from.x) *
                                       (picture->to.y - picture->from.y) / 1500);

    if (pass_edges(picture, false, false) <= most) {
        pass_edges(picture, false, true);
        return NULL;
    }
    if (pass_edges(picture, true, false) > most)
        return "Zoom in for the edges";
    pass_edges(picture, true, true);
    return "Zoom in for the edges without a wait";
}

static void mark_selected(const struct picture *picture)
{
    uint32_t row = picture->frame->selected;

    if (row != PPW_NO_ROW && ppw_table_row(picture->frame->table, row)->detail)
        row = ppw_table_row(picture->frame->table, row)->parent;
    for (uint32_t i = 0; row != PPW_NO_ROW && i < picture->graph->units->len; i++) {
        const struct ppw_graph_unit *unit = PPW_GRAPH_UNIT(picture->graph, i);
        double x = middle_of(picture, unit->lane), half = half_box(picture) + 2;

        if (unit->row == row)
            ppw_scene_add_outline(
                picture->scene,
                (struct ppw_point){ x - half,
                                    near_plot(picture, heights_of(picture, unit).start - 2) },
                (struct ppw_point){ x + half,
                                    near_plot(picture, heights_of(picture, unit).end + 2) },
                PPW_INK_ACCENT, 2.5);
    }
}

/* The functions that lay out the key take `at`, the left middle of the next entry. */
static void make_room(ppw_scene *scene, struct ppw_point *at, double width)
{
    if (at->x + width > ppw_scene_size(scene).x - PPW_CHART_MARGIN)
        *at = (struct ppw_point){ PPW_CHART_MARGIN, at->y + PPW_CHART_LINE_HEIGHT };
}

static void add_words(ppw_scene *scene, struct ppw_point *at, double before, const char *words,
                      double after)
{
    ppw_scene_add_text(scene, (struct ppw_point){ at->x + before, at->y }, 0, PPW_INK_TEXT, words);
    at->x += before + ppw_scene_text_width(words) + after;
}

static void add_swatch(ppw_scene *scene, struct ppw_point *at, double width, ppw_ink ink,
                       const char *words)
{
    make_room(scene, at, width + 6 + ppw_scene_text_width(words));
    ppw_scene_add_box(scene, (struct ppw_point){ at->x, at->y - 6 },
                      (struct ppw_point){ at->x + width, at->y + 6 }, ink);
    add_words(scene, at, width + 6, words, 14);
}

static void add_shade_key(struct picture *picture, struct ppw_point *at)
{
    const struct ppw_column *column = ppw_table_column(picture->frame->table, picture->shade);
    bool has_unknown = false;

    picture->lowest = picture->highest = NAN;
    for (uint32_t i = 0; i < picture->graph->units->len; i++) {
        double value = shade_value(picture, PPW_GRAPH_UNIT(picture->graph, i));

        picture->lowest = fmin(picture->lowest, value);
        picture->highest = fmax(picture->highest, value);
        has_unknown |= isnan(value);
    }
    if (!isnan(picture->lowest)) {
        g_autofree char *title = ppw_scene_fit(column->title, 200);
        g_autofree char *low = ppw_value_text(column, picture->lowest, 0);
        g_autofree char *high = ppw_value_text(column, picture->highest, 0);

        add_words(picture->scene, at, 0, title, 8);
        add_words(picture->scene, at, 0, low, 5);
        ppw_chart_add_ramp(picture->scene, (struct ppw_point){ at->x, at->y - 6 },
                           (struct ppw_point){ at->x + RAMP_WIDTH, at->y + 6 }, PPW_RAMP_HEAT);
        add_words(picture->scene, at, RAMP_WIDTH + 5, high, 14);
    }
    if (has_unknown)
        add_swatch(picture->scene, at, 12, PPW_INK_GRID, "Not counted");
}

/* Returns where it ends. */
static double add_key(struct picture *picture, double top)
{
    struct ppw_point at = { PPW_CHART_MARGIN, top + PPW_CHART_LINE_HEIGHT / 2 };
    bool is_present[PPW_DEPENDENCY_KINDS] = { 0 };

    add_shade_key(picture, &at);
    add_swatch(picture->scene, &at, 12, PPW_INK_OTHER, "Runtime overhead");
    if (!picture->by_order)
        add_swatch(picture->scene, &at, 2, PPW_INK_ALERT, "Waiting");
    for (uint32_t i = 0; i < picture->graph->edges->len; i++)
        is_present[PPW_GRAPH_EDGE(picture->graph, i)->cause.kind] = true;
    for (int kind = 0; kind < PPW_DEPENDENCY_KINDS; kind++) {
        if (!is_present[kind])
            continue;
        make_room(picture->scene, &at, 34 + ppw_scene_text_width(ppw_dependency_names[kind].edge));
        add_edge(picture->scene, (struct ppw_point[]){ at, { at.x + 28, at.y } }, kind, 1.8);
        add_words(picture->scene, &at, 33, ppw_dependency_names[kind].edge, 14);
    }
    return at.y + PPW_CHART_LINE_HEIGHT / 2;
}

static void add_axes(const struct picture *picture)
{
    static const struct ppw_column step_column = { "step", "Step", PPW_TYPE_COUNT, false };
    double height = picture->to.y - picture->from.y, taken_px = -INFINITY;
    struct ppw_axis axis =
        ppw_axis_between(picture->by_order ? &step_column : &time_column, picture->first,
                         picture->first + height / picture->scale, height / 60);

    for (unsigned tick = 0; tick < axis.tick_count; tick++) {
        double value = ppw_axis_tick(&axis, tick), y = place(picture, value);
        g_autofree char *label = ppw_axis_label(&axis, value);

        ppw_scene_add_rule(picture->scene, (struct ppw_point){ picture->from.x, y },
                           (struct ppw_point){ picture->to.x, y }, PPW_INK_GRID);
        ppw_scene_add_text(picture->scene, (struct ppw_point){ picture->from.x - 6, y }, 1,
                           PPW_INK_FAINT, label);
    }
    for (uint32_t i = 0; i < picture->graph->lanes->len; i++) {
        struct ppw_point at = { middle_of(picture, i),
                                picture->from.y - PPW_CHART_LINE_HEIGHT / 2 };

        if (at.x >= picture->from.x && at.x <= picture->to.x)
            ppw_axis_add_label(
                picture->scene, at,
                picture->graph->labels->pdata[PPW_GRAPH_LANE(picture->graph, i)->location],
                &taken_px);
    }
}

static void add_foot(const struct picture *picture, const char *hint)
{
    double y = picture->to.y + PPW_CHART_LINE_HEIGHT / 2 + 2;
    g_autofree char *start = g_strdup_printf("Time from %" G_GINT64_FORMAT ".%09d s.",
                                             picture->graph->from_ns / 1000000000,
                                             (int)(picture->graph->from_ns % 1000000000));
    g_autofree char *words = g_strconcat(picture->by_order             ? "Steps of dependency."
                                         : picture->graph->from_ns > 0 ? start
                                                                       : "Time.",
                                         " A column is a thread. ",
                                         hint ? hint : "A thick edge was waited for", ".", NULL);
    g_autofree char *fitted = ppw_scene_fit(words, picture->to.x - PPW_CHART_MARGIN);

    ppw_scene_add_text(picture->scene, (struct ppw_point){ PPW_CHART_MARGIN, y }, 0, PPW_INK_FAINT,
                       fitted);
}

static void frame_plot(struct picture *picture, double top)
{
    const struct ppw_chart_frame *frame = picture->frame;
    const ppw_graph *graph = picture->graph;

    picture->from = (struct ppw_point){ AXIS_WIDTH, top + PPW_CHART_LINE_HEIGHT + 2 };
    picture->to =
        (struct ppw_point){ fmax(AXIS_WIDTH + 1, frame->width - PPW_CHART_MARGIN),
                            fmax(picture->from.y + 1, frame->height - PPW_CHART_LINE_HEIGHT - 6) };

    double width = picture->to.x - picture->from.x, height = picture->to.y - picture->from.y;
    double lanes = fmax(graph->lanes->len, width / WIDEST_LANE);
    double extent = picture->by_order ? fmax(graph->step_count, height / TALLEST_STEP)
                                      : (double)MAX(graph->to_ns - graph->from_ns, 1);

    picture->lane_px = width / lanes / (frame->to.x - frame->from.x);
    picture->first_x = picture->from.x +
                       ((lanes - graph->lanes->len) / 2 - frame->from.x * lanes) * picture->lane_px;
    picture->first = frame->from.y * extent;
    picture->scale = height / (extent * (frame->to.y - frame->from.y));
    ppw_scene_set_plot(picture->scene, picture->from, picture->to);
}

static void lay_out(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const ppw_graph *graph = ppw_table_attachment(frame->table);
    struct picture picture = { scene, frame, graph, .by_order = chart != ppw_constraint_charts,
                               .shade = ppw_chart_column(
                                   frame->table, ppw_table_fact(frame->table, "shade")->text) };
    double top = ppw_chart_add_title(scene, chart, frame->table);

    if (!graph->units->len) {
        ppw_chart_add_message(scene, "No selected thread has a unit of work in this window.");
        return;
    }
    frame_plot(&picture, add_key(&picture, top));
    add_axes(&picture);
    ppw_scene_clip(scene, picture.from, picture.to);
    for (uint32_t i = 0; i < graph->lanes->len; i++)
        if (is_lane_seen(&picture, i))
            add_lane(&picture, PPW_GRAPH_LANE(graph, i));

    const char *hint = add_edges(&picture);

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
