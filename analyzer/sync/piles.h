/* A stack of pairs of numbers for each location. Past a budget they go to a temporary file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_piled {
    int64_t first, second;
};

typedef struct ppw_piles ppw_piles;

#define PPW_PILES_BYTES (96u << 20)

ppw_piles *ppw_piles_new(uint32_t count, size_t memory_bytes);
void ppw_piles_free(ppw_piles *piles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_piles, ppw_piles_free)

void ppw_piles_push(ppw_piles *piles, uint32_t id, struct ppw_piled item);
/* NULL if the pile is empty. */
const struct ppw_piled *ppw_piles_top(ppw_piles *piles, uint32_t id);
/* After a top that was not NULL. */
void ppw_piles_pop(ppw_piles *piles, uint32_t id);

/* Fails if the file has, so that items were lost. */
bool ppw_piles_check(ppw_piles *piles, GError **error);
