/* Space in this process's spool. Call with signals blocked. */
#pragma once

#include "format/wire/spool.h"

#include <stdbool.h>

/* Part of the spool that is mapped into memory. */
struct ppw_mapping {
    void *memory;
    uint64_t offset;
    size_t size;
};

/* Starts a new spool in `folder`, leaving any that was inherited, and maps its head. */
struct ppw_spool_head *ppw_spool_create(const char *folder);

/* Reserves zeroed space on the disk before mapping it, so that a full disk is no SIGBUS. */
bool ppw_spool_map(struct ppw_mapping *mapping, size_t size);
/* Moves a mapping, which may be empty, into one of `size` bytes and publishes its new offset. */
bool ppw_spool_grow(struct ppw_mapping *mapping, size_t size, uint64_t *published_offset);

/* Returns the offset of what it wrote, or 0. Only page-aligned parts can be released in full. */
uint64_t ppw_spool_append(const void *bytes, size_t size, bool page_aligned);
void ppw_spool_release(uint64_t offset, size_t size);

/* Adds to the size of the whole run's trace, which all its processes share, and returns it. */
uint64_t ppw_spool_count_trace(int64_t bytes);
/* Whether a trace of that size still leaves room for profiles, and for the packed copy. */
bool ppw_spool_has_room(uint64_t trace_bytes);
