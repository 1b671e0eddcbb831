/* Any view of the registry as a page: selectors, search, notices, charts and table.
 * It follows the session, but computes only while it is on screen. */
#pragma once

#include "analyzer/gui/table_view.h"
#include "viz/export.h"

/* What the window does for its pages. Only the page on screen calls these. */
struct ppw_page_host {
    void (*changed)(void *data);   /* its table or selected row */
    bool (*activated)(void *data); /* returns whether the selected row led anywhere */
    void (*menu)(void *data, GtkWidget *owner, const GdkEvent *event); /* see ppw_menu_pop_up() */
    void *data;
};

struct ppw_view_page;

struct ppw_view_page *ppw_view_page_new(const struct ppw_view *view, struct ppw_session *session,
                                        const struct ppw_page_host *host);
GtkWidget *ppw_view_page_widget(const struct ppw_view_page *page);

/* NULL unless its table is the answer to what the selectors now ask. */
struct ppw_table_view *ppw_view_page_table(const struct ppw_view_page *page);
/* Sets the chart that is on show, if one is, and its zoom. */
void ppw_view_page_describe_chart(const struct ppw_view_page *page, struct ppw_export *export);

void ppw_view_page_cancel(struct ppw_view_page *page);
void ppw_view_page_resume(struct ppw_view_page *page);
void ppw_view_page_focus_search(const struct ppw_view_page *page);
/* Selects the function's row as soon as there is a table. */
void ppw_view_page_show_function(struct ppw_view_page *page, const char *name);
