/* Writes a table or one of its charts in any format, for the command line and the window alike. */
#pragma once

#include "viz/chart.h"
#include "viz/style.h"
#include "viz/writer.h"

enum ppw_file_format {
    PPW_FORMAT_TEXT,
    PPW_FORMAT_CSV,
    PPW_FORMAT_JSON,
    PPW_FORMAT_HTML, /* all the charts, and the table */
    PPW_FORMAT_SVG,  /* this and the rest: one chart, with the table's notices below it */
    PPW_FORMAT_PNG,
    PPW_FORMAT_PDF,
};

/* In order and ending with NULL. The formats' are also their files' suffixes. */
extern const char *const ppw_file_format_names[], *const ppw_theme_names[];

#define PPW_USUAL_PAGE_ROWS 200

struct ppw_export {
    enum ppw_file_format format;
    struct ppw_write_options table; /* its order also serves the charts */
    const char *title, *subtitle;   /* of a page; either may be NULL */
    const struct ppw_chart *charts; /* the view's list, or NULL */
    const struct ppw_chart *chart;  /* the one that is wanted, or NULL: a picture has the first */
    enum ppw_theme theme;
    bool themed;                         /* else a page follows the reader's setting */
    struct ppw_point size;               /* 0 for the chart's own */
    struct ppw_point from, to;           /* as in a frame; all 0 for the whole chart */
    const struct ppw_graph_style *style; /* of a picture, or NULL */
};

static inline bool ppw_is_picture(enum ppw_file_format format)
{
    return format >= PPW_FORMAT_SVG;
}

/* Without charts, a picture shows the largest rows. The caller finds a failed write with ferror().
 */
bool ppw_export(FILE *out, const struct ppw_table *table, const struct ppw_export *export,
                GError **error);

/* A chart as a file or page shows it. */
ppw_scene *ppw_export_lay_out(const struct ppw_table *table, const struct ppw_export *export,
                              const struct ppw_chart *chart);
