/* The metric selector and the menu of columns that go with a table. */
#pragma once

#include "analyzer/gui/table_view.h"

struct ppw_table_tools;

/* Packs the selector, if `has_metrics`, at the start of `bar`, and the menu at its end. */
struct ppw_table_tools *ppw_table_tools_new(GtkWidget *bar, struct ppw_table_view *view,
                                            bool has_metrics);
/* Call this when the table has been arranged or dropped. */
void ppw_table_tools_update(struct ppw_table_tools *tools);
