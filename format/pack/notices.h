/* What a packed run must tell its readers. */
#pragma once

#include "format/store/records.h"

#include <glib.h>

/* An array of struct ppw_run_notice that owns their texts. */
GArray *ppw_notices_new(void);
G_GNUC_PRINTF(3, 4) void ppw_notices_add(GArray *notices, const char *id, const char *format, ...);

/* Once their chunks are copied: triggers that did nothing, and a trace that was cut to size. */
void ppw_notices_add_trace(GArray *notices, const GPtrArray *members);
/* Adds what went wrong in these members, and returns whether any data was lost. */
bool ppw_notices_add_troubles(GArray *notices, const GPtrArray *members);
