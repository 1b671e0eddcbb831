/* Picks a graph's style: a preset, which any change of its parts makes a custom one. */
#pragma once

#include "viz/style.h"

#include <gtk/gtk.h>

/* It edits `style` in place, and calls `changed` after each edit. */
GtkWidget *ppw_style_picker_new(struct ppw_graph_style *style, void (*changed)(void *data),
                                void *data);
