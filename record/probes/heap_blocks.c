#include "record/probes/heap_blocks.h"

#define FIRST_CAPACITY 1024

bool ppw_blocks_reserve(struct ppw_blocks *blocks)
{
    if (PPW_LIKELY(blocks->count * 2 < blocks->capacity))
        return true;

    struct ppw_blocks larger = {
        .capacity = blocks->capacity ? blocks->capacity * 2 : FIRST_CAPACITY,
        .count = blocks->count,
    };

    larger.shift = 64 - (unsigned)__builtin_ctzll(larger.capacity);
    if (!(larger.entries = ppw_memory_map(larger.capacity * sizeof *larger.entries)))
        return false;
    for (size_t i = 0; i < blocks->capacity; i++)
        if (blocks->entries[i].address)
            *ppw_blocks_place(&larger, blocks->entries[i].address) = blocks->entries[i];
    ppw_memory_unmap(blocks->entries, blocks->capacity * sizeof *blocks->entries);
    *blocks = larger;
    return true;
}

/* Later entries of the run move up into the gap, so that searches need no markers. */
void ppw_blocks_remove(struct ppw_blocks *blocks, struct ppw_block *entry)
{
    size_t mask = blocks->capacity - 1, gap = (size_t)(entry - blocks->entries);

    for (size_t at = (gap + 1) & mask; blocks->entries[at].address; at = (at + 1) & mask) {
        size_t home = ppw_blocks_home(blocks, blocks->entries[at].address);

        if (((at - home) & mask) >= ((at - gap) & mask)) {
            blocks->entries[gap] = blocks->entries[at];
            gap = at;
        }
    }
    blocks->entries[gap].address = 0;
    blocks->count--;
}
