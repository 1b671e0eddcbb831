/* The line chart: one line for each series, over an axis that is ticked where there is data. */
#include "viz/chart.h"

#include "viz/chart_parts.h"

#include <math.h>

/* Past this ratio of the largest x to the smallest, the small ones would crowd on a linear axis. */
#define MAX_LINEAR_SPREAD 16
#define TARGET_RADIUS 9

struct sample {
    double x, y, ideal;
    uint32_t row;
    unsigned series;
};

struct plot {
    const struct ppw_table *table;
    uint32_t x_column, y_column, series_column, ideal_column;
    GArray *samples;  /* in order of x */
    GPtrArray *names; /* of the series */
    struct ppw_axis x, y;
    ppw_scene *scene;
};

static const struct sample *sample_at(const struct plot *plot, unsigned index)
{
    return &g_array_index(plot->samples, struct sample, index);
}

static int compare_x(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;

    return (a->x > b->x) - (a->x < b->x);
}

static double number(const struct plot *plot, uint32_t row, uint32_t column)
{
    return column == PPW_NO_COLUMN ? NAN
                                   : ppw_cell_number(ppw_table_cell(plot->table, row, column));
}

static void collect(struct plot *plot)
{
    for (uint32_t row = 0; row < ppw_table_row_count(plot->table); row++) {
        struct sample sample = { number(plot, row, plot->x_column),
                                 number(plot, row, plot->y_column),
                                 number(plot, row, plot->ideal_column), .row = row };
        char *name = ppw_chart_cell_text(plot->table, row, plot->series_column);

        /* A series without points still takes its colour, so that all charts of a table agree. */
        if (g_ptr_array_find_with_equal_func(plot->names, name, g_str_equal, &sample.series)) {
            g_free(name);
        } else {
            sample.series = plot->names->len;
            g_ptr_array_add(plot->names, name);
        }
        if (!isnan(sample.x) && !isnan(sample.y))
            g_array_append_val(plot->samples, sample);
    }
    g_array_sort(plot->samples, compare_x);
}

static ppw_ink series_ink(unsigned series)
{
    return PPW_INK_SERIES + series % PPW_SERIES_INKS;
}

static double add_heading(const struct plot *plot, const char *title, double width)
{
    struct ppw_legend_entry *entries = g_new(struct ppw_legend_entry, plot->names->len + 1);
    unsigned count = 0;

    for (; count < plot->names->len; count++)
        entries[count] =
            (struct ppw_legend_entry){ plot->names->pdata[count], series_ink(count), (int)count };
    if (plot->ideal_column != PPW_NO_COLUMN)
        entries[count++] = (struct ppw_legend_entry){ "Ideal", PPW_INK_FAINT, PPW_MARKER_DASH };
    double height = ppw_chart_add_heading(plot->scene, title, entries, count, width);

    g_free(entries);
    return height;
}

static void choose_axes(struct plot *plot, double height)
{
    enum ppw_type x_type = ppw_table_column(plot->table, plot->x_column)->type;
    enum ppw_type y_type = ppw_table_column(plot->table, plot->y_column)->type;
    double x_low = sample_at(plot, 0)->x, x_high = sample_at(plot, plot->samples->len - 1)->x;
    double y_low = INFINITY, y_high = 0, steps = height / 36;
    bool wide = x_low > 0 && x_high > MAX_LINEAR_SPREAD * x_low;

    for (unsigned i = 0; i < plot->samples->len; i++) {
        y_low = fmin(y_low, fmin(sample_at(plot, i)->y, sample_at(plot, i)->ideal));
        y_high = fmax(y_high, fmax(sample_at(plot, i)->y, sample_at(plot, i)->ideal));
    }
    plot->x =
        wide ? ppw_axis_doubling(x_type, x_low, x_high, 1) : ppw_axis_linear(x_type, x_high, 1);
    double slack = x_high > x_low ? (x_high - x_low) / 25 : 1;

    plot->x.low = wide ? x_low / 1.2 : x_low - slack;
    plot->x.high = wide ? x_high * 1.2 : x_high + slack;
    /* Both axes double, so that an ideal speedup stays a straight line. */
    plot->y = wide && y_type == PPW_TYPE_NUMBER && y_low > 0
                  ? ppw_axis_doubling(y_type, y_low, y_high, steps)
                  : ppw_axis_linear(y_type, y_high, steps);
}

