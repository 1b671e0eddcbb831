/* A hash map from a pair of words to a word that is not 0. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ppw_map_entry {
    uint64_t a, b;
    uintptr_t value;
};

struct ppw_map {
    struct ppw_map_entry *entries;
    uint32_t capacity, count;
};

#define PPW_HASH_FIRST UINT64_C(0x9e3779b97f4a7c15)
#define PPW_HASH_SECOND UINT64_C(0xc2b2ae3d27d4eb4f)
#define PPW_HASH_SHIFT 36

static inline uint32_t ppw_hash(uint64_t a, uint64_t b)
{
    return (uint32_t)((a * PPW_HASH_FIRST + b * PPW_HASH_SECOND) >> PPW_HASH_SHIFT);
}

static inline struct ppw_map_entry *ppw_map_place(const struct ppw_map *map, uint64_t a, uint64_t b)
{
    for (uint32_t at = ppw_hash(a, b);; at++) {
        struct ppw_map_entry *entry = &map->entries[at & (map->capacity - 1)];

        if (!entry->value || (entry->a == a && entry->b == b))
            return entry;
    }
}

/* 0 when absent. */
static inline uintptr_t ppw_map_get(const struct ppw_map *map, uint64_t a, uint64_t b)
{
    return map->count ? ppw_map_place(map, a, b)->value : 0;
}

bool ppw_map_set(struct ppw_map *map, uint64_t a, uint64_t b, uintptr_t value);
/* Makes the entries whose `a` lies in a range unfindable. */
void ppw_map_forget(struct ppw_map *map, uint64_t begin, uint64_t end);
void ppw_map_clear(struct ppw_map *map);
