/* Reads one spool. Its process may have been killed at any instruction or may still be running,
 * so everything is copied out and checked before use. */
#pragma once

#include "format/wire/spool.h"

#include <glib.h>
#include <stdbool.h>

#define PPW_SPOOL_LONGEST_NS (INT64_C(1) << 58) /* nine years, of a run or since a boot */

struct ppw_extent {
    uint64_t offset, size;
};

struct ppw_spool {
    char *path;
    struct ppw_spool_head head;
    void *tables[PPW_SPOOL_TABLES]; /* as many records as the head says */
    GArray *threads;                /* struct ppw_spool_thread, by number */
    bool has_thread_nodes;          /* some thread says that it is a node by itself */
    bool is_gathered;               /* a copy, made as MPI ended */
    bool is_damaged;                /* some part of it had to be left out */
    int descriptor;                 /* open only while it is being read */
    uint64_t size;
    GByteArray *frozen;   /* copies of what its threads were changing; NULL unless it is live */
    uint64_t trace_bytes; /* the most of each thread's sealed chunks to take, or 0 for all */
    bool is_trace_cut;    /* by that limit */
    struct {
        struct ppw_far_spools *all; /* NULL unless this stands in for a helper's: far_spools.h */
        uint32_t helper, number;
    } far;
};

/* NULL for a file whose process never got as far as recording. */
struct ppw_spool *ppw_spool_open(const char *path, bool is_live);
void ppw_spool_free(struct ppw_spool *spool);

/* A run may have more spools than a process has descriptors. */
bool ppw_spool_attach(struct ppw_spool *spool);
void ppw_spool_detach(struct ppw_spool *spool);

/* A copy for the caller to free, with `spare` zeroed bytes after it; or NULL, noting the damage. */
void *ppw_spool_read(struct ppw_spool *spool, uint64_t offset, uint64_t count, size_t record_bytes,
                     size_t spare);
bool ppw_spool_read_into(struct ppw_spool *spool, uint64_t offset, void *bytes, size_t size);

/* Opening does this for each. One that cannot be read is empty. */
void ppw_spool_load_table(struct ppw_spool *spool, int table);

/* Marks an offset into `frozen`, which the two above take like any other. */
#define PPW_SPOOL_FROZEN (UINT64_C(1) << 63)
/* Copies records there, and returns their new offset. */
uint64_t ppw_spool_freeze(struct ppw_spool *spool, uint64_t offset, uint64_t count,
                          size_t record_bytes);

/* Empty for an id that names none. */
const char *ppw_spool_string(const struct ppw_spool *spool, uint32_t id);

static inline struct ppw_spool_thread *ppw_spool_thread(const struct ppw_spool *spool, size_t index)
{
    return &g_array_index(spool->threads, struct ppw_spool_thread, index);
}
