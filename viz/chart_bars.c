/* The bar chart: for each row, its name and its horizontal bars. */
#include "viz/chart_data.h"

#include <math.h>

#define BAR_HEIGHT 9.0
#define LONE_BAR_HEIGHT 16.0
#define ROW_GAP 6.0
#define VALUE_WIDTH 76.0
/* From this width on, names stand beside their bars and not above them. */
#define WIDE 560

struct plot {
    ppw_scene *scene;
    const struct ppw_table *table;
    const struct ppw_chart *chart;
    uint32_t label_column, qualifier_column, value_columns[PPW_CHART_VALUES];
    unsigned value_count;
    bool beside;
    double bar_height, row_height;
    struct ppw_axis axis;
};

static ppw_ink ink_of_value(const struct plot *plot, unsigned nth)
{
    return plot->chart->colours == PPW_COLOUR_CLASS ? ppw_ink_class(nth) : ppw_ink_series(nth);
}

static ppw_ink ink_of_bar(const struct plot *plot, uint32_t row, unsigned nth, double value)
{
    if (plot->chart->colours == PPW_COLOUR_SIGN)
        return ppw_ink_ramp(PPW_RAMP_DIVERGING, value > 0 ? 0.92 : 0.08);
    if (plot->chart->colours == PPW_COLOUR_NAME && plot->value_count == 1)
        return ppw_chart_name_ink(plot->table, row, plot->label_column);
    return ink_of_value(plot, nth);
}

static char *value_text(const struct plot *plot, uint32_t row, uint32_t column)
{
    const struct ppw_cell *cell = ppw_table_cell(plot->table, row, column);

    return ppw_value_text(plot->axis.column, ppw_cell_number(cell), cell->marks);
}

/* The name keeps at least half of the room. Returns the width of both. */
static double add_name(const struct plot *plot, uint32_t row, double y, double room, bool drawn)
{
    g_autofree char *name = ppw_chart_cell_text(plot->table, row, plot->label_column);
    g_autofree char *long_qualifier = ppw_chart_qualify(plot->table, row, plot->qualifier_column);
    g_autofree char *qualifier = ppw_scene_fit(g_strchug(long_qualifier), room / 2);
    double qualifier_width = *qualifier ? 4 + ppw_scene_text_width(qualifier) : 0;
    g_autofree char *fitted = ppw_scene_fit(name, room - qualifier_width);
    double width = ppw_scene_text_width(fitted);

    if (drawn)
        ppw_scene_add_text(plot->scene, (struct ppw_point){ PPW_CHART_MARGIN, y }, 0, PPW_INK_TEXT,
                           fitted);
    if (drawn && *qualifier)
        ppw_scene_add_text(plot->scene, (struct ppw_point){ PPW_CHART_MARGIN + width + 4, y }, 0,
                           PPW_INK_FAINT, qualifier);
    return width + qualifier_width;
}

static void add_bars(const struct plot *plot, uint32_t row, double top, GString *tooltip)
{
    double stack = 0;

    for (unsigned i = 0; i < plot->value_count; i++) {
        uint32_t column = plot->value_columns[i];
        double value = ppw_chart_number(plot->table, row, column);
        double y = top + (plot->chart->stacked ? 0 : i * (plot->bar_height + 1));
        double from = ppw_axis_place(&plot->axis, stack + fmin(0, value));
        double to = ppw_axis_place(&plot->axis, stack + fmax(0, value));

        if (column == PPW_NO_COLUMN)
            continue;
        g_autofree char *text = value_text(plot, row, column);

        if (islessgreater(value, 0))
            ppw_scene_add_box(plot->scene, (struct ppw_point){ from, y },
                              (struct ppw_point){ fmax(from + 1, to), y + plot->bar_height },
                              ink_of_bar(plot, row, i, value));
        if (plot->chart->stacked)
            stack += fmax(0, value);
        g_string_append_printf(tooltip, "%s %s %s", i ? "," : ":",
                               ppw_table_column(plot->table, column)->title, text);
    }
}

static void add_row(const struct plot *plot, uint32_t row, double top)
{
    double right = ppw_scene_size(plot->scene).x - PPW_CHART_MARGIN;
    double middle = top + (plot->beside ? plot->row_height : PPW_CHART_LINE_HEIGHT) / 2;
    g_autofree char *name = ppw_chart_tooltip_name(plot->table, row, plot->label_column);
    g_autofree char *qualifier = ppw_chart_qualify(plot->table, row, plot->qualifier_column);
    g_autoptr(GString) tooltip = g_string_append(g_string_new(name), qualifier);
    double name_end = plot->beside ? plot->axis.from_px - 8 : right;

    if (plot->value_count == 1) {
        g_autofree char *text = value_text(plot, row, plot->value_columns[0]);

        ppw_scene_add_text(plot->scene, (struct ppw_point){ right, middle }, 1, PPW_INK_TEXT, text);
        name_end = fmin(name_end, right - ppw_scene_text_width(text) - 8);
    }
    add_name(plot, row, middle, name_end - PPW_CHART_MARGIN, true);
    add_bars(plot, row, top + (plot->beside ? ROW_GAP / 2 : PPW_CHART_LINE_HEIGHT), tooltip);
    ppw_scene_add_link(plot->scene, (struct ppw_point){ PPW_CHART_MARGIN, top },
                       (struct ppw_point){ right, top + plot->row_height }, tooltip->str, row);
}

