/* A run's logs of counters and of metrics, in PMCTrack's layouts, written as readings arrive. */
#pragma once

#include "analyzer/live/model.h"
#include "analyzer/live/settings.h"

typedef struct ppw_logs ppw_logs;

/* Creates the files that the settings ask for, under names that were free. They get their headings
 * with the first rows, when the counters are known. The settings must outlast them. */
ppw_logs *ppw_logs_open(const ppw_monitor_settings *settings, const char *program,
                        const char *command, int64_t started_s, GError **error);
/* After a failure, only closing may follow. */
bool ppw_logs_add(ppw_logs *logs, const ppw_readings *readings, const ppw_live_table *rows,
                  GError **error);
/* Their paths, ending with NULL. */
const char *const *ppw_logs_paths(const ppw_logs *logs);
void ppw_logs_close(ppw_logs *logs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_logs, ppw_logs_close)
