/* Charts: a table laid out as a scene of a given size. A view lists its charts, and the command
 * line, the window and the report show whatever it lists. */
#pragma once

#include "viz/order.h"
#include "viz/scene.h"

#define PPW_CHART_VALUES 10

enum ppw_zoom {
    PPW_ZOOM_X = 1 << 0,
    PPW_ZOOM_Y = 1 << 1,
};

/* What a layout is given. Start from PPW_CHART_FRAME(). */
struct ppw_chart_frame {
    const struct ppw_table *table;
    const struct ppw_order *order; /* the rows as the user sorted and searched them */
    double width, height;
    /* The part of a chart that zooms to fill its plot (see ppw_scene_set_plot()), as shares of
     * the whole from the top left. Text keeps its size. */
    struct ppw_point from, to;
    uint32_t selected; /* a row to mark, or PPW_NO_ROW */
};

#define PPW_CHART_FRAME(table, order, width, height) \
    ((struct ppw_chart_frame){ table, order, width, height, { 0, 0 }, { 1, 1 }, PPW_NO_ROW })

enum ppw_chart_place {
    PPW_CHART_ABOVE,  /* the table */
    PPW_CHART_BESIDE, /* for a chart that runs down the rows, or a square one */
    PPW_CHART_MAIN,   /* the picture is the point of the view, and the table serves it */
};

enum ppw_chart_colours {
    PPW_COLOUR_SERIES, /* in order of appearance */
    PPW_COLOUR_NAME,   /* of a function */
    PPW_COLOUR_CLASS,  /* `values` are the classes of operation, in order */
    PPW_COLOUR_RAMP,   /* for series that have an order and may be many, such as threads */
    PPW_COLOUR_SIGN,   /* of bars: red for a rise, blue for a fall */
};

struct ppw_chart;

/* Adds to an empty scene that has the frame's size. Any thread may call it. */
typedef void ppw_chart_function(ppw_scene *scene, const struct ppw_chart *chart,
                                const struct ppw_chart_frame *frame);

struct ppw_chart {
    const char *name; /* for --chart; NULL ends a list */
    /* "{key}" in it stands for that fact of the table (see ppw_table_set_fact()). */
    const char *title;
    ppw_chart_function *lay_out; /* one of the kinds below, or the view's own */
    /* Its word on a switch, or NULL. Neighbours that have one take turns in one place. */
    const char *variant;
    enum ppw_chart_place place;
    unsigned zoom;        /* of enum ppw_zoom */
    double width, height; /* in a file or report, unless the user says; 0 for the usual */

    /* What the kinds below draw, as column ids. Each value of the column `series` is a series;
     * without it, each of `values` is. Such a column is named by the table's fact of the same id,
     * if there is one, and else by its title. Rows without the values are left out. */
    const char *x, *series, *values[PPW_CHART_VALUES];
    const char *qualifier;  /* joins x's label where it differs between rows */
    const char *reference;  /* drawn dashed: an ideal, or a model */
    const char *low, *high; /* the ends of a band and its error bars, or of a bin */
    enum ppw_chart_colours colours;
    /* Where the table is ranked by another column than values[0], that is drawn under its own
     * title. Without x, the first text column names the rows. A tree becomes a flame graph. */
    bool follows_rank;
    bool stacked;
    bool shares;   /* of each stack's sum */
    bool mean;     /* mark that of a lone series of columns */
    unsigned most; /* the number of series, slices or bars to keep: the largest. 0 for the usual */
    /* Says which series are largest, if not the values. Charts that share it agree in colour. */
    const char *weight;
};

/* A line for each series over x, which is a number, or text in order of appearance.
 * Detail rows give the points where they have them. */
ppw_chart_function ppw_chart_lines;
/* Horizontal bars for as many of the order's first rows as fit, labelled by x. Values may be
 * negative. */
ppw_chart_function ppw_chart_bars;
/* Upright bars for each value of x, side by side or stacked. A stack sums the series past
 * `most`. Thousands of x fold to the pixels there are; it zooms along x. */
ppw_chart_function ppw_chart_columns;
/* Columns for the bins that x names, from `low` to `high` inclusive on a logarithmic axis. */
ppw_chart_function ppw_chart_histogram;
/* A slice for each of the largest values of x, or without x for each of `values`, summed. */
ppw_chart_function ppw_chart_pie;
/* A square of nodes: `series` runs down and x across, up to the table's fact "nodes". A cell shows
 * the sum of values[0], over that of values[1] if there is one. It zooms both ways. */
ppw_chart_function ppw_chart_heat;
/* A tree, named by x and as wide as its rank column. With a `reference`, which is a change and
 * gives the colour, it is as wide as values[0]. Tooltips list `values`. It zooms along x. */
ppw_chart_function ppw_chart_flame;

/* For a picture of a ranked table whose view lists no charts. */
extern const struct ppw_chart ppw_rank_charts[];

ppw_scene *ppw_chart_lay_out(const struct ppw_chart *chart, const struct ppw_chart_frame *frame);
/* With the facts filled in. The table may be NULL. */
char *ppw_chart_title(const struct ppw_chart *chart, const struct ppw_table *table);
/* In a list, which may be NULL. NULL if there is none of that name. */
const struct ppw_chart *ppw_chart_find(const struct ppw_chart *charts, const char *name);
/* Those of a list, with commas between. */
char *ppw_chart_names(const struct ppw_chart *charts);
