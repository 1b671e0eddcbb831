/* The columns of the series view. One for each of the run's counters follows them. */
#pragma once

enum {
    PPW_SERIES_TIME,
    PPW_SERIES_LENGTH,
    PPW_SERIES_NODE,
    PPW_SERIES_THREAD,
    PPW_SERIES_LABEL,
    PPW_SERIES_FIRST_COUNTER
};
