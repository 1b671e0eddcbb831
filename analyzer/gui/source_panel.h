/* The panel that shows a line of a run's source snapshot. */
#pragma once

#include "analyzer/gui/run.h"

#include <gtk/gtk.h>

struct ppw_source_panel;

struct ppw_source_panel *ppw_source_panel_new(void);
GtkWidget *ppw_source_panel_widget(const struct ppw_source_panel *panel);

/* `run` is NULL for a row without a source, and `line` is 0 where unknown. */
void ppw_source_panel_show(struct ppw_source_panel *panel, struct ppw_open_run *run, uint32_t file,
                           uint32_t line);
/* For when no row is selected. */
void ppw_source_panel_clear(struct ppw_source_panel *panel);
