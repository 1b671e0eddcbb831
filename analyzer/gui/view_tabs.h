/* The views of the registry as two rows of tabs: the groups, and the views of one group. */
#pragma once

#include "analyzer/gui/custom_page.h"
#include "analyzer/gui/view_page.h"

/* Once its tab has been chosen, a view has a widget and either a page or a custom one. */
struct ppw_tab {
    const struct ppw_view *view;
    GtkWidget *widget;
    struct ppw_view_page *page;
    const struct ppw_custom_page *custom;
};

struct ppw_view_tabs;

/* The host also hears of each change of tab. `corner` stands at the end of the first row. */
struct ppw_view_tabs *ppw_view_tabs_new(struct ppw_session *session,
                                        const struct ppw_page_host *host, GtkWidget *corner);
GtkWidget *ppw_view_tabs_widget(const struct ppw_view_tabs *tabs);

const struct ppw_tab *ppw_view_tabs_current(const struct ppw_view_tabs *tabs);
const struct ppw_tab *ppw_view_tabs_show(struct ppw_view_tabs *tabs, const struct ppw_view *view);
/* Goes to the view that was last on show in that group. */
void ppw_view_tabs_show_group(struct ppw_view_tabs *tabs, enum ppw_view_group group);
/* By 1 or -1 through all groups, past the views that have nothing for the run. */
void ppw_view_tabs_step(struct ppw_view_tabs *tabs, int step);
void ppw_view_tabs_go_back(struct ppw_view_tabs *tabs);

/* The first view that shows such things (enum ppw_shows), or NULL. */
const struct ppw_view *ppw_view_that_shows(enum ppw_shows what);
