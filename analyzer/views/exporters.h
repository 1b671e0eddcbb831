/* The formats that a run can be exported in. The command line and the window offer them all. */
#pragma once

#include "format/foreign/exporter.h"

extern const struct ppw_exporter ppw_chrome_exporter, ppw_folded_exporter;
extern const struct ppw_exporter ppw_counter_log_exporter, ppw_metric_log_exporter;

/* Ends with NULL. */
extern const struct ppw_exporter *const ppw_exporters[];
/* The error lists the names that there are. */
const struct ppw_exporter *ppw_exporter_find(const char *name, GError **error);

/* Writes to `path`, which is replaced only once all is written, or to standard output if that is
 * NULL. Sets `losses` to a sentence on what the format could not hold, or NULL. */
bool ppw_export_run(const struct ppw_exporter *exporter, ppw_reader *reader,
                    const struct ppw_query *query, const char *path, GCancellable *cancellable,
                    char **losses, GError **error);
