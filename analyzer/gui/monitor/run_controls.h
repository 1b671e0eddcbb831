/* The controls of a monitored program, its state in a line, and a banner for what has gone wrong.
 */
#pragma once

#include "analyzer/gui/monitor/watcher.h"

struct ppw_run_controls;

/* Adds the buttons to `bar`, and lasts as long. The caller places the other two widgets. */
struct ppw_run_controls *ppw_run_controls_new(struct ppw_watcher *watcher, GtkWidget *bar);
GtkWidget *ppw_run_controls_status(const struct ppw_run_controls *controls);
GtkWidget *ppw_run_controls_banner(const struct ppw_run_controls *controls);

void ppw_run_controls_show(struct ppw_run_controls *controls, const struct ppw_live_run *run);
/* Pauses or resumes, if the run on show can. */
void ppw_run_controls_switch(struct ppw_run_controls *controls);
