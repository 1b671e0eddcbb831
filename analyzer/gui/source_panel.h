/* The panel that shows a line of a run's source snapshot, or of two runs' side by side. */
#pragma once

#include "analyzer/gui/run.h"

#include <gtk/gtk.h>

struct ppw_place {
    struct ppw_open_run *run; /* NULL for something without a source */
    uint32_t file, line;      /* 0 for an unknown line */
    const char *remark;       /* for the heading, or NULL */
};

struct ppw_source_panel;

/* With `tells_editor`, each place is also written to standard output as "source FILE LINE". */
struct ppw_source_panel *ppw_source_panel_new(bool tells_editor);
GtkWidget *ppw_source_panel_widget(const struct ppw_source_panel *panel);

/* `base` is NULL, or the same place in the revision before. */
void ppw_source_panel_show(struct ppw_source_panel *panel, const struct ppw_place *base,
                           const struct ppw_place *place);
/* For when no row is selected. */
void ppw_source_panel_clear(struct ppw_source_panel *panel);
/* To the next change between the two sides for 1, or the one before for -1. */
void ppw_source_panel_step(struct ppw_source_panel *panel, int step);
bool ppw_source_panel_has_sides(const struct ppw_source_panel *panel);
