/* The charts that go with a view's table. */
#pragma once

#include "analyzer/gui/table_model.h"

/* A box of the view's charts, or NULL if it has none. */
GtkWidget *ppw_charts_new(const struct ppw_view *view);
/* NULL empties them. */
void ppw_charts_show(GtkWidget *charts, PpwTableModel *model);
