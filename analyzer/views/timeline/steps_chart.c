/* The steps as bars in their order. Where several share a bar it is the slowest one's, so that no
 * outlier is averaged away. */
#include "analyzer/views/timeline/views.h"
#include "viz/chart_parts.h"

#include <math.h>

#define NARROWEST_PX 2.0
#define WIDEST_PX 48.0
#define FOOT_PX 42

struct plot {
    ppw_scene *scene;
    const struct ppw_chart_frame *frame;
    struct ppw_axis x, y;
    uint32_t step, time, outlier, work, node;
};

static double number(const struct plot *plot, uint32_t row, uint32_t column)
{
    return ppw_chart_number(plot->frame->table, row, column);
}

static void add_bar(const struct plot *plot, uint32_t row, double left, double right)
{
    const struct ppw_table *table = plot->frame->table;
    double gap = right - left < 5 ? 0 : fmax(1, (right - left - WIDEST_PX) / 2);
    struct ppw_point from = { left + gap, ppw_axis_place(&plot->y, number(plot, row, plot->time)) };
    struct ppw_point to = { right - (gap > 1 ? gap : 0), plot->y.from_px };
    g_autofree char *step = ppw_chart_cell_text(table, row, plot->step);
    g_autofree char *time = ppw_chart_cell_text(table, row, plot->time);
    g_autofree char *work = ppw_chart_cell_text(table, row, plot->work);
    g_autofree char *node = ppw_chart_cell_text(table, row, plot->node);
    g_autofree char *tooltip =
        g_strdup_printf("Step %s: %s\nMost work: %s, on node %s", step, time, work, node);

    from.y = fmin(from.y, to.y - 1);
    ppw_scene_add_box(plot->scene, from, to,
                      number(plot, row, plot->outlier) ? PPW_INK_ALERT : ppw_ink_series(0));
    if (row == plot->frame->selected)
        ppw_scene_add_outline(plot->scene, (struct ppw_point){ from.x - 1, from.y - 1 },
                              (struct ppw_point){ to.x + 1, to.y }, PPW_INK_TEXT, 1);
    ppw_scene_add_link(plot->scene, (struct ppw_point){ left, plot->y.to_px },
                       (struct ppw_point){ right, to.y }, tooltip, row);
}

static void add_bars(const struct plot *plot, double steps)
{
    uint32_t rows = ppw_table_row_count(plot->frame->table);
    double pitch = (plot->x.to_px - plot->x.from_px) / (plot->x.high - plot->x.low);
    double per_bar = fmax(ceil(NARROWEST_PX / pitch), round(steps / rows));

    for (uint32_t row = 0, slowest; row < rows;) {
        double bar = floor((number(plot, row, plot->step) - 1) / per_bar);
        double first = bar * per_bar + 0.5;

        for (slowest = row; row < rows && number(plot, row, plot->step) < first + per_bar; row++)
            if (number(plot, row, plot->time) > number(plot, slowest, plot->time))
                slowest = row;
        if (first + per_bar > plot->x.low && first < plot->x.high)
            add_bar(plot, slowest, ppw_axis_place(&plot->x, first),
                    ppw_axis_place(&plot->x, first + per_bar));
    }
}

static void lay_out(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    uint32_t rows = ppw_table_row_count(table);
    double top = ppw_chart_add_title(scene, chart, table), highest = 0;
    struct plot plot = {
        .scene = scene,
        .frame = frame,
        .step = ppw_chart_column(table, "step"),
        .time = ppw_chart_column(table, "time_ns"),
        .outlier = ppw_chart_column(table, "outlier"),
        .work = ppw_chart_column(table, "work_ns"),
        .node = ppw_chart_column(table, "node"),
    };

    if (rows == 0) {
        ppw_chart_add_message(scene, "No steps");
        return;
    }
    for (uint32_t row = 0; row < rows; row++)
        highest = fmax(highest, number(&plot, row, plot.time));

    double median_ns = ppw_cell_number(ppw_table_fact(table, "median_ns"));
    g_autofree char *median = ppw_duration_text(llround(median_ns));
    g_autofree char *median_name = g_strconcat("Median ", median, NULL);
    struct ppw_legend_entry legend[] = {
        { "Slowest thread", ppw_ink_series(0), PPW_MARKER_SWATCH, 0 },
        { "Outlier", PPW_INK_ALERT, PPW_MARKER_SWATCH, 0 },
        { median_name, PPW_INK_TEXT, PPW_MARKER_DASH, 0 },
    };
    double steps = number(&plot, rows - 1, plot.step), bottom = frame->height - FOOT_PX;
    double right = frame->width - PPW_CHART_MARGIN;

    top = ppw_chart_add_legend(scene, top, legend, G_N_ELEMENTS(legend)) + PPW_CHART_MARGIN;
    plot.y = ppw_axis_linear(ppw_table_column(table, plot.time), 0, highest, (bottom - top) / 36);
    plot.y.from_px = bottom;
    plot.y.to_px = fmin(top, bottom - 1);

    double left = ppw_axis_add_vertical(scene, &plot.y, right);

    plot.x = ppw_axis_between(ppw_table_column(table, plot.step), 0.5 + frame->from.x * steps,
                              0.5 + frame->to.x * steps, (right - left) / 80);
    plot.x.from_px = left;
    plot.x.to_px = right;
    ppw_axis_add_horizontal(scene, &plot.x, bottom + 12, bottom, bottom + 4);
    ppw_scene_add_text(scene, (struct ppw_point){ (left + right) / 2, bottom + 30 }, 0.5,
                       PPW_INK_FAINT, "Step");
    add_bars(&plot, steps);

    double y = ppw_axis_place(&plot.y, median_ns);
    struct ppw_point ends[] = { { left, y }, { right, y } };

    ppw_scene_add(scene, (struct ppw_shape){ PPW_SHAPE_LINE, PPW_INK_TEXT, ends, 2, .width = 1.2,
                                             .dashed = true });
    ppw_scene_set_plot(scene, (struct ppw_point){ left, plot.y.to_px },
                       (struct ppw_point){ right, bottom });
}

const struct ppw_chart ppw_steps_charts[] = {
    { "steps", "Time of each call of {function}", lay_out, .zoom = PPW_ZOOM_X },
    { 0 },
};
