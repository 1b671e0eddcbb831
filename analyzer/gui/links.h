/* Where the selected row leads: to its source, its moment, its function's row and its own chart. */
#pragma once

#include "analyzer/gui/main_window.h"

/* Lets the session's links turn the window's tabs. */
void ppw_links_install(struct ppw_main_window *window);

/* The table on screen, or NULL. */
struct ppw_table_view *ppw_links_table(const struct ppw_main_window *window);
/* Returns whether the selected row has one. */
bool ppw_links_show_source(const struct ppw_main_window *window);

/* Each pair: whether the selected row leads there, and going there. */
bool ppw_links_has_moment(const struct ppw_main_window *window);
void ppw_links_show_moment(struct ppw_main_window *window);
bool ppw_links_has_function(const struct ppw_main_window *window);
void ppw_links_show_function(struct ppw_main_window *window);
bool ppw_links_has_row_view(const struct ppw_main_window *window);
void ppw_links_show_row_view(struct ppw_main_window *window);
bool ppw_links_has_hot_path(const struct ppw_main_window *window);
void ppw_links_show_hot_path(struct ppw_main_window *window);
bool ppw_links_has_name(const struct ppw_main_window *window);
void ppw_links_copy_name(struct ppw_main_window *window);
