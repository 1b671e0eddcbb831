/* A text cell with a bar behind it, or a dot before it. */
#pragma once

#include "viz/ink.h"

#include <gtk/gtk.h>
#include <stdbool.h>

G_DECLARE_FINAL_TYPE(PpwBarCell, ppw_bar_cell, PPW, BAR_CELL, GtkCellRendererText)

/* The room that a dot takes. */
#define PPW_DOT_WIDTH 14

/* `share` is the bar's length from 0 to 1; 0 draws none. */
void ppw_bar_cell_set(GtkCellRenderer *cell, ppw_ink ink, double share, bool dot);
