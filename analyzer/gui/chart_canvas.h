/* One chart of a table, with tooltips, links to its rows, zoom and pan. */
#pragma once

#include "analyzer/gui/table_model.h"
#include "viz/export.h"

struct ppw_canvas_events {
    void (*picked)(void *data, uint32_t row);
    bool (*activated)(void *data); /* by a double-click, once the row is picked */
    void (*menu)(void *data, GtkWidget *owner, const GdkEvent *event); /* see ppw_menu_pop_up() */
    void *data;
};

struct ppw_canvas;

struct ppw_canvas *ppw_canvas_new(struct ppw_canvas_events events);
GtkWidget *ppw_canvas_widget(const struct ppw_canvas *canvas);

/* NULL for either empties it. Another chart or run starts unzoomed. */
void ppw_canvas_show(struct ppw_canvas *canvas, const struct ppw_chart *chart,
                     PpwTableModel *model);
void ppw_canvas_mark(struct ppw_canvas *canvas, uint32_t row);
/* Sets its chart and its zoom. */
void ppw_canvas_describe(const struct ppw_canvas *canvas, struct ppw_export *export);
/* About the middle. A factor above 1 magnifies, and 0 shows the whole. */
void ppw_canvas_zoom(struct ppw_canvas *canvas, double factor);
