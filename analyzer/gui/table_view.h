/* A result's table as a tree that can be sorted, searched and unfolded. */
#pragma once

#include "analyzer/gui/table_model.h"

struct ppw_table_view_events {
    void (*arranged)(void *data); /* it shows a new table, or a new order */
    void (*selected)(void *data);
    bool (*activated)(void *data); /* returns whether the selected row led anywhere */
    void (*menu)(void *data, GtkWidget *owner, const GdkEvent *event); /* see ppw_menu_pop_up() */
    void *data;
};

struct ppw_table_view;

/* It keeps its sorting, metric and columns in the session's layout. */
struct ppw_table_view *ppw_table_view_new(const struct ppw_view *of, struct ppw_session *session,
                                          struct ppw_table_view_events events);
GtkWidget *ppw_table_view_widget(const struct ppw_table_view *view);

/* Both take effect once a worker has arranged the rows. NULL empties the view at once. */
void ppw_table_view_show(struct ppw_table_view *view, struct ppw_result *result);
void ppw_table_view_search(struct ppw_table_view *view, const char *text);

PpwTableModel *ppw_table_view_model(const struct ppw_table_view *view); /* or NULL */
uint32_t ppw_table_view_selected(const struct ppw_table_view *view);    /* or PPW_NO_ROW */

/* The rest need a model. */
/* Unfolds the way to the row. Returns false if the search has left it out. */
bool ppw_table_view_select(const struct ppw_table_view *view, uint32_t row);
/* From the selected row down through the children that have the most of the metric. */
void ppw_table_view_follow_hot_path(const struct ppw_table_view *view);
/* The column that has the bars, or PPW_NO_COLUMN. Setting it sorts by it too. */
uint32_t ppw_table_view_metric(const struct ppw_table_view *view);
void ppw_table_view_set_metric(struct ppw_table_view *view, uint32_t column);
bool ppw_table_view_shows(const struct ppw_table_view *view, const struct ppw_column *column);
void ppw_table_view_switch_column(struct ppw_table_view *view, const struct ppw_column *column);
/* Adds the words with which ppwprof arranges the rows in the same way. */
void ppw_table_view_add_options(const struct ppw_table_view *view, GPtrArray *words);
