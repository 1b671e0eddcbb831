/* The line chart: one line for each series, over an axis that is ticked where there is data. */
#include "viz/chart_data.h"

#include <math.h>

/* Past this ratio of the largest x to the smallest, the small ones would crowd on a linear axis. */
#define MAX_LINEAR_SPREAD 16
#define TARGET_RADIUS 9
#define MARKER_ROOM 10 /* pixels along x that a point needs to get a marker */
#define BAND_OPACITY 0.18

struct plot {
    ppw_scene *scene;
    ppw_chart_data *data;
    uint32_t reference_column, low_column, high_column;
    bool named; /* x is text */
    struct ppw_axis x, y;
};

static double x_of(const struct plot *plot, const struct ppw_datum *datum)
{
    return plot->named ? datum->place
                       : ppw_chart_number(plot->data->table, datum->row, plot->data->x_column);
}

static double number(const struct plot *plot, const struct ppw_datum *datum, uint32_t column)
{
    return ppw_chart_number(plot->data->table, datum->row, column);
}

static int by_x(const void *left, const void *right, void *plot)
{
    double a = x_of(plot, left), b = x_of(plot, right);

    return (a > b) - (a < b);
}

static void choose_axes(struct plot *plot, double width, double height)
{
    const ppw_chart_data *data = plot->data;
    const struct ppw_column *x_column = ppw_table_column(data->table, data->x_column);
    double x_low = x_of(plot, ppw_datum_at(data, 0));
    double x_high = x_of(plot, ppw_datum_at(data, data->data->len - 1));
    double y_low = INFINITY, y_high = -INFINITY, steps = height / 36;
    double slack = plot->named ? 0.5 : x_high > x_low ? (x_high - x_low) / 25 : 1;
    bool wide = x_column->type != PPW_TYPE_DURATION && !plot->named && x_low > 0 &&
                x_high > MAX_LINEAR_SPREAD * x_low && data->places->len < 4 * log2(x_high / x_low);

    for (unsigned i = 0; i < data->data->len; i++) {
        const struct ppw_datum *datum = ppw_datum_at(data, i);
        double reference = number(plot, datum, plot->reference_column);

        y_low = fmin(y_low, fmin(datum->value, reference));
        y_high = fmax(y_high,
                      fmax(fmax(datum->value, reference), number(plot, datum, plot->high_column)));
    }
    plot->x = wide ? ppw_axis_between(x_column, x_low / 1.2, x_high * 1.2, 1)
                   : ppw_axis_between(x_column, x_low - slack, x_high + slack, width / 90);
    plot->x.logarithmic = wide;
    /* Both axes double, so that an ideal speedup stays a straight line. */
    plot->y = wide && data->unit->type == PPW_TYPE_NUMBER && y_low > 0
                  ? ppw_axis_doubling(data->unit, y_low, y_high, steps)
                  : ppw_axis_linear(data->unit, y_low, y_high, steps);
}

static double room_of_place(const struct plot *plot)
{
    return (plot->x.to_px - plot->x.from_px) / plot->data->places->len;
}

static void add_ticks_at_data(const struct plot *plot, double bottom)
{
    double taken_px = -INFINITY;

    for (unsigned i = 0; i < plot->data->data->len; i++) {
        const struct ppw_datum *datum = ppw_datum_at(plot->data, i);
        double x = ppw_axis_place(&plot->x, x_of(plot, datum));
        g_autofree char *text = ppw_place_label(plot->data, datum->place);
        g_autofree char *label = ppw_scene_fit(text, fmax(90, room_of_place(plot) - 10));

        ppw_axis_add_tick(plot->scene, (struct ppw_point){ x, bottom }, label, &taken_px);
    }
}

