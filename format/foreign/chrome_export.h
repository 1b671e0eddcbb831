/* Writes a run's trace as Chrome trace JSON, which Perfetto opens. */
#pragma once

#include "format/foreign/exporter.h"

typedef struct ppw_chrome_out ppw_chrome_out;

/* Writes the names, and each location's events. NULL on a failure. */
ppw_chrome_out *ppw_chrome_out_begin(const struct ppw_exporting *exporting, GError **error);
/* An arrow between the calls that are open at two locations, at those times. */
void ppw_chrome_out_flow(ppw_chrome_out *out, uint32_t from, int64_t from_ns, uint32_t to,
                         int64_t to_ns);
/* Writes the rest and frees it. */
void ppw_chrome_out_end(ppw_chrome_out *out);
