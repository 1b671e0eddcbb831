/* Views that bring a widget of their own, in place of the page of controls, charts and table. */
#pragma once

#include "analyzer/gui/session.h"
#include "analyzer/views/view.h"

#include <gtk/gtk.h>

struct ppw_custom_page {
    const char *view; /* its name in the registry */
    /* Called when the view is first chosen. The page listens to the session, and works only while
     * it is mapped. */
    GtkWidget *(*create)(const struct ppw_view *view, struct ppw_session *session);

    /* Each of the rest may be NULL. */
    void (*focus_search)(GtkWidget *page);
    /* For a view with `.shows = PPW_SHOWS_MOMENTS`. The page is mapped, and the moment's run is
     * the session's current one. */
    void (*show_moment)(GtkWidget *page, const struct ppw_moment *moment);
    /* Adds the options, such as "--from=1.5", with which the view gives what the page shows.
     * Export and Copy Command use them. The array frees its strings. */
    void (*add_options)(GtkWidget *page, GPtrArray *words);
};

extern const struct ppw_custom_page ppw_timeline_page;

const struct ppw_custom_page *ppw_custom_page_find(const struct ppw_view *view); /* or NULL */
