/* The live blocks by address. A zeroed table is empty. */
#pragma once

#include "record/probes/on_request.h"
#include "record/runtime/map.h"

struct ppw_blocks {
    struct ppw_block *entries;
    size_t capacity, count;
    unsigned shift; /* from a hash to a place */
};

/* Blocks within 512 bytes stay neighbours here, which spares a large heap most cache misses. */
static inline size_t ppw_blocks_home(const struct ppw_blocks *blocks, uintptr_t address)
{
    uint64_t mixed = (address >> 9) * PPW_HASH_FIRST;
    size_t start = (mixed ^ mixed >> 32) * PPW_HASH_SECOND >> blocks->shift;

    return (start + (address >> 4 & 31)) & (blocks->capacity - 1);
}

/* The entry that has the address, or the empty one that would. The table has a capacity. */
static inline struct ppw_block *ppw_blocks_place(const struct ppw_blocks *blocks, uintptr_t address)
{
    size_t at = ppw_blocks_home(blocks, address);

    while (blocks->entries[at].address && blocks->entries[at].address != address)
        at = (at + 1) & (blocks->capacity - 1);
    return &blocks->entries[at];
}

/* Makes room for one more, unless memory has run out. */
bool ppw_blocks_reserve(struct ppw_blocks *blocks);
void ppw_blocks_remove(struct ppw_blocks *blocks, struct ppw_block *entry);

/* Calls `keep` for each block of unknown owner that a library still points to, from its variables
 * or from a block that it keeps. `keep` must set the owner. Call aside. */
void ppw_blocks_find_kept(const struct ppw_blocks *blocks, void (*keep)(struct ppw_block *));
