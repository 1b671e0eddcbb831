/* Lays out a table as a chart of a given size. Columns are named by their ids, and must exist. */
#pragma once

#include "viz/order.h"
#include "viz/scene.h"

struct ppw_line_chart {
    const char *title;
    const char *x, *y;
    const char *series; /* one line for each of its values */
    const char *ideal;  /* drawn dashed, or NULL */
};

/* A row whose x or y is unknown has no point. */
ppw_scene *ppw_chart_lines(const struct ppw_table *table, const struct ppw_line_chart *chart,
                           double width, double height);

struct ppw_bar_chart {
    const char *title;
    const char *label;
    const char *qualifier; /* joins the label where it differs between rows, or NULL */
    const char *values[2]; /* a bar each, on one scale */
    const char *legend[2];
};

/* Shows as many of the order's first top-level rows as fit. */
ppw_scene *ppw_chart_bars(const struct ppw_table *table, const struct ppw_order *order,
                          const struct ppw_bar_chart *chart, double width, double height);
