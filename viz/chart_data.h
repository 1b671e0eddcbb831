/* The values that a chart names, taken out of its table and sorted into series and places. */
#pragma once

#include "viz/chart_parts.h"

struct ppw_datum {
    uint32_t place, series;
    uint32_t row;   /* or PPW_NO_ROW for a sum of several */
    unsigned marks; /* of enum ppw_mark */
    double value;
};

struct ppw_series {
    struct ppw_legend_entry look;
    double total;
};

typedef struct ppw_chart_data {
    const struct ppw_table *table;
    const struct ppw_chart *chart;
    const struct ppw_column *unit; /* of the values */
    uint32_t x_column, qualifier_column;
    GArray *data;   /* struct ppw_datum: by place, then series, one at most of each */
    GArray *places; /* uint32_t: the first row of each value of x */
    GArray *series; /* struct ppw_series */
    GStringChunk *names;
} ppw_chart_data;

/* With `sums`, places follow the frame's order, a row stands for its detail rows, and series past
 * the chart's `most` are summed. Without, places follow the table, detail rows stand for their
 * parent, and such series are left out. */
ppw_chart_data *ppw_chart_data_new(const struct ppw_chart *chart,
                                   const struct ppw_chart_frame *frame, bool sums);
void ppw_chart_data_free(ppw_chart_data *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_chart_data, ppw_chart_data_free)

static inline struct ppw_datum *ppw_datum_at(const ppw_chart_data *data, unsigned index)
{
    return &g_array_index(data->data, struct ppw_datum, index);
}

static inline struct ppw_series *ppw_series_at(const ppw_chart_data *data, unsigned index)
{
    return &g_array_index(data->series, struct ppw_series, index);
}

static inline uint32_t ppw_place_row(const ppw_chart_data *data, unsigned place)
{
    return g_array_index(data->places, uint32_t, place);
}

/* The chart's qualifier if it differs between rows, or else PPW_NO_COLUMN. */
uint32_t ppw_chart_find_qualifier(const struct ppw_chart *chart, const struct ppw_table *table);
/* Such as " (Nodes 4)", or empty. */
char *ppw_chart_qualify(const struct ppw_table *table, uint32_t row, uint32_t qualifier);
char *ppw_place_label(const ppw_chart_data *data, unsigned place);
/* The series, unless a lone one has nothing to add to the title, and then `dashed` if not NULL. */
double ppw_chart_data_add_legend(ppw_scene *scene, const ppw_chart_data *data, double top,
                                 const char *dashed);
