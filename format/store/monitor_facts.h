/* What a live view and the saved run must agree on, so that a formula means the same in both. */
#pragma once

#include "format/wire/event.h"

#include <glib.h>
#include <stdbool.h>

/* The facts in which a monitored run keeps its user's formulas. Each may repeat. */
#define PPW_FACT_METRIC "metric"                 /* "NAME=FORMULA" */
#define PPW_FACT_COUNTER_NUMBER "counter_number" /* "set1.pmc0=NAME" or "virt0=NAME" */
/* More of either are not read. */
#define PPW_MAX_RUN_METRICS 1024
#define PPW_MAX_COUNTER_NUMBERS 4096

/* Whether an agent's counter is called pmcN, and not virtN, where its user has not numbered it. */
static inline bool ppw_is_pmc(enum ppw_counter_scope scope, const char *backend)
{
    static const char *const engines[] = {
        "perf_event", "perf_event equivalent", "libpfm4", "PAPI", "getrusage", "", NULL
    };

    return scope == PPW_SCOPE_THREAD &&
           (g_strv_contains(engines, backend) || g_str_has_prefix(backend, "/proc/TID/"));
}
