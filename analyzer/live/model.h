/* The readings of a run, as the rest of the library fills and reads them. */
#pragma once

#include "analyzer/live/readings.h"
#include "analyzer/views/counter_cells.h"
#include "format/protocol/journal.h"

/* The whole history has so many rows for one probe of one stream at most, and fewer where the
 * streams are many. */
#define PPW_MOST_HISTORY_ROWS 512
#define PPW_FEWEST_HISTORY_ROWS 16
#define PPW_ALL_HISTORY_ROWS 32768
#define PPW_MOST_LIVE_NOTICES 64

struct ppw_live_cell {
    uint32_t counter;
    struct ppw_counted sum; /* its `threads` are the readings that went into it */
    int64_t highest;
};

/* One reading, or neighbours merged. Times are from the start of the run. */
struct ppw_live_row {
    uint32_t stream, set;
    int64_t start_ns, end_ns;
    int64_t covered_ns; /* by its readings: without pauses and the turns of other sets */
    uint32_t readings, cell_count;
    struct ppw_live_cell cells[];
};

/* The rows of one probe and set in one stream. */
struct ppw_history_track {
    uint32_t set, first_counter;
    GQueue recent;
    GPtrArray *whole;
    uint64_t stride; /* the readings in each row of `whole` but the last */
};

struct ppw_live_stream {
    enum ppw_stream_kind kind;
    uint32_t number;       /* in the kernel */
    uint32_t node, thread; /* of a thread: its process and its place there; else PPW_NO_ID */
    char *name;
    GPtrArray *tracks;
    GArray *counters; /* the ids that it has had values of */
};

struct ppw_readings {
    GArray *metrics;  /* the user's */
    GArray *counters; /* struct ppw_counter */
    GPtrArray *streams;
    GArray *notices; /* struct ppw_notice */
    bool is_system_wide;
    uint32_t pid;
    int64_t origin_ns, period_ns, count;
    GPtrArray *fresh; /* copies of the rows since it was last emptied; or NULL for none */

    GArray *definitions;   /* by the journal's ids of streams */
    GHashTable *homes;     /* the place in `streams` for each thread, CPU or host */
    GHashTable *processes; /* how many threads each has */
    GHashTable *totals;    /* by the journal's stream and counter */
    GStringChunk *texts;
    unsigned track_count;
};

/* Takes the list of metrics. */
ppw_readings *ppw_readings_new(GArray *metrics);
void ppw_readings_free(ppw_readings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_readings, ppw_readings_free)

/* These fail over ids and times that a journal cannot have. */
bool ppw_readings_define_counter(ppw_readings *readings, const struct ppw_entry_counter *entry,
                                 GError **error);
bool ppw_readings_define_stream(ppw_readings *readings, const struct ppw_entry_stream *entry,
                                GError **error);
/* Where a journal restates what was held already, this leaves only the rest in `entry`. Its values
 * are then those in `kept`, an array of struct ppw_entry_value. */
void ppw_readings_trim(const ppw_readings *readings, struct ppw_entry_reading *entry, GArray *kept);
bool ppw_readings_add(ppw_readings *readings, const struct ppw_entry_reading *entry,
                      GError **error);
void ppw_readings_add_notice(ppw_readings *readings, const char *id, const char *text);

static inline struct ppw_live_stream *ppw_readings_stream(const ppw_readings *readings,
                                                          uint32_t stream)
{
    return readings->streams->pdata[stream];
}

static inline struct ppw_counter *ppw_readings_counter(const ppw_readings *readings, uint32_t id)
{
    return &g_array_index(readings->counters, struct ppw_counter, id);
}

/* history.c */
struct ppw_history_track *ppw_history_new(uint32_t set, uint32_t first_counter);
void ppw_history_free(void *data);
void ppw_history_add(struct ppw_history_track *track, const struct ppw_live_row *row,
                     unsigned most_rows);

/* table.c */

/* A metric's column. */
struct ppw_live_metric {
    uint32_t column, set; /* the set whose counters it reads, or 0 */
    char *formula;
    bool is_standard;
    GArray *counters; /* the ids that it reads */
};

/* A table, and what its rows and columns stand for. */
typedef struct ppw_live_table {
    struct ppw_table *table;
    GPtrArray *rows;  /* for each, the struct ppw_live_row that leads it; borrowed */
    GArray *metrics;  /* struct ppw_live_metric */
    GArray *outcomes; /* the user's metrics, with what became of each */
} ppw_live_table;

/* Of an array of rows, which it puts in order; or of NULL. */
ppw_live_table ppw_live_table_of(const ppw_readings *readings, GPtrArray *rows, bool has_means);
void ppw_live_table_clear(ppw_live_table *live);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_live_table, ppw_live_table_clear)