static void add_axes(struct plot *plot, double top, double width, double height)
{
    double bottom = height - PPW_CHART_MARGIN / 2 - 2 * PPW_CHART_LINE_HEIGHT;
    double label_width = 0, taken_px = -INFINITY;

    choose_axes(plot, bottom - top);
    plot->y.from_px = bottom;
    plot->y.to_px = fmin(top, bottom - 1);
    for (unsigned tick = 0; tick < plot->y.tick_count; tick++) {
        g_autofree char *label = ppw_axis_label(&plot->y, ppw_axis_tick(&plot->y, tick));

        label_width = fmax(label_width, ppw_scene_text_width(label));
    }
    plot->x.from_px = PPW_CHART_MARGIN + label_width + 8;
    plot->x.to_px = width - 2 * PPW_CHART_MARGIN;
    for (unsigned tick = 0; tick < plot->y.tick_count; tick++) {
        double value = ppw_axis_tick(&plot->y, tick), y = ppw_axis_place(&plot->y, value);
        g_autofree char *label = ppw_axis_label(&plot->y, value);

        ppw_scene_add_rule(plot->scene, (struct ppw_point){ plot->x.from_px, y },
                           (struct ppw_point){ plot->x.to_px, y },
                           tick ? PPW_INK_GRID : PPW_INK_FAINT);
        ppw_scene_add_text(plot->scene, (struct ppw_point){ plot->x.from_px - 8, y }, 1,
                           PPW_INK_FAINT, label);
    }
    for (unsigned i = 0; i < plot->samples->len; i++) {
        double value = sample_at(plot, i)->x, x = ppw_axis_place(&plot->x, value);

        if (ppw_chart_add_x_label(plot->scene, &plot->x, value, bottom + 14, &taken_px))
            ppw_scene_add_rule(plot->scene, (struct ppw_point){ x, bottom },
                               (struct ppw_point){ x, bottom + 4 }, PPW_INK_FAINT);
    }
    g_autofree char *name = g_strconcat(ppw_table_column(plot->table, plot->x_column)->title,
                                        plot->x.logarithmic ? " (log scale)" : "", NULL);
    ppw_scene_add_text(plot->scene,
                       (struct ppw_point){ (plot->x.from_px + plot->x.to_px) / 2, bottom + 30 },
                       0.5, PPW_INK_FAINT, name);
}

static struct ppw_point place(const struct plot *plot, double x, double y)
{
    return (struct ppw_point){ ppw_axis_place(&plot->x, x), ppw_axis_place(&plot->y, y) };
}

static void add_line(const struct plot *plot, unsigned series, bool ideal)
{
    struct ppw_point *points = g_new(struct ppw_point, plot->samples->len);
    unsigned count = 0;

    for (unsigned i = 0; i < plot->samples->len; i++) {
        const struct sample *sample = sample_at(plot, i);
        double y = ideal ? sample->ideal : sample->y;

        if (sample->series == series && !isnan(y))
            points[count++] = place(plot, sample->x, y);
    }
    if (count > 1)
        ppw_scene_add(plot->scene, (struct ppw_shape){
                                       PPW_SHAPE_LINE, ideal ? PPW_INK_FAINT : series_ink(series),
                                       points, count, .width = ideal ? 1.2 : 2, .dashed = ideal });
    g_free(points);
}

static void add_point(const struct plot *plot, const struct sample *sample)
{
    struct ppw_point at = place(plot, sample->x, sample->y);
    g_autofree char *x = ppw_chart_cell_text(plot->table, sample->row, plot->x_column);
    g_autofree char *y = ppw_chart_cell_text(plot->table, sample->row, plot->y_column);
    g_autofree char *tooltip =
        g_strdup_printf("%s: %s %s, %s %s", (char *)plot->names->pdata[sample->series],
                        ppw_table_column(plot->table, plot->x_column)->title, x,
                        ppw_table_column(plot->table, plot->y_column)->title, y);

    ppw_chart_add_marker(plot->scene, at, (int)sample->series, series_ink(sample->series));
    ppw_scene_add_target(plot->scene,
                         (struct ppw_point){ at.x - TARGET_RADIUS, at.y - TARGET_RADIUS },
                         (struct ppw_point){ at.x + TARGET_RADIUS, at.y + TARGET_RADIUS }, tooltip);
}

void ppw_chart_lines(ppw_scene *scene, const struct ppw_chart *chart,
                     const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    double width = frame->width, height = frame->height;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct plot plot = {
        .table = table,
        .x_column = ppw_table_find_column(table, chart->x),
        .y_column = ppw_table_find_column(table, chart->values[0]),
        .series_column = ppw_table_find_column(table, chart->series),
        .ideal_column =
            chart->reference ? ppw_table_find_column(table, chart->reference) : PPW_NO_COLUMN,
        .samples = samples,
        .names = names,
        .scene = scene,
    };

    collect(&plot);
    double top = add_heading(&plot, chart->title, width);
    if (!samples->len) {
        ppw_scene_add_text(plot.scene, (struct ppw_point){ width / 2, (top + height) / 2 }, 0.5,
                           PPW_INK_FAINT, "Nothing to draw");
        return;
    }
    add_axes(&plot, top + 4, width, height);
    for (unsigned series = 0; series < names->len; series++)
        add_line(&plot, series, true);
    for (unsigned series = 0; series < names->len; series++)
        add_line(&plot, series, false);
    for (unsigned i = 0; i < samples->len; i++)
        add_point(&plot, sample_at(&plot, i));
}
