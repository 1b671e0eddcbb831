/* What stands around a live graph: a batch's commands, and a run's output and notices.
 * Each lasts as long as its widget. */
#pragma once

#include "analyzer/gui/monitor/watcher.h"

/* "Running", "Ended with status 3" and so on. For g_free(). */
char *ppw_run_state_text(const struct ppw_live_run *run);

GtkWidget *ppw_batch_panel_new(const struct ppw_watcher *watcher,
                               void (*chosen)(void *data, uint32_t run), void *data);
/* Shows the run's state, and selects the run `shown`. */
void ppw_batch_panel_update(GtkWidget *panel, const struct ppw_live_run *run, uint32_t shown);

GtkWidget *ppw_transcript_panel_new(void);
/* Adds what is new, or starts again for another transcript. */
void ppw_transcript_panel_show(GtkWidget *panel, const struct ppw_transcript *transcript);

/* One that may be destroyed. GTK fails an assertion if a screen reader asks for the tab of a page
 * that is being removed, unless the tabs are hidden first. */
GtkWidget *ppw_notebook_new(void);
