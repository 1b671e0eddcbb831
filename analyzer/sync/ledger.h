/* Sums by key, for the short while between two closings. Millions of those are made, mostly with a
 * handful of keys. */
#pragma once

#include "analyzer/sync/map.h"

#define PPW_LEDGER_QUICK_BITS 10

struct ppw_ledger {
    PPW_LIST(struct ppw_sum {
        uint64_t key;
        int64_t ns;
    })
    sums;
    uint32_t
        quick[1 << PPW_LEDGER_QUICK_BITS]; /* 1 more than the place of the first key to hash here */
    struct ppw_map3 others;
};

static inline uint32_t *ppw_ledger_quick(struct ppw_ledger *ledger, uint64_t key)
{
    return &ledger->quick[key * 0x9e3779b97f4a7c15 >> (64 - PPW_LEDGER_QUICK_BITS)];
}

static inline void ppw_ledger_add(struct ppw_ledger *ledger, uint64_t key, int64_t ns)
{
    uint32_t *place = ppw_ledger_quick(ledger, key);

    if (G_UNLIKELY(*place && ledger->sums.items[*place - 1].key != key))
        place = &ppw_map3_get(&ledger->others, (struct ppw_key3){ key, .kind = 1 })->value;
    if (*place) {
        ledger->sums.items[*place - 1].ns += ns;
    } else {
        *PPW_APPEND(ledger->sums) = (struct ppw_sum){ key, ns };
        *place = ledger->sums.count;
    }
}

static inline void ppw_ledger_close(struct ppw_ledger *ledger)
{
    for (size_t i = 0; i < ledger->sums.count; i++) {
        *ppw_ledger_quick(ledger, ledger->sums.items[i].key) = 0;
        if (G_UNLIKELY(ledger->others.count))
            ppw_map3_take(&ledger->others,
                          (struct ppw_key3){ ledger->sums.items[i].key, .kind = 1 });
    }
    ledger->sums.count = 0;
}
