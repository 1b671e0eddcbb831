/* The columns beside a source text that give each line's own time and that of its calls. */
#pragma once

#include "analyzer/views/line_times.h"

#include <gtksourceview/gtksource.h>

struct ppw_cost_gutter;

struct ppw_cost_gutter *ppw_cost_gutter_new(GtkSourceView *view);
/* Takes an array of struct ppw_line_time. A column with nothing in it is left out. */
void ppw_cost_gutter_set(struct ppw_cost_gutter *gutter, GArray *times);
/* In words, or NULL for a line without time. */
char *ppw_cost_gutter_describe(const struct ppw_cost_gutter *gutter, uint32_t line);
