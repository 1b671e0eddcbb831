/* The readings of a run so far, in memory that does not grow with their number. The newest are
 * kept as they came. Older ones are merged with their neighbours, so that sums stay right. */
#pragma once

#include "analyzer/views/view.h"

typedef struct ppw_readings ppw_readings;

enum ppw_history {
    PPW_HISTORY_RECENT, /* the last PPW_RECENT_READINGS of a stream */
    /* From the start. A row may stand for several readings, and has their sum. */
    PPW_HISTORY_WHOLE,
    /* The same rows with the mean of their readings, so that a graph keeps its scale. */
    PPW_HISTORY_WHOLE_MEANS,
};

#define PPW_RECENT_READINGS 120

/* Streams are threads, CPUs or the whole machine. They count from 0, and are only ever added. */
uint32_t ppw_readings_stream_count(const ppw_readings *readings);
/* Such as "thread 0 (solver, tid 4711)" or "CPU 2". */
const char *ppw_readings_stream_name(const ppw_readings *readings, uint32_t stream);
/* How many have arrived. */
int64_t ppw_readings_count(const ppw_readings *readings);

/* What a graph can show. */
struct ppw_quantity {
    char *id, *title;   /* of its column */
    int32_t experiment; /* from 0; PPW_ALL for one that belongs to none */
};

/* A new array of those that a stream has, or with PPW_ALL any stream. The user's metrics lead. */
GArray *ppw_readings_quantities(ppw_readings *readings, int64_t stream);

/* A new table of the `series` view, with the run's metrics and notices, for that view's charts.
 * `stream` may be PPW_ALL. `draw` is a quantity's id, or NULL. */
struct ppw_table *ppw_readings_table(ppw_readings *readings, int64_t stream,
                                     enum ppw_history history, const char *draw, GError **error);
