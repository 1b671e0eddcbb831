/* The columns of the series view. One for each of the run's counters follows them. */
#pragma once

#include "analyzer/views/runs.h"

enum {
    PPW_SERIES_TIME,
    PPW_SERIES_LENGTH,
    PPW_SERIES_NODE,
    PPW_SERIES_THREAD,
    PPW_SERIES_LABEL,
    PPW_SERIES_FIRST_COUNTER
};

/* All of them. With `by_name`, the location's name shows in place of its numbers. */
void ppw_series_add_columns(struct ppw_table *table, const struct ppw_records *records,
                            enum ppw_aggregate aggregate, bool by_name);
