/* In the counters view each counter is a row, so each metric of counters is a row too. */
#pragma once

#include "analyzer/views/metrics/plan.h"

/* That view's table turned over: a column for each counter, and with a query a row for each group
 * of its rows. NULL for another view's table, or a run without counters. */
struct ppw_table *ppw_counters_turned(const struct ppw_table *table, ppw_reader *reader,
                                      const struct ppw_query *query);
/* Appends to `table` what the plan has computed in `turned`. */
void ppw_add_metric_rows(struct ppw_table *table, const struct ppw_table *turned,
                         const ppw_plan *plan);
