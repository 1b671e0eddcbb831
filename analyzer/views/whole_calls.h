/* Visits every whole call of a trace, on all processors. */
#pragma once

#include "analyzer/views/view.h"

struct ppw_whole_call {
    uint32_t location, site;
    int64_t enter_ns, leave_ns;
};

/* Calls come in any order. Each goes to one of several tallies, which one thread has at a time. */
struct ppw_call_counter {
    void *(*new_tally)(void *data);
    void (*count)(void *tally, const struct ppw_whole_call *call);
    void *data;
};

/* A call is whole if it begins and ends in the query's window and was never set aside.
 * `tallies` gets all that were made, on a failure too. */
bool ppw_count_whole_calls(const struct ppw_view_job *job, const GArray *locations,
                           const struct ppw_call_counter *counter, GPtrArray *tallies,
                           GError **error);
