#include "record/runtime/counters.h"

#define FIRST_COUNTERS 64
#define MAX_COUNTERS (1u << 24)
#define SLOTS_FOR_EACH 4

static size_t capacity(const struct ppw_lane *lane)
{
    return lane->counter_index ? ((size_t)lane->counter_mask + 1) / SLOTS_FOR_EACH : 0;
}

static void index_counter(struct ppw_lane *lane, uint32_t id)
{
    const struct ppw_spool_counter *counter =
        (struct ppw_spool_counter *)lane->counter_space.memory + id;

    *ppw_counters_place(lane, counter->kind, counter->node, counter->key, counter->subkey) = id + 1;
}

static void drop_index(struct ppw_lane *lane)
{
    ppw_memory_unmap(lane->counter_index,
                     capacity(lane) * SLOTS_FOR_EACH * sizeof *lane->counter_index);
    lane->counter_index = NULL;
}

static void grow(struct ppw_lane *lane, void *unused)
{
    size_t room = capacity(lane) ? capacity(lane) * 2 : FIRST_COUNTERS;
    size_t bytes = room * sizeof(struct ppw_spool_counter);
    uint32_t *index = NULL;

    (void)unused;
    if (room <= MAX_COUNTERS &&
        (bytes <= lane->counter_space.size ||
         ppw_spool_grow(&lane->counter_space, bytes, &lane->thread.counters.offset)))
        index = ppw_memory_map(room * SLOTS_FOR_EACH * sizeof *index);
    if (!index) {
        lane->are_counters_frozen = true;
        ppw_trouble(PPW_TROUBLE_DISK_PROFILE);
        return;
    }
    drop_index(lane);
    lane->counter_index = index;
    lane->counter_mask = (uint32_t)(room * SLOTS_FOR_EACH - 1);
    for (uint32_t id = 0; id < lane->thread.counters.count; id++)
        index_counter(lane, id);
}

struct ppw_spool_counter *ppw_counters_create(struct ppw_lane *lane,
                                              const struct ppw_spool_counter *keys)
{
    uint32_t id = (uint32_t)lane->thread.counters.count;

    if (id == capacity(lane) && !lane->are_counters_frozen)
        ppw_aside(lane, grow, NULL);
    if (id == capacity(lane))
        return NULL;

    struct ppw_spool_counter *counter = (struct ppw_spool_counter *)lane->counter_space.memory + id;

    *counter = *keys;
    __atomic_store_n(&lane->thread.counters.count, id + 1, __ATOMIC_RELEASE);
    index_counter(lane, id);
    return counter;
}

void ppw_counters_begin(struct ppw_lane *lane)
{
    drop_index(lane);
    lane->are_counters_frozen = false;
    lane->thread.counters = (struct ppw_spool_array){ .offset = lane->counter_space.offset };
}
