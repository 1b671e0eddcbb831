/* The heat map: a square of nodes against nodes. Where they outnumber the pixels, a cell sums a
 * block of pairs, and zooming in splits it up again. */
#include "viz/chart_parts.h"

#include <math.h>

#define SMALLEST_CELL 5.0
#define LARGEST_CELL 96.0
#define KEY_WIDTH 96.0
#define KEY_SEGMENTS 48
/* Past this ratio of the largest value to the smallest, most cells would look alike. */
#define MAX_LINEAR_SPREAD 100

struct cell {
    double sum, divisor;
    double largest;
    uint32_t row; /* of the largest */
    bool filled, selected;
};

/* One direction of the map. */
struct side {
    uint32_t column;
    double origin, pitch; /* where node 0 starts, and pixels a node */
    double from_px, to_px;
    int64_t first; /* the first block that shows */
    unsigned count;
};

struct plot {
    ppw_scene *scene;
    const struct ppw_table *table;
    uint32_t value_column, divisor_column;
    int64_t nodes, block; /* a cell spans `block` nodes each way */
    struct side across, down;
    struct cell *cells;
    struct ppw_axis scale;
};

static int64_t count_nodes(const struct plot *plot)
{
    const struct ppw_cell *fact = ppw_table_fact(plot->table, "nodes");
    double nodes = fact ? ppw_cell_number(fact) : 1;

    for (uint32_t row = 0; row < ppw_table_row_count(plot->table); row++)
        nodes = fmax(nodes, 1 + fmax(ppw_chart_number(plot->table, row, plot->across.column),
                                     ppw_chart_number(plot->table, row, plot->down.column)));
    return (int64_t)fmax(1, nodes);
}

static void span_side(const struct plot *plot, struct side *side, double from, double to)
{
    double nodes = (double)plot->nodes, block = (double)plot->block;

    side->pitch = (side->to_px - side->from_px) / ((to - from) * nodes);
    side->origin = side->from_px - from * nodes * side->pitch;
    side->first = (int64_t)floor(from * nodes / block);
    side->count = (unsigned)fmax(1, ceil(to * nodes / block - 1e-9) - (double)side->first);
}

/* Where the nth block that shows begins, within the plot. */
static double edge(const struct plot *plot, const struct side *side, unsigned nth)
{
    double node = (double)MIN(plot->nodes, (side->first + nth) * plot->block);

    return CLAMP(side->origin + node * side->pitch, side->from_px, side->to_px);
}

static double value_of(const struct plot *plot, const struct cell *cell)
{
    return plot->divisor_column == PPW_NO_COLUMN ? cell->sum : cell->sum / cell->divisor;
}

static void fill_cells(struct plot *plot, const struct ppw_chart_frame *frame)
{
    for (uint32_t i = 0; i < ppw_order_child_count(frame->order, PPW_NO_ROW); i++) {
        uint32_t row = ppw_order_child(frame->order, PPW_NO_ROW, i);
        double value = ppw_chart_number(plot->table, row, plot->value_column);
        double x =
            floor(ppw_chart_number(plot->table, row, plot->across.column) / (double)plot->block) -
            (double)plot->across.first;
        double y =
            floor(ppw_chart_number(plot->table, row, plot->down.column) / (double)plot->block) -
            (double)plot->down.first;

        if (!(x >= 0 && x < plot->across.count && y >= 0 && y < plot->down.count) || isnan(value))
            continue;
        struct cell *cell = &plot->cells[(size_t)y * plot->across.count + (size_t)x];

        if (!cell->filled || value > cell->largest) {
            cell->largest = value;
            cell->row = row;
        }
        cell->filled = true;
        cell->selected |= row == frame->selected;
        cell->sum += value;
        cell->divisor += ppw_chart_number(plot->table, row, plot->divisor_column);
    }
}

/* Places on the scale run from 0 to 1. Values that are all alike get its middle. */
static void choose_scale(struct plot *plot)
{
    double least = INFINITY, least_positive = INFINITY, most = -INFINITY;

    for (size_t i = 0; i < (size_t)plot->across.count * plot->down.count; i++) {
        double value = plot->cells[i].filled ? value_of(plot, &plot->cells[i]) : NAN;

        least = fmin(least, value);
        least_positive = value > 0 ? fmin(least_positive, value) : least_positive;
        most = fmax(most, value);
    }
    plot->scale = (struct ppw_axis){ least, most, .to_px = 1,
                                     .column = ppw_table_column(plot->table, plot->value_column),
                                     .logarithmic = most > MAX_LINEAR_SPREAD * least_positive };
    if (plot->scale.logarithmic)
        plot->scale.low = least_positive;
    else if (least > 0.8 * most)
        plot->scale.low = 0; /* or a difference of a few bytes would span all colours */
}

