/* PerfSuite's standard metrics, and the names that one event goes by. */
#pragma once

#include "analyzer/views/metrics/formula.h"

enum ppw_metric_kind {
    PPW_METRIC_NUMBER,
    PPW_METRIC_SHARE,   /* from 0 to 1; PerfSuite prints it as it is */
    PPW_METRIC_PERCENT, /* likewise from 0 to 1, but PerfSuite prints it times 100 */
};

struct ppw_standard_metric {
    const char *name;        /* a column's id */
    const char *title;       /* short, for a column */
    const char *description; /* for a line of a report */
    /* Over events, FLOP, CPUSECS, WALLSECS and L1CACHELINE to L3CACHELINE. */
    const char *formula;
    enum ppw_metric_kind kind;
    unsigned rank; /* among those that a table has room for, 1 comes first; 0 never does */
};

extern const struct ppw_standard_metric ppw_standard_metrics[];
extern const uint32_t ppw_standard_metric_count;

/* NAN if it is unknown, as when an event was not counted. `lookup` is asked for the formula's
 * names, then for their equivalents. CPUSECS, if it lacks that, comes from the cycles and MHZ. */
double ppw_standard_metric_value(const struct ppw_standard_metric *metric, ppw_value_lookup *lookup,
                                 void *data);

/* What may stand in for a PAPI preset or one of perf's events, best first and ending with NULL.
 * The list has the name itself too. NULL for a name without equivalents. */
const char *const *ppw_event_equivalents(const char *name);
