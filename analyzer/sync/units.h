/* A run as units of work: each location's stretches from one call of a parallel runtime to the
 * next. A unit is that call's wait, then the rest of the call, then the work that follows. */
#pragma once

#include "analyzer/sync/sync.h"

/* What a runtime calls a unit that it has stated itself; all 0 for others. */
struct ppw_unit_name {
    int32_t owner, number;
};

struct ppw_unit {
    uint32_t location;
    uint32_t region;             /* that took most of its work, or PPW_NO_ID */
    uint32_t from_site, to_site; /* its own call and the next unit's; either may be PPW_NO_ID */
    int64_t number;              /* from 1 at each location */
    int64_t serial;              /* higher than that of any unit which it depends on */
    int64_t start_ns, ready_ns, work_ns, end_ns; /* where its three parts begin, and its end */
    bool is_last;
    struct ppw_unit_name name;
};

/* A unit could not start its work before the end of another. */
struct ppw_unit_cause {
    enum ppw_dependency_kind kind;
    struct ppw_sync_point at;
    bool was_awaited;
    struct ppw_unit_name name; /* of that other */
};

struct ppw_unit_visitor {
    /* A location's units come in order. Any that comes after this one and has not begun by
     * `now_ns` begins later. Returns whether more are wanted; some may follow regardless. */
    bool (*unit)(void *data, const struct ppw_unit *unit, const struct ppw_unit_cause *causes,
                 size_t cause_count, int64_t now_ns);
    void *data;
};

/* The share of a location's work and overhead that had a processor, from 0 to 1. */
struct ppw_on_processor {
    double least, most;
};

/* The longest path through the units, if each took only its time on a processor, and the same by
 * the clock. */
struct ppw_expectation {
    const struct ppw_on_processor *on_processor; /* by location */
    int64_t expected_ns, actual_ns;              /* PPW_UNKNOWN if the visitor stopped the sweep */
    int64_t doubt_ns;                            /* by which the expected time may be less */
};

/* From the start of the run, whatever the scope's window. */
bool ppw_sync_units(const struct ppw_sync_scope *scope, const struct ppw_unit_visitor *visitor,
                    struct ppw_expectation *expectation, struct ppw_sync_report *report,
                    GError **error);
