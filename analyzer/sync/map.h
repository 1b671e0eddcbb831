/* A hash table with small keys and values in place. A sweep adds and removes an entry or two for
 * each message, and an index copies the whole table. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_key3 {
    uint64_t a, b;
    uint32_t c;
    uint32_t kind; /* not 0 */
};

struct ppw_entry {
    struct ppw_key3 key;
    uint32_t value, more;
};

struct ppw_map3 {
    struct ppw_entry *entries;
    size_t count, mask;
};

void ppw_map3_init(struct ppw_map3 *map);
void ppw_map3_clear(struct ppw_map3 *map);
void ppw_map3_grow(struct ppw_map3 *map);
/* Like adding, this moves other entries. */
void ppw_map3_remove(struct ppw_map3 *map, struct ppw_entry *entry);

static inline size_t ppw_key3_hash(struct ppw_key3 key)
{
    uint64_t mixed = key.a * 0x9e3779b97f4a7c15 + key.b * 0xc2b2ae3d27d4eb4f +
                     ((uint64_t)key.c << 8 | key.kind) * 0x165667b19e3779f9;

    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32;
}

static inline struct ppw_entry *ppw_map3_place(const struct ppw_map3 *map, struct ppw_key3 key)
{
    for (size_t at = ppw_key3_hash(key);; at++) {
        struct ppw_entry *entry = &map->entries[at & map->mask];

        if (!entry->key.kind || !((entry->key.a ^ key.a) | (entry->key.b ^ key.b) |
                                  (entry->key.c ^ key.c) | (entry->key.kind ^ key.kind)))
            return entry;
    }
}

static inline struct ppw_entry *ppw_map3_find(const struct ppw_map3 *map, struct ppw_key3 key)
{
    struct ppw_entry *entry = ppw_map3_place(map, key);

    return entry->key.kind ? entry : NULL;
}

/* A new entry's values are 0. */
static inline struct ppw_entry *ppw_map3_get(struct ppw_map3 *map, struct ppw_key3 key)
{
    if (G_UNLIKELY(map->count * 2 > map->mask))
        ppw_map3_grow(map);

    struct ppw_entry *entry = ppw_map3_place(map, key);

    if (!entry->key.kind) {
        *entry = (struct ppw_entry){ .key = key };
        map->count++;
    }
    return entry;
}

/* Removes the key and returns its value, or 0. */
static inline uint32_t ppw_map3_take(struct ppw_map3 *map, struct ppw_key3 key)
{
    struct ppw_entry *entry = ppw_map3_find(map, key);
    uint32_t value = entry ? entry->value : 0;

    if (entry)
        ppw_map3_remove(map, entry);
    return value;
}

static inline uint64_t ppw_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Makes room for one more in an array with `items`, `count` and `capacity`, and gives its place. */
#define PPW_APPEND(list)                                                                           \
    (G_UNLIKELY((list).count == (list).capacity)                                                   \
         ? (void)((list).capacity += (list).capacity / 2 + 16,                                     \
                  (list).items = g_realloc_n((list).items, (list).capacity, sizeof *(list).items)) \
         : (void)0,                                                                                \
     &(list).items[(list).count++])

#define PPW_LIST(type)          \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