static ppw_ink ink_of(const struct plot *plot, double value)
{
    return ppw_ink_ramp(PPW_RAMP_HEAT, plot->scale.high > plot->scale.low
                                           ? ppw_axis_place(&plot->scale, value)
                                           : 0);
}

static void append_nodes(GString *text, const struct plot *plot, const struct side *side,
                         unsigned nth)
{
    int64_t first = (side->first + nth) * plot->block;
    int64_t last = MIN(first + plot->block, plot->nodes) - 1;

    g_string_append_printf(text, "%s %" G_GINT64_FORMAT,
                           ppw_table_column(plot->table, side->column)->title, first);
    if (last > first)
        g_string_append_printf(text, "–%" G_GINT64_FORMAT, last);
}

static void add_cell(const struct plot *plot, unsigned x, unsigned y)
{
    const struct cell *cell = &plot->cells[(size_t)y * plot->across.count + x];
    struct ppw_point from = { edge(plot, &plot->across, x), edge(plot, &plot->down, y) };
    struct ppw_point to = { edge(plot, &plot->across, x + 1), edge(plot, &plot->down, y + 1) };
    double gap = plot->across.pitch * (double)plot->block >= 12;
    struct ppw_point inner = { fmax(from.x, to.x - gap), fmax(from.y, to.y - gap) };

    if (!cell->filled) {
        if (gap)
            ppw_scene_add_box(plot->scene, from, inner, PPW_INK_BAND);
        return;
    }
    ppw_ink ink = ink_of(plot, value_of(plot, cell));
    g_autofree char *text = ppw_value_text(plot->scale.column, value_of(plot, cell), 0);
    g_autoptr(GString) tooltip = g_string_new("");

    append_nodes(tooltip, plot, &plot->down, y);
    append_nodes(g_string_append(tooltip, ", "), plot, &plot->across, x);
    g_string_append_printf(tooltip, ": %s", text);
    ppw_scene_add_box(plot->scene, from, inner, ink);
    if (cell->selected)
        ppw_scene_add_outline(plot->scene, from, inner, PPW_INK_TEXT, 1 + gap);
    if (to.y - from.y > 16 && ppw_scene_text_width(text) + 4 < to.x - from.x)
        ppw_scene_add_text(plot->scene,
                           (struct ppw_point){ (from.x + inner.x) / 2, (from.y + inner.y) / 2 },
                           0.5, ppw_ink_on(ink), text);
    ppw_scene_add_link(plot->scene, from, to, tooltip->str, cell->row);
}

static void add_side_labels(const struct plot *plot, const struct side *side, double room)
{
    bool across = side == &plot->across;
    int64_t stride = (int64_t)exp2(fmax(0, ceil(log2(room / side->pitch))));
    int64_t end = MIN(plot->nodes, (side->first + side->count) * plot->block);

    for (int64_t node = side->first * plot->block / stride * stride; node < end; node += stride) {
        double at = side->origin + ((double)node + 0.5) * side->pitch;
        g_autofree char *label = g_strdup_printf("%" G_GINT64_FORMAT, node);

        if (at < side->from_px || at > side->to_px)
            continue;
        ppw_scene_add_text(plot->scene,
                           across ? (struct ppw_point){ at, plot->down.from_px - 10 }
                                  : (struct ppw_point){ plot->across.from_px - 6, at },
                           across ? 0.5 : 1, PPW_INK_FAINT, label);
    }
}

static void add_labels(const struct plot *plot, double digits_width)
{
    const struct side *across = &plot->across, *down = &plot->down;
    struct ppw_point at = { across->from_px - digits_width - 18,
                            (down->from_px + down->to_px) / 2 };

    add_side_labels(plot, across, digits_width + 10);
    add_side_labels(plot, down, PPW_CHART_LINE_HEIGHT);
    ppw_scene_add_text(
        plot->scene,
        (struct ppw_point){ (across->from_px + across->to_px) / 2, down->from_px - 26 }, 0.5,
        PPW_INK_FAINT, ppw_table_column(plot->table, across->column)->title);
    ppw_scene_add(plot->scene,
                  (struct ppw_shape){ PPW_SHAPE_TEXT, PPW_INK_FAINT, &at, 1,
                                      ppw_table_column(plot->table, down->column)->title,
                                      .align = 0.5, .angle = -90 });
}