static void add_axes(struct plot *plot, double top, double width, double height)
{
    double bottom = height - PPW_CHART_MARGIN / 2 - 2 * PPW_CHART_LINE_HEIGHT;

    choose_axes(plot, width, bottom - top);
    plot->y.from_px = bottom;
    plot->y.to_px = fmin(top, bottom - 1);
    plot->x.to_px = width - 2 * PPW_CHART_MARGIN;
    plot->x.from_px = ppw_axis_add_vertical(plot->scene, &plot->y, plot->x.to_px);
    ppw_scene_set_plot(plot->scene, (struct ppw_point){ plot->x.from_px, plot->y.to_px },
                       (struct ppw_point){ plot->x.to_px, bottom });
    if (plot->named || plot->x.logarithmic ||
        (plot->x.column->type != PPW_TYPE_DURATION && room_of_place(plot) > 2 * MARKER_ROOM))
        add_ticks_at_data(plot, bottom);
    else
        ppw_axis_add_horizontal(plot->scene, &plot->x, bottom + 14, bottom, bottom + 4);
    g_autofree char *name =
        g_strconcat(plot->x.column->title, plot->x.logarithmic ? " (log scale)" : "", NULL);

    ppw_scene_add_text(plot->scene,
                       (struct ppw_point){ (plot->x.from_px + plot->x.to_px) / 2, bottom + 30 },
                       0.5, PPW_INK_FAINT, name);
}

static struct ppw_point place(const struct plot *plot, const struct ppw_datum *datum, double y)
{
    return (struct ppw_point){ ppw_axis_place(&plot->x, x_of(plot, datum)),
                               ppw_axis_place(&plot->y, y) };
}

/* A series' points in a column, or for PPW_NO_COLUMN its values. */
static GArray *trace(const struct plot *plot, unsigned series, uint32_t column)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct ppw_point));

    for (unsigned i = 0; i < plot->data->data->len; i++) {
        const struct ppw_datum *datum = ppw_datum_at(plot->data, i);

        if (datum->series != series)
            continue;
        double y = column == PPW_NO_COLUMN ? datum->value : number(plot, datum, column);

        if (!isnan(y))
            g_array_append_vals(points, (struct ppw_point[]){ place(plot, datum, y) }, 1);
    }
    return points;
}

static void add_path(const struct plot *plot, const GArray *points, struct ppw_shape shape)
{
    shape.points = (struct ppw_point *)points->data;
    shape.point_count = points->len;
    if (points->len > 1)
        ppw_scene_add(plot->scene, shape);
}

static void add_backdrop(const struct plot *plot, unsigned series)
{
    if (plot->low_column != PPW_NO_COLUMN && plot->high_column != PPW_NO_COLUMN) {
        g_autoptr(GArray) band = trace(plot, series, plot->low_column);
        g_autoptr(GArray) highs = trace(plot, series, plot->high_column);

        for (unsigned i = highs->len; i--;)
            g_array_append_val(band, g_array_index(highs, struct ppw_point, i));
        add_path(plot, band,
                 (struct ppw_shape){ PPW_SHAPE_AREA, ppw_series_at(plot->data, series)->look.ink,
                                     .opacity = BAND_OPACITY });
    }
    if (plot->reference_column != PPW_NO_COLUMN) {
        g_autoptr(GArray) points = trace(plot, series, plot->reference_column);

        add_path(plot, points,
                 (struct ppw_shape){ PPW_SHAPE_LINE, PPW_INK_FAINT, .width = 1.2, .dashed = true });
    }
}

static void add_line(const struct plot *plot, unsigned series)
{
    g_autoptr(GArray) points = trace(plot, series, PPW_NO_COLUMN);

    /* Functions' colours are made for fills, and some are too pale for a bare line. */
    if (plot->data->chart->colours == PPW_COLOUR_NAME)
        add_path(plot, points,
                 (struct ppw_shape){ PPW_SHAPE_LINE, PPW_INK_FAINT, .width = 3.4, .opacity = 0.5 });
    add_path(plot, points,
             (struct ppw_shape){ PPW_SHAPE_LINE, ppw_series_at(plot->data, series)->look.ink,
                                 .width = 2 });
}

