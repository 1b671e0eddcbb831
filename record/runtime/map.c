#include "record/runtime/map.h"

#include "record/runtime/system.h"

#define FIRST_CAPACITY 128
#define FORGOTTEN UINT64_MAX

static bool grow(struct ppw_map *map)
{
    struct ppw_map larger = { .capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY };

    larger.entries = ppw_memory_map(larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; i < map->capacity; i++) {
        const struct ppw_map_entry *entry = &map->entries[i];

        if (entry->value && entry->a != FORGOTTEN) {
            *ppw_map_place(&larger, entry->a, entry->b) = *entry;
            larger.count++;
        }
    }
    ppw_memory_unmap(map->entries, map->capacity * sizeof *map->entries);
    *map = larger;
    return true;
}

bool ppw_map_set(struct ppw_map *map, uint64_t a, uint64_t b, uintptr_t value)
{
    if (map->count * 2 >= map->capacity && !grow(map))
        return false;

    struct ppw_map_entry *entry = ppw_map_place(map, a, b);

    map->count += !entry->value;
    *entry = (struct ppw_map_entry){ a, b, value };
    return true;
}

void ppw_map_forget(struct ppw_map *map, uint64_t begin, uint64_t end)
{
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value && map->entries[i].a - begin < end - begin)
            map->entries[i].a = FORGOTTEN;
}

void ppw_map_clear(struct ppw_map *map)
{
    for (uint32_t i = 0; i < map->capacity; i++)
        map->entries[i].value = 0;
    map->count = 0;
}
