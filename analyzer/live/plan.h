/* What settings mean to an agent. */
#pragma once

#include "analyzer/live/settings.h"
#include "format/protocol/codec.h"

/* What a counter is called in formulas and logs. It goes by the settings and not by the agent's
 * sets, since what several experiments share is counted all the time. */
struct ppw_numbered {
    const char *name; /* the settings' own */
    bool is_virtual;
    unsigned number;
    uint32_t set; /* a lone experiment has no other to take turns with, so it is 0 */
};

/* A new array of those. */
GArray *ppw_settings_numbering(const ppw_monitor_settings *settings);
/* All of its metrics, each with its numbering and a name of its own, as a new list. */
GArray *ppw_settings_all_metrics(const ppw_monitor_settings *settings);
/* That for its counters, if it has any, and then those for its probes. */
char **ppw_settings_requests(const ppw_monitor_settings *settings);
int64_t ppw_settings_budget_ppm(const ppw_monitor_settings *settings);

/* The request that starts a run, for ppw_message_free(). `command` is NULL if it has none. */
ppw_message *ppw_settings_plan(const ppw_monitor_settings *settings, const char *command,
                               GError **error);
