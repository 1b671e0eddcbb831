/* A thread's keyed counters, which live in the spool as its call tree does. */
#pragma once

#include "record/runtime/lane.h"

/* Adds counters that are not there yet, or returns NULL if there is no room. */
struct ppw_spool_counter *ppw_counters_create(struct ppw_lane *lane,
                                              const struct ppw_spool_counter *keys);
/* Aside, as a thread takes the lane. */
void ppw_counters_begin(struct ppw_lane *lane);

/* The place in the index that has, or would have, 1 + the number of these counters. */
static inline uint32_t *ppw_counters_place(const struct ppw_lane *lane, uint32_t kind,
                                           uint32_t node, uint64_t key, uint64_t subkey)
{
    const struct ppw_spool_counter *counters = lane->counter_space.memory;

    for (uint32_t at = ppw_hash(key + ((uint64_t)kind << 24), subkey + ((uint64_t)node << 16));;
         at++) {
        uint32_t *place = &lane->counter_index[at & lane->counter_mask];

        if (!*place)
            return place;

        const struct ppw_spool_counter *found = &counters[*place - 1];

        if (found->key == key && found->subkey == subkey && found->node == node &&
            found->kind == kind)
            return place;
    }
}

/* Makes them if need be; NULL if there is no room. The lane is claimed. */
static inline struct ppw_spool_counter *ppw_counters_find(struct ppw_lane *lane,
                                                          enum ppw_counter_kind kind, uint32_t node,
                                                          uint64_t key, uint64_t subkey)
{
    uint32_t number = lane->counter_index ? *ppw_counters_place(lane, kind, node, key, subkey) : 0;

    return PPW_LIKELY(number)
               ? (struct ppw_spool_counter *)lane->counter_space.memory + number - 1
               : ppw_counters_create(
                     lane, &(struct ppw_spool_counter){
                               .kind = kind, .node = node, .key = key, .subkey = subkey });
}

static inline void ppw_counters_add(struct ppw_lane *lane, enum ppw_counter_kind kind,
                                    uint32_t node, uint64_t key, uint64_t subkey,
                                    const struct ppw_amounts *amounts)
{
    struct ppw_spool_counter *counter = ppw_counters_find(lane, kind, node, key, subkey);

    if (PPW_LIKELY(counter))
        ppw_amounts_add(&counter->amounts, amounts);
}
