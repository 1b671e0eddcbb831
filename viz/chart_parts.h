/* What all charts have: an axis with round steps and a unit, a title, a legend, labels. */
#pragma once

#include "viz/scene.h"
#include "viz/table.h"

#define PPW_CHART_MARGIN 12.0
#define PPW_CHART_LINE_HEIGHT 18.0

struct ppw_axis {
    double low, high;
    double step; /* between ticks; a factor on a logarithmic axis */
    unsigned tick_count;
    bool logarithmic;
    double unit_size;
    const char *unit;
    double from_px, to_px; /* where low and high lie; the caller sets these */
};

/* From 0 to `high` or a little more, in about `steps` steps. */
struct ppw_axis ppw_axis_linear(enum ppw_type type, double high, double steps);
/* Between the powers of two around two positive values. */
struct ppw_axis ppw_axis_doubling(enum ppw_type type, double low, double high, double steps);
double ppw_axis_tick(const struct ppw_axis *axis, unsigned tick);
double ppw_axis_place(const struct ppw_axis *axis, double value);
char *ppw_axis_label(const struct ppw_axis *axis, double value);

/* Labels a horizontal axis at `value`, unless that would touch the last label, which ended at
 * `*taken_px`. */
bool ppw_chart_add_x_label(ppw_scene *scene, const struct ppw_axis *axis, double value, double y,
                           double *taken_px);

struct ppw_legend_entry {
    const char *name; /* any bytes */
    ppw_ink ink;
    int marker; /* for ppw_chart_add_marker(), or PPW_MARKER_DASH */
};

#define PPW_MARKER_DASH (-1)
#define PPW_MARKER_SQUARE 1

/* Markers differ in shape, so that series can be told apart without colour. */
void ppw_chart_add_marker(ppw_scene *scene, struct ppw_point at, int marker, ppw_ink ink);

/* Adds the title and the legend, and returns the height that they take. */
double ppw_chart_add_heading(ppw_scene *scene, const char *title,
                             const struct ppw_legend_entry *entries, unsigned count, double width);

/* A cell as tables show it. */
char *ppw_chart_cell_text(const struct ppw_table *table, uint32_t row, uint32_t column);
