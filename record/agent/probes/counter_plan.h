/* What the options of the probe `counters` ask for. */
#pragma once

#include "record/agent/probes/counted.h"

int ppw_counter_options_check(struct ppw_probe_host *host);
/* Fills in the census's plan, sets and sampling, and adds the counters to its host. `*every` is the
 * number of events between readings, or 0. `fixed` names counters in place of options, or is NULL.
 */
int ppw_census_plan(struct ppw_census *census, const char *fixed, uint64_t *every);
