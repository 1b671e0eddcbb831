/* The main window and its four panels. */
#pragma once

#include "analyzer/gui/session.h"
#include "analyzer/gui/source_panel.h"

#define PPW_ICON "utilities-system-monitor-symbolic"

struct ppw_main_window {
    GtkWindow *widget;
    struct ppw_session *session;

    /* The rest is the window's own. */
    GtkWidget *stack, *welcome, *work, *info_window;
    GtkNotebook *tabs;
    struct ppw_source_panel *source;
};

struct ppw_main_window *ppw_main_window_new(GtkApplication *application);

void ppw_main_window_show_info(struct ppw_main_window *window);
void ppw_main_window_search(struct ppw_main_window *window);
void ppw_main_window_next_view(struct ppw_main_window *window);
void ppw_main_window_previous_view(struct ppw_main_window *window);
