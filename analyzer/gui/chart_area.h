/* The charts that go with a view's table, and the choice among them, which the layout keeps. */
#pragma once

#include "analyzer/gui/chart_canvas.h"

struct ppw_chart_area;

/* For a view that has charts. It adds its selectors to `bar`, and puts `table` into its widget. */
struct ppw_chart_area *ppw_chart_area_new(const struct ppw_view *view, struct ppw_session *session,
                                          GtkWidget *bar, GtkWidget *table,
                                          struct ppw_canvas_events events);
GtkWidget *ppw_chart_area_widget(const struct ppw_chart_area *area);

/* NULL empties them. */
void ppw_chart_area_show(struct ppw_chart_area *area, PpwTableModel *model);
void ppw_chart_area_mark(const struct ppw_chart_area *area, uint32_t row);
/* Sets the first chart on show, or NULL, and its zoom. */
void ppw_chart_area_describe(const struct ppw_chart_area *area, struct ppw_export *export);
