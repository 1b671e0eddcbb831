/* A first choice that gives a useful graph on any machine. */
#pragma once

#include "analyzer/live/settings.h"

ppw_monitor_settings *ppw_defaults_new(void);
/* Picks counters and a metric from what the machine has, unless something is chosen. Either way
 * the settings have an experiment afterwards. */
void ppw_defaults_complete(ppw_monitor_settings *settings,
                           const struct ppw_description *description);
/* A copy to start or save: without empty experiments, and for a whole machine with its load and
 * memory in place of an unchanged first choice. `description` may be NULL. */
ppw_monitor_settings *ppw_defaults_finish(const ppw_monitor_settings *draft,
                                          const struct ppw_description *description);
