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

#define PPW_PMCLOG_EVERY_EXPERIMENT UINT32_MAX
/* The part of the heading that holds what PMCTrack's own logs lack. */
#define PPW_PMCLOG_OWN_SECTION "[PPW]"

/* Counters of different experiments may share a column. */
struct ppw_pmclog_counter {
    const char *event;
    bool is_virtual;     /* its column is virtN, not pmcN, and it is in every experiment */
    unsigned number;     /* N */
    unsigned experiment; /* from 0 */
    const char *unit;    /* or NULL */
    bool is_level;
};

/* Appends it to an array of those, under the first number from its own on that is free. */
void ppw_pmclog_place(GArray *counters, struct ppw_pmclog_counter counter);

struct ppw_pmclog_metric {
    const char *name, *formula;
    unsigned experiment;
};

/* Who a number in the rows is, and when its first interval starts and its last one ends. */
struct ppw_pmclog_thread {
    int64_t who;
    uint32_t node, thread;
    int64_t start_ns, end_ns;
    const char *name;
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
    /* The rest may be 0. */
    int64_t period_ns; /* if all intervals have it; else a metric log has etime_us too */
    bool times_estimated, times_unknown;
    const struct ppw_pmclog_thread *threads;
    unsigned thread_count;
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
