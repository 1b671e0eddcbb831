/* From pairs of ids to ids, as from a parent and a site to a call path. A run may have millions,
 * and they come in order, so a pair is kept near the place of its first id while there is room.
 * GHashTable would miss the cache three times for each. */
#pragma once

#include "format/store/records.h"

#include <glib.h>

#define PPW_ID_MAP_NEAR_SLOTS 8

typedef struct ppw_id_map {
    struct ppw_id_slot {
        uint32_t first, second;
        uint32_t number; /* 1 + the id, or 0 for an empty slot */
    } * slots;
    size_t count, mask;
} ppw_id_map;

/* A zeroed map is empty. */
static inline void ppw_id_map_clear(ppw_id_map *map)
{
    g_free(map->slots);
    *map = (ppw_id_map){ 0 };
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_id_map, ppw_id_map_clear)

static inline struct ppw_id_slot *ppw_id_map_slot(const ppw_id_map *map, uint32_t first,
                                                  uint32_t second)
{
    uint64_t mixed = ((uint64_t)first << 32 | second) * UINT64_C(0x9e3779b97f4a7c15);
    size_t near = (size_t)first + first / 2;
    size_t far = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;

    /* Far places are tried in long strides, since near ones fill whole stretches. */
    for (size_t tries = 0;; tries++) {
        size_t at = tries < PPW_ID_MAP_NEAR_SLOTS ? near + tries : far + tries * (mixed >> 32 | 1);
        struct ppw_id_slot *slot = &map->slots[at & map->mask];

        if (!slot->number || (slot->first == first && slot->second == second))
            return slot;
    }
}

/* Makes room for so many pairs in all. */
static inline void ppw_id_map_reserve(ppw_id_map *map, size_t count)
{
    ppw_id_map old = *map;

    if (count + count / 2 < old.mask)
        return;
    while (count + count / 2 >= map->mask)
        map->mask = 2 * map->mask + 1;
    map->slots = g_new0(struct ppw_id_slot, map->mask + 1);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].number)
            *ppw_id_map_slot(map, old.slots[i].first, old.slots[i].second) = old.slots[i];
    g_free(old.slots);
}

/* The pair's id. A new pair gets `next`. */
static inline uint32_t ppw_id_map_add(ppw_id_map *map, uint32_t first, uint32_t second,
                                      uint32_t next)
{
    ppw_id_map_reserve(map, map->count + 1);

    struct ppw_id_slot *slot = ppw_id_map_slot(map, first, second);

    if (!slot->number) {
        *slot = (struct ppw_id_slot){ first, second, next + 1 };
        map->count++;
    }
    return slot->number - 1;
}
