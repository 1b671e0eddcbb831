/* One source text under a heading, with its times in the gutter and one line pointed out. */
#pragma once

#include "analyzer/views/source_diff.h"

#include <gtk/gtk.h>

struct ppw_source_view;

/* `touched` is called when the user scrolls, clicks or types in it. */
struct ppw_source_view *
ppw_source_view_new(const char *name, void (*touched)(void *data, struct ppw_source_view *view),
                    void *data);
GtkWidget *ppw_source_view_widget(const struct ppw_source_view *view);
GtkWidget *ppw_source_view_bar(const struct ppw_source_view *view);
GtkAdjustment *ppw_source_view_scroll(const struct ppw_source_view *view);

void ppw_source_view_set_heading(const struct ppw_source_view *view, const char *place,
                                 const char *detail);
void ppw_source_view_show_message(const struct ppw_source_view *view, const char *heading,
                                  const char *text);
/* `text` is valid UTF-8, and `path` tells its language. Takes the array of struct ppw_line_time. */
void ppw_source_view_show_text(struct ppw_source_view *view, const char *path, const char *text,
                               GArray *times);
/* Tints this side's changed lines, and leaves gaps so that equal lines stand level with the other
 * side's. */
void ppw_source_view_mark_changes(const struct ppw_source_view *view, const GArray *hunks,
                                  int side);
/* 0 points at none. With `follow`, it keeps the line in sight until the user moves away. */
void ppw_source_view_point_at(struct ppw_source_view *view, uint32_t line, bool follow);
uint32_t ppw_source_view_cursor_line(const struct ppw_source_view *view);
