/* What all charts have: a title, a legend, fills, and words for when there is nothing to draw. */
#pragma once

#include "viz/axis.h"
#include "viz/chart.h"

#define PPW_CHART_MARGIN 12.0
#define PPW_CHART_LINE_HEIGHT 18.0

struct ppw_legend_entry {
    const char *name; /* any bytes */
    ppw_ink ink;
    int marker;       /* for ppw_chart_add_marker(), or one of those below */
    unsigned stripes; /* of a swatch */
};

#define PPW_MARKER_DASH (-1)
#define PPW_MARKER_SWATCH (-2)

/* Markers differ in shape, so that series can be told apart without colour. */
void ppw_chart_add_marker(ppw_scene *scene, struct ppw_point at, int marker, ppw_ink ink);
/* A box. Stripes tell apart the functions of one chart whose names give like colours. */
void ppw_chart_add_fill(ppw_scene *scene, struct ppw_point from, struct ppw_point to, ppw_ink ink,
                        unsigned stripes);

/* These fill the scene's width from the top down, and return where they end. */
double ppw_chart_add_title(ppw_scene *scene, const struct ppw_chart *chart,
                           const struct ppw_table *table);
double ppw_chart_add_legend(ppw_scene *scene, double top, const struct ppw_legend_entry *entries,
                            unsigned count);
/* Faint text of any bytes, broken into lines. */
double ppw_chart_add_note(ppw_scene *scene, double top, const char *text);

/* A horizontal key to a ramp. */
void ppw_chart_add_ramp(ppw_scene *scene, struct ppw_point from, struct ppw_point to,
                        enum ppw_ramp ramp);
/* In the middle of the scene. */
void ppw_chart_add_message(ppw_scene *scene, const char *text);

/* PPW_NO_COLUMN for a NULL id, too. */
uint32_t ppw_chart_column(const struct ppw_table *table, const char *id);
/* NAN where the column is PPW_NO_COLUMN. */
double ppw_chart_number(const struct ppw_table *table, uint32_t row, uint32_t column);
/* A cell as tables show it. */
char *ppw_chart_cell_text(const struct ppw_table *table, uint32_t row, uint32_t column);
/* The same as a name in a tooltip, which must stay smaller than a screen. */
char *ppw_chart_tooltip_name(const struct ppw_table *table, uint32_t row, uint32_t column);
/* What a column of values is called: the table's fact of its id, or else its title. */
const char *ppw_chart_value_name(const struct ppw_table *table, uint32_t column);
/* The colour of the function that a cell names. */
ppw_ink ppw_chart_name_ink(const struct ppw_table *table, uint32_t row, uint32_t column);
