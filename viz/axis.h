/* An axis with round steps and a unit, and how it is drawn. */
#pragma once

#include "viz/scene.h"
#include "viz/table.h"

struct ppw_axis {
    double low, high;
    double first, step; /* of the ticks; the step is a factor on a logarithmic axis */
    unsigned tick_count;
    bool logarithmic;
    const struct ppw_column *column; /* gives the unit. An id that ends in "bytes" gives KiB */
    double from_px, to_px;           /* where low and high lie; the caller sets these */
};

/* Takes in 0, `low` and `high`, and ends on ticks, in about `steps` steps. */
struct ppw_axis ppw_axis_linear(const struct ppw_column *column, double low, double high,
                                double steps);
/* From exactly `low` to `high`. */
struct ppw_axis ppw_axis_between(const struct ppw_column *column, double low, double high,
                                 double steps);
/* Between the powers of two around two positive values. */
struct ppw_axis ppw_axis_doubling(const struct ppw_column *column, double low, double high,
                                  double steps);
double ppw_axis_tick(const struct ppw_axis *axis, unsigned tick);
double ppw_axis_place(const struct ppw_axis *axis, double value);
char *ppw_axis_label(const struct ppw_axis *axis, double value);

bool ppw_counts_bytes(const struct ppw_column *column);
/* Any value of a column, to three digits and with a unit. `marks` are of enum ppw_mark. */
char *ppw_value_text(const struct ppw_column *column, double value, unsigned marks);

/* Labels and grid lines of a vertical axis. Returns where the labels end and the plot begins. */
double ppw_axis_add_vertical(ppw_scene *scene, const struct ppw_axis *axis, double right);
/* Labels at `label_y` and grid lines from `top` to `bottom`, of a horizontal axis. */
void ppw_axis_add_horizontal(ppw_scene *scene, const struct ppw_axis *axis, double label_y,
                             double top, double bottom);
/* A label centred on a point, unless it would touch the last one, which ended at `*taken_px`.
 * It moves to stay within the scene. */
bool ppw_axis_add_label(ppw_scene *scene, struct ppw_point at, const char *label, double *taken_px);
/* A tick below a point of a horizontal axis, if its label has room likewise. */
void ppw_axis_add_tick(ppw_scene *scene, struct ppw_point at, const char *label, double *taken_px);
