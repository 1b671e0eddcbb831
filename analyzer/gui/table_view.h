/* A result's table as a tree that can be sorted, searched and unfolded. */
#pragma once

#include "analyzer/gui/table_model.h"

struct ppw_table_view_events {
    void (*arranged)(void *data); /* it shows a new table, or a new order */
    void (*selected)(void *data);
    void *data;
};

struct ppw_table_view;

struct ppw_table_view *ppw_table_view_new(const char *name, struct ppw_table_view_events events);
GtkWidget *ppw_table_view_widget(const struct ppw_table_view *view);

/* Both take effect once a worker has arranged the rows. NULL empties the view at once. */
void ppw_table_view_show(struct ppw_table_view *view, struct ppw_result *result);
void ppw_table_view_search(struct ppw_table_view *view, const char *text);

PpwTableModel *ppw_table_view_model(const struct ppw_table_view *view); /* or NULL */
uint32_t ppw_table_view_selected(const struct ppw_table_view *view);    /* or PPW_NO_ROW */
