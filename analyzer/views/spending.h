/* How the nodes of one run spent its time. Here a node is one worker's place, which threads that
 * come and go take over from one another. */
#pragma once

#include "analyzer/views/lineup.h"

/* Self time in one entry of a lineup. */
struct ppw_spent {
    double mean_ns, most_ns; /* over the nodes */
    double calls;            /* of all nodes */
    bool reached, estimated, throttled;
};

struct ppw_spending {
    uint32_t workers;                      /* 0 leaves the rest at 0 */
    double mean_useful_ns, most_useful_ns; /* self time of class compute */
    double rims_ns; /* of the run, in which every process was starting or ending its runtime */
    double idle_ns; /* for which a mean node had no thread */
};

/* Also fills `spent`, which has zeros for each entry of `lineup`, unless both are NULL. */
bool ppw_measure_spending(const struct ppw_view_job *job, const struct ppw_input_run *run,
                          struct ppw_spending *spending, const ppw_lineup *lineup,
                          struct ppw_spent *spent, GError **error);