static void add_point(const struct plot *plot, const struct ppw_datum *datum, bool selected)
{
    const ppw_chart_data *data = plot->data;
    const struct ppw_legend_entry *look = &ppw_series_at(data, datum->series)->look;
    struct ppw_point at = place(plot, datum, datum->value);
    struct ppw_point from = { at.x - TARGET_RADIUS, at.y - TARGET_RADIUS },
                     to = { at.x + TARGET_RADIUS, at.y + TARGET_RADIUS };
    double low = number(plot, datum, plot->low_column),
           high = number(plot, datum, plot->high_column);
    g_autofree char *x = ppw_place_label(data, datum->place);
    g_autofree char *y = ppw_value_text(data->unit, datum->value, datum->marks);
    g_autoptr(GString) tooltip = g_string_new("");

    if (data->chart->series)
        g_string_printf(tooltip, "%s: ", look->name);
    g_string_append_printf(tooltip, "%s %s, %s %s", plot->x.column->title, x,
                           data->chart->series ? data->unit->title : look->name, y);
    if (low < high) {
        g_autofree char *least = ppw_value_text(data->unit, low, 0);
        g_autofree char *most = ppw_value_text(data->unit, high, 0);
        struct ppw_point ends[] = { place(plot, datum, low), place(plot, datum, high) };

        g_string_append_printf(tooltip, " (%s to %s)", least, most);
        ppw_scene_add(plot->scene,
                      (struct ppw_shape){ PPW_SHAPE_LINE, look->ink, ends, 2, .width = 1 });
    }
    if (room_of_place(plot) >= MARKER_ROOM)
        ppw_chart_add_marker(plot->scene, at, look->marker, look->ink);
    if (selected)
        ppw_scene_add_outline(plot->scene, from, to, PPW_INK_ACCENT, 1);
    ppw_scene_add_link(plot->scene, from, to, tooltip->str, datum->row);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* Where points crowd, a series gets a target only every few pixels. */
static void add_points(const struct plot *plot, uint32_t selected)
{
    g_autofree double *free_from = g_new0(double, plot->data->series->len);

    for (unsigned i = 0; i < plot->data->data->len; i++) {
        const struct ppw_datum *datum = ppw_datum_at(plot->data, i);
        double x = place(plot, datum, 0).x;

        if (room_of_place(plot) < MARKER_ROOM && x < free_from[datum->series] &&
            datum->row != selected)
            continue;
        free_from[datum->series] = x + TARGET_RADIUS;
        add_point(plot, datum, datum->row == selected);
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_chart_lines(ppw_scene *scene, const struct ppw_chart *chart,
                     const struct ppw_chart_frame *frame)
{
    const struct ppw_table *table = frame->table;
    g_autoptr(ppw_chart_data) data = ppw_chart_data_new(chart, frame, false);
    struct plot plot = {
        .scene = scene,
        .data = data,
        .reference_column = ppw_chart_column(table, chart->reference),
        .low_column = ppw_chart_column(table, chart->low),
        .high_column = ppw_chart_column(table, chart->high),
        .named = ppw_table_column(table, data->x_column)->type == PPW_TYPE_TEXT,
    };
    double top = ppw_chart_add_title(scene, chart, table);

    if (!data->data->len) {
        ppw_chart_add_message(scene, "Nothing to draw");
        return;
    }
    g_array_sort_with_data(data->data, by_x, &plot);
    top = ppw_chart_data_add_legend(scene, data, top,
                                    plot.reference_column == PPW_NO_COLUMN
                                        ? NULL
                                        : ppw_chart_value_name(table, plot.reference_column));
    add_axes(&plot, top + PPW_CHART_MARGIN, frame->width, frame->height);
    for (unsigned series = 0; series < data->series->len; series++)
        add_backdrop(&plot, series);
    for (unsigned series = 0; series < data->series->len; series++)
        add_line(&plot, series);
    add_points(&plot, frame->selected);
}
