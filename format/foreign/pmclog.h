/* Writes PMCTrack's counter and metric logs, a row at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum ppw_pmclog_kind {
    PPW_PMCLOG_COUNTERS,
    PPW_PMCLOG_METRICS
};

/* Counters of different experiments may share a column. */
struct ppw_pmclog_counter {
    const char *event;
    bool is_virtual;     /* its column is virtN, not pmcN, and it is in every experiment */
    unsigned number;     /* N */
    unsigned experiment; /* from 0 */
};

struct ppw_pmclog_metric {
    const char *name, *formula;
    unsigned experiment;
};

struct ppw_pmclog_layout {
    const char *machine, *command;
    int64_t started; /* seconds since 1970, or negative if unknown */
    bool per_cpu;
    unsigned experiment_count; /* at least 1 */
    const struct ppw_pmclog_counter *counters;
    unsigned counter_count;
    const struct ppw_pmclog_metric *metrics;
    unsigned metric_count;
};

struct ppw_pmclog_row {
    int64_t who; /* the thread's id, or the CPU */
    unsigned experiment;
    const char *cause;        /* "tick", "exit", "ebs", "migration" or "self"; NULL is "tick" */
    int64_t start_ns, end_ns; /* of the interval, since the run's start */
    /* One for each of the layout's. Those of other experiments are not looked at, nor is the array
     * that the kind of log does not need. A negative count or a NaN is unknown. */
    const int64_t *counts;
    const double *metrics;
};

typedef struct ppw_pmclog ppw_pmclog;

/* Writes the heading at once. `out` and `layout` must outlast the log. The caller flushes `out`,
 * checks it for errors and closes it. */
ppw_pmclog *ppw_pmclog_new(FILE *out, enum ppw_pmclog_kind kind,
                           const struct ppw_pmclog_layout *layout);
void ppw_pmclog_add(ppw_pmclog *log, const struct ppw_pmclog_row *row);
void ppw_pmclog_free(ppw_pmclog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_pmclog, ppw_pmclog_free)