static void choose_axis(struct plot *plot, const GArray *rows, double width)
{
    double low = 0, high = 0, names = 0;

    for (unsigned i = 0; i < rows->len; i++) {
        uint32_t row = g_array_index(rows, uint32_t, i);
        double stack = 0;

        for (unsigned nth = 0; nth < plot->value_count; nth++) {
            double value = ppw_chart_number(plot->table, row, plot->value_columns[nth]);

            stack += fmax(0, value);
            low = fmin(low, value);
            high = fmax(high, plot->chart->stacked ? stack : value);
        }
        if (plot->beside)
            names = fmax(names, 9 + add_name(plot, row, 0, 0.4 * width, false));
    }
    double from = ceil(PPW_CHART_MARGIN + names),
           to = width - PPW_CHART_MARGIN -
                (plot->beside && plot->value_count == 1 ? VALUE_WIDTH : PPW_CHART_MARGIN);

    plot->axis = ppw_axis_linear(ppw_table_column(plot->table, plot->value_columns[0]), low, high,
                                 (to - from) / 70);
    plot->axis.from_px = from;
    plot->axis.to_px = to;
}

static double add_legend(const struct plot *plot, double top)
{
    struct ppw_legend_entry entries[PPW_CHART_VALUES];
    unsigned count = 0;

    for (unsigned i = 0; plot->value_count > 1 && i < plot->value_count; i++)
        if (plot->value_columns[i] != PPW_NO_COLUMN)
            entries[count++] =
                (struct ppw_legend_entry){ ppw_chart_value_name(plot->table,
                                                                plot->value_columns[i]),
                                           ink_of_value(plot, i), PPW_MARKER_SWATCH, 0 };
    return ppw_chart_add_legend(plot->scene, top, entries, count);
}

static GArray *first_rows(const struct plot *plot, const struct ppw_order *order, double most)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (uint32_t i = 0; i < ppw_order_child_count(order, PPW_NO_ROW) && rows->len + 1 <= most;
         i++) {
        uint32_t row = ppw_order_child(order, PPW_NO_ROW, i);
        bool any = false;

        for (unsigned nth = 0; nth < plot->value_count; nth++)
            any |= !isnan(ppw_chart_number(plot->table, row, plot->value_columns[nth]));
        if (any)
            g_array_append_val(rows, row);
    }
    return rows;
}

void ppw_chart_bars(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    struct plot plot = { scene,
                         table,
                         chart,
                         ppw_chart_column(table, chart->x),
                         ppw_chart_find_qualifier(chart, table),
                         .beside = frame->width >= WIDE };

    for (; plot.value_count < PPW_CHART_VALUES && chart->values[plot.value_count];
         plot.value_count++)
        plot.value_columns[plot.value_count] =
            ppw_chart_column(table, chart->values[plot.value_count]);
    unsigned bars = chart->stacked ? 1 : plot.value_count;

    plot.bar_height = bars == 1 && plot.beside ? LONE_BAR_HEIGHT : BAR_HEIGHT;
    plot.row_height = bars * (plot.bar_height + 1) - 1 +
                      (plot.beside ? ROW_GAP : PPW_CHART_LINE_HEIGHT + ROW_GAP / 2);

    double top = add_legend(&plot, ppw_chart_add_title(scene, chart, table)) + 4;
    double foot = PPW_CHART_LINE_HEIGHT + PPW_CHART_MARGIN / 2;
    g_autoptr(GArray) rows = first_rows(
        &plot, frame->order,
        fmin(chart->most ? chart->most : INFINITY, (frame->height - top - foot) / plot.row_height));
    double bottom = top + rows->len * plot.row_height;

    if (!rows->len) {
        ppw_chart_add_message(scene, "Nothing to draw");
        return;
    }
    choose_axis(&plot, rows, frame->width);
    for (unsigned i = 0; i < rows->len; i++)
        if (g_array_index(rows, uint32_t, i) == frame->selected)
            ppw_scene_add_box(scene, (struct ppw_point){ 0, top + i * plot.row_height },
                              (struct ppw_point){ frame->width, top + (i + 1) * plot.row_height },
                              ppw_ink_faded(PPW_INK_ACCENT));
    ppw_axis_add_horizontal(scene, &plot.axis, bottom + 13, plot.beside ? top : bottom, bottom + 4);
    for (unsigned i = 0; i < rows->len; i++)
        add_row(&plot, g_array_index(rows, uint32_t, i), top + i * plot.row_height);
    ppw_scene_set_size(scene, (struct ppw_point){ frame->width, bottom + foot });
}
