/* The main window and its four panels. */
#pragma once

#include "analyzer/gui/source_panel.h"
#include "analyzer/gui/view_tabs.h"

#define PPW_ICON "ppw"

struct ppw_main_window {
    GtkWindow *widget;
    struct ppw_session *session;
    struct ppw_view_tabs *tabs;
    struct ppw_source_panel *source;
    GtkWidget *stack; /* all but the left panels; it takes ppw_toast() */

    /* The rest is the window's own. */
    struct ppw_page_host host;
    GtkWidget *welcome, *work, *side, *all, *subject, *range;
    bool source_off;
    const struct ppw_view *source_owner; /* the last view that had a source to show */
};

/* See ppw_source_panel_new() for `tells_editor`. */
struct ppw_main_window *ppw_main_window_new(GtkApplication *application,
                                            struct ppw_session *session, bool tells_editor);

/* The tab on screen, or NULL while the welcome is. */
const struct ppw_tab *ppw_main_window_tab(const struct ppw_main_window *window);
void ppw_main_window_show_source(struct ppw_main_window *window, bool shown);
