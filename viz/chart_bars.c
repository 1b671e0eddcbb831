/* The bar chart: for each row, its name above a pair of horizontal bars. */
#include "viz/chart.h"

#include "viz/chart_parts.h"

#include <math.h>

#define BARS 2
#define BAR_HEIGHT 8.0
#define ROW_HEIGHT (PPW_CHART_LINE_HEIGHT + BARS * (BAR_HEIGHT + 1) + 4)

struct plot {
    const struct ppw_table *table;
    const struct ppw_chart *chart;
    uint32_t label_column, qualifier_column, value_columns[BARS];
    struct ppw_axis axis;
    ppw_scene *scene;
};

static double value(const struct plot *plot, uint32_t row, uint32_t column)
{
    return ppw_cell_number(ppw_table_cell(plot->table, row, column));
}

static uint32_t find_qualifier(const struct plot *plot)
{
    const char *id = plot->chart->qualifier;
    uint32_t column = id ? ppw_table_find_column(plot->table, id) : PPW_NO_COLUMN;

    for (uint32_t row = 1; column != PPW_NO_COLUMN && row < ppw_table_row_count(plot->table); row++)
        if (islessgreater(value(plot, row, column), value(plot, 0, column)))
            return column;
    return PPW_NO_COLUMN;
}

static char *qualify(const struct plot *plot, uint32_t row)
{
    if (plot->qualifier_column == PPW_NO_COLUMN)
        return g_strdup("");
    g_autofree char *text = ppw_chart_cell_text(plot->table, row, plot->qualifier_column);

    return g_strdup_printf(" (%s %s)", ppw_table_column(plot->table, plot->qualifier_column)->title,
                           text);
}

static void add_row(const struct plot *plot, uint32_t row, double top)
{
    double left = plot->axis.from_px, right = plot->axis.to_px;
    g_autofree char *name = ppw_chart_cell_text(plot->table, row, plot->label_column);
    g_autofree char *qualifier = qualify(plot, row);
    g_autofree char *fitted = ppw_scene_fit(name, right - left - ppw_scene_text_width(qualifier));
    g_autoptr(GString) tooltip = g_string_new(name);
    struct ppw_point label = { left + 4, top + PPW_CHART_LINE_HEIGHT / 2 };

    ppw_scene_add_text(plot->scene, label, 0, PPW_INK_TEXT, fitted);
    label.x += ppw_scene_text_width(fitted);
    ppw_scene_add_text(plot->scene, label, 0, PPW_INK_FAINT, qualifier);
    g_string_append(tooltip, qualifier);
    for (unsigned bar = 0; bar < BARS; bar++) {
        double length = value(plot, row, plot->value_columns[bar]);
        double y = top + PPW_CHART_LINE_HEIGHT + bar * (BAR_HEIGHT + 1);
        g_autofree char *text = ppw_chart_cell_text(plot->table, row, plot->value_columns[bar]);

        if (length > 0)
            ppw_scene_add_box(
                plot->scene, (struct ppw_point){ left, y },
                (struct ppw_point){ fmax(left + 1, ppw_axis_place(&plot->axis, length)),
                                    y + BAR_HEIGHT },
                PPW_INK_SERIES + bar);
        g_string_append_printf(tooltip, "%s %s %s", bar ? "," : ":",
                               ppw_table_column(plot->table, plot->value_columns[bar])->title,
                               text);
    }
    ppw_scene_add_target(plot->scene, (struct ppw_point){ left, top },
                         (struct ppw_point){ right, top + ROW_HEIGHT }, tooltip->str);
}

static void add_axis(const struct plot *plot, double top, double bottom)
{
    double taken_px = -INFINITY;

    for (unsigned tick = 0; tick < plot->axis.tick_count; tick++) {
        double at = ppw_axis_tick(&plot->axis, tick), x = ppw_axis_place(&plot->axis, at);

        ppw_scene_add_rule(plot->scene, (struct ppw_point){ x, top },
                           (struct ppw_point){ x, bottom }, PPW_INK_GRID);
        ppw_chart_add_x_label(plot->scene, &plot->axis, at, bottom + 11, &taken_px);
    }
}

void ppw_chart_bars(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    const struct ppw_order *order = frame->order;
    double width = frame->width, height = frame->height;
    struct plot plot = { table, chart, ppw_table_find_column(table, chart->x), .scene = scene };
    struct ppw_legend_entry legend[BARS];
    double high = 0;

    plot.qualifier_column = find_qualifier(&plot);
    for (unsigned bar = 0; bar < BARS; bar++) {
        plot.value_columns[bar] = ppw_table_find_column(table, chart->values[bar]);
        legend[bar] = (struct ppw_legend_entry){ ppw_table_fact(table, chart->values[bar])->text,
                                                 PPW_INK_SERIES + bar, PPW_MARKER_SQUARE };
    }
    double top = ppw_chart_add_heading(plot.scene, chart->title, legend, BARS, width) - 4;
    double room = height - top - PPW_CHART_LINE_HEIGHT - PPW_CHART_MARGIN / 2;
    uint32_t count = MIN(ppw_order_child_count(order, PPW_NO_ROW), fmax(0, room / ROW_HEIGHT));

    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++)
        for (unsigned bar = 0; bar < BARS; bar++)
            high = fmax(
                high, value(&plot, ppw_order_child(order, PPW_NO_ROW, i), plot.value_columns[bar]));
    plot.axis =
        ppw_axis_linear(ppw_table_column(table, plot.value_columns[0])->type, high, width / 70);
    plot.axis.from_px = PPW_CHART_MARGIN;
    plot.axis.to_px = width - 2.5 * PPW_CHART_MARGIN;
    add_axis(&plot, top, top + count * ROW_HEIGHT);
    for (uint32_t i = 0; i < count; i++)
        add_row(&plot, ppw_order_child(order, PPW_NO_ROW, i), top + i * ROW_HEIGHT);
}
