/* Brings a monitor's runs into the main window: as snapshots while an instrumented program runs,
 * and as files in the current revision once they are saved. */
#pragma once

#include "analyzer/gui/main_window.h"
#include "analyzer/live/monitor.h"

struct ppw_filing;

/* `settled` is called once, when the monitor has finished and every file is in the workspace. */
struct ppw_filing *ppw_filing_new(struct ppw_main_window *window, ppw_monitor *monitor,
                                  const char *folder, void (*settled)(void *data), void *data);
/* Only once it has settled. */
void ppw_filing_free(struct ppw_filing *filing);

/* Whether the workspace has the run, or a snapshot of it. */
bool ppw_filing_has(const struct ppw_filing *filing, const struct ppw_live_run *run);
/* Selects it, and raises the main window. */
void ppw_filing_show(const struct ppw_filing *filing, const struct ppw_live_run *run);
