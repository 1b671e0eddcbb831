/* The tables of a .ppw file, described once for creating, writing, reading and checking them. */
#pragma once

#include "format/store/records.h"

#include <glib.h>

enum ppw_store_table {
    /* Opening loads these. */
    PPW_STORE_SUMMARY,
    PPW_STORE_FACTS,
    PPW_STORE_NOTICES,
    PPW_STORE_MODULES,
    PPW_STORE_FILES,
    PPW_STORE_REGIONS,
    PPW_STORE_SITES,
    PPW_STORE_PATHS,
    PPW_STORE_PROCESSES,
    PPW_STORE_LOCATIONS,
    PPW_STORE_GROUPS,
    PPW_STORE_COUNTERS,
    PPW_STORE_COUNTER_SUMS,
    PPW_STORE_TOTAL_COUNTS,
    PPW_STORE_LINE_COSTS,
    PPW_STORE_LINE_COUNTS,
    PPW_STORE_TOTAL_COSTS,
    PPW_STORE_LOCK_WAITS,
    PPW_STORE_HEAPS,
    PPW_STORE_HEAP_SITES,
    PPW_STORE_FILE_USES,
    PPW_STORE_ARRAYS,
    PPW_STORE_AWAITED,
    /* These are read by key when needed. */
    PPW_STORE_COSTS,
    PPW_STORE_TRANSFERS,
    PPW_STORE_COUNTS,
    PPW_STORE_INTERVAL_COUNTS,
    PPW_STORE_SNAPSHOTS,
    PPW_STORE_SITE_MAPS,
    PPW_STORE_CHUNKS,
    PPW_STORE_OUTLINES,
    PPW_STORE_TABLES,
    PPW_STORE_LOADED_TABLES = PPW_STORE_COSTS
};

struct ppw_site_map_row {
    const uint32_t *sites, *node_groups;
    uint32_t count, group_count;
    const struct ppw_clock_shift *clock_shifts;
    uint32_t shift_count;
    const uint32_t *counters;
    uint32_t counter_count;
};

struct ppw_chunk_row {
    uint32_t location, events, depth, size;
    int64_t start_ns, end_ns;
    const uint8_t *bytes;
};

/* One for each chunk, with the same id. Its bytes are the chunk's outline, or else the chunk less
 * its events. */
struct ppw_outline_row {
    uint32_t location, chunk_events, size;
    bool is_outlined;
    int64_t start_ns, end_ns;
    const uint8_t *bytes;
};

/* What a field is in its record. */
enum ppw_field_type {
    PPW_FIELD_BOOL,
    PPW_FIELD_32,
    PPW_FIELD_64,
    PPW_FIELD_REAL,
    PPW_FIELD_TEXT,
    PPW_FIELD_ARRAY,
};

struct ppw_field {
    const char *name; /* NULL ends a list */
    size_t offset;
    enum ppw_field_type type;
    bool optional; /* SQL's NULL stands for NULL, PPW_NO_ID or PPW_UNKNOWN */
    int64_t min, max;
    const struct ppw_schema_table *target; /* of an id */
    size_t count_offset, element_size;     /* of an array */
};

struct ppw_schema_table {
    const char *name;
    size_t record_size;
    const struct ppw_field *fields;
    const char *key;      /* the first column, which is in no field */
    const char *more_key; /* fields that tell rows of one key apart, or NULL */
    bool may_be_absent;   /* which reads as empty; only for one that opening loads */
};

extern const struct ppw_schema_table ppw_schema[PPW_STORE_TABLES];

#define PPW_CHUNK_INDEX "chunks_by_time"
#define PPW_CHUNK_INDEX_SQL \
    "CREATE INDEX " PPW_CHUNK_INDEX " ON chunks (location, start_ns, id, depth)"

/* A reader demands this very text of a file, so it is part of the format. */
char *ppw_schema_create_sql(enum ppw_store_table table);