static void add_key(const struct plot *plot)
{
    const struct ppw_axis *scale = &plot->scale;
    double left = plot->across.to_px + 14, top = plot->down.from_px;
    double height = fmin(260, plot->down.to_px - top);
    int steps = scale->high > scale->low ? (int)CLAMP(height / 50, 1, 4) : 0;

    for (int i = 0; i < (steps ? KEY_SEGMENTS : 1); i++)
        ppw_scene_add_box(plot->scene, (struct ppw_point){ left, top + height * i / KEY_SEGMENTS },
                          (struct ppw_point){
                              left + 12, steps ? top + height * (i + 1) / KEY_SEGMENTS : top + 12 },
                          ppw_ink_ramp(PPW_RAMP_HEAT, steps ? 1 - i / (KEY_SEGMENTS - 1.0) : 0));
    for (int i = 0; i <= steps; i++) {
        double share = steps ? 1 - (double)i / steps : 1;
        double value = scale->logarithmic ? scale->low * pow(scale->high / scale->low, share)
                                          : scale->low + share * (scale->high - scale->low);
        g_autofree char *label = ppw_value_text(scale->column, round(value), 0);
        g_autofree char *brief = ppw_scene_fit(label, KEY_WIDTH - 22);

        ppw_scene_add_text(plot->scene,
                           (struct ppw_point){ left + 17, top + 5 + (1 - share) * (height - 10) },
                           0, PPW_INK_FAINT, brief);
    }
    if (scale->logarithmic)
        ppw_scene_add_text(plot->scene, (struct ppw_point){ left, top - 10 }, 0, PPW_INK_FAINT,
                           "Log scale");
}

/* Returns the width of the largest node's number. */
static double arrange(struct plot *plot, const struct ppw_chart_frame *frame, double top)
{
    g_autofree char *largest = g_strdup_printf("%" G_GINT64_FORMAT, plot->nodes - 1);
    double digits_width = ppw_scene_text_width(largest), nodes = (double)plot->nodes;
    double left = ceil(PPW_CHART_MARGIN + 22 + digits_width), above = top + 36;
    double room = frame->width - left - KEY_WIDTH - PPW_CHART_MARGIN;
    double length =
        floor(fmax(16, fmin(fmin(room, frame->height - above - 26), LARGEST_CELL * nodes)));
    double shown = nodes * fmax(frame->to.x - frame->from.x, frame->to.y - frame->from.y);
    const struct ppw_cell *summed = ppw_table_fact(plot->table, "block"); /* nodes in a row */

    plot->block = (int64_t)exp2(fmax(0, ceil(log2(shown * SMALLEST_CELL / length))));
    if (summed)
        plot->block = MAX(plot->block, summed->integer);
    plot->across.from_px = left + floor(fmax(0, room - length) / 2);
    plot->across.to_px = plot->across.from_px + length;
    plot->down.from_px = above;
    plot->down.to_px = above + length;
    span_side(plot, &plot->across, frame->from.x, frame->to.x);
    span_side(plot, &plot->down, frame->from.y, frame->to.y);
    return digits_width;
}

void ppw_chart_heat(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    struct plot plot = {
        .scene = scene,
        .table = table,
        .value_column = ppw_chart_column(table, chart->values[0]),
        .divisor_column = ppw_chart_column(table, chart->values[1]),
        .across.column = ppw_chart_column(table, chart->x),
        .down.column = ppw_chart_column(table, chart->series),
    };
    double top = ppw_chart_add_title(scene, chart, table);

    if (!ppw_order_child_count(frame->order, PPW_NO_ROW)) {
        ppw_chart_add_message(scene, "Nothing to draw");
        return;
    }
    plot.nodes = count_nodes(&plot);

    double digits_width = arrange(&plot, frame, top);
    struct ppw_point from = { plot.across.from_px, plot.down.from_px },
                     to = { plot.across.to_px, plot.down.to_px };
    g_autofree char *note = g_strdup_printf(
        "A cell is %" G_GINT64_FORMAT " × %" G_GINT64_FORMAT " pairs", plot.block, plot.block);

    plot.cells = g_new0(struct cell, (size_t)plot.across.count * plot.down.count);
    fill_cells(&plot, frame);
    choose_scale(&plot);
    if (plot.across.pitch * (double)plot.block < 12)
        ppw_scene_add_box(scene, from, to, PPW_INK_BAND);
    for (unsigned y = 0; y < plot.down.count; y++)
        for (unsigned x = 0; x < plot.across.count; x++)
            add_cell(&plot, x, y);
    add_labels(&plot, digits_width);
    if (isfinite(plot.scale.high))
        add_key(&plot);
    if (plot.block > 1)
        ppw_axis_add_label(scene, (struct ppw_point){ (from.x + to.x) / 2, to.y + 13 }, note,
                           &(double){ -INFINITY });
    ppw_scene_set_plot(scene, from, to);
    ppw_scene_set_size(scene, (struct ppw_point){ frame->width, to.y + 26 });
    g_free(plot.cells);
}
