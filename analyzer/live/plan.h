/* What settings mean to an agent. */
#pragma once

#include "analyzer/live/settings.h"
#include "analyzer/views/metrics/numbering.h"
#include "format/protocol/codec.h"

/* A new array of struct ppw_numbered. */
GArray *ppw_settings_numbering(const ppw_monitor_settings *settings);
/* All of its metrics, each with its numbering and a name of its own, as a new list. */
GArray *ppw_settings_all_metrics(const ppw_monitor_settings *settings);
/* That for its counters, if it has any, and then those for its probes. */
char **ppw_settings_requests(const ppw_monitor_settings *settings);
int64_t ppw_settings_budget_ppm(const ppw_monitor_settings *settings);

/* The request that starts a run, for ppw_message_free(). `command` is NULL if it has none. */
ppw_message *ppw_settings_plan(const ppw_monitor_settings *settings, const char *command,
                               GError **error);
