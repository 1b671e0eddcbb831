/* Open addressing, without tombstones. */
#include "analyzer/sync/map.h"

#define FIRST_CAPACITY 16

void ppw_map3_init(struct ppw_map3 *map)
{
    *map = (struct ppw_map3){ g_new0(struct ppw_entry, FIRST_CAPACITY), 0, FIRST_CAPACITY - 1 };
}

void ppw_map3_clear(struct ppw_map3 *map)
{
    g_clear_pointer(&map->entries, g_free);
}

void ppw_map3_grow(struct ppw_map3 *map)
{
    struct ppw_map3 old = *map;

    map->mask = 2 * old.mask + 1;
    map->entries = g_new0(struct ppw_entry, map->mask + 1);
    for (size_t i = 0; i <= old.mask; i++)
        if (old.entries[i].key.kind)
            *ppw_map3_place(map, old.entries[i].key) = old.entries[i];
    g_free(old.entries);
}

void ppw_map3_remove(struct ppw_map3 *map, struct ppw_entry *entry)
{
    size_t mask = map->mask, hole = entry - map->entries;

    for (size_t at = (hole + 1) & mask; map->entries[at].key.kind; at = (at + 1) & mask)
        if (((at - ppw_key3_hash(map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    map->entries[hole].key.kind = 0;
    map->count--;
}
