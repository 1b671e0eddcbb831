/* Each pile's top page is in memory. Full pages lie below it, in memory or in the file. */
#include "analyzer/sync/piles.h"

#include "analyzer/sync/map.h"
#include "format/store/scratch.h"

#define PAGE_ITEMS 1024
#define PAGE_BYTES (PAGE_ITEMS * sizeof(struct ppw_piled))

struct pile {
    PPW_LIST(struct ppw_piled) top;
    PPW_LIST(struct ppw_scratch) below;
};

struct ppw_piles {
    struct pile *of;
    uint32_t count;
    size_t room; /* in memory */
    GError *error;
};

ppw_piles *ppw_piles_new(uint32_t count, size_t memory_bytes)
{
    ppw_piles *piles = g_new(ppw_piles, 1);

    *piles = (ppw_piles){ g_new0(struct pile, count), count, memory_bytes, NULL };
    return piles;
}

void ppw_piles_free(ppw_piles *piles)
{
    for (struct pile *pile = piles->of; pile < piles->of + piles->count; pile++) {
        for (size_t i = 0; i < pile->below.count; i++)
            ppw_scratch_clear(&pile->below.items[i]);
        g_free(pile->below.items);
        g_free(pile->top.items);
    }
    g_clear_error(&piles->error);
    g_free(piles->of);
    g_free(piles);
}

static void put_below(ppw_piles *piles, struct pile *pile)
{
    struct ppw_scratch page = { 0 };

    if (piles->room >= PAGE_BYTES) {
        piles->room -= PAGE_BYTES;
        page.bytes = g_memdup2(pile->top.items, PAGE_BYTES);
    } else {
        ppw_scratch_put(&page, pile->top.items, PAGE_BYTES);
    }
    *PPW_APPEND(pile->below) = page;
    pile->top.count = 0;
}

void ppw_piles_push(ppw_piles *piles, uint32_t id, struct ppw_piled item)
{
    struct pile *pile = &piles->of[id];

    if (G_UNLIKELY(pile->top.count == PAGE_ITEMS))
        put_below(piles, pile);
    *PPW_APPEND(pile->top) = item;
}

const struct ppw_piled *ppw_piles_top(ppw_piles *piles, uint32_t id)
{
    struct pile *pile = &piles->of[id];

    if (G_UNLIKELY(!pile->top.count) && pile->below.count) {
        struct ppw_scratch *page = &pile->below.items[--pile->below.count];

        if (ppw_scratch_get(page, 0, pile->top.items, PAGE_BYTES,
                            piles->error ? NULL : &piles->error))
            pile->top.count = PAGE_ITEMS;
        ppw_scratch_clear(page);
    }
    return pile->top.count ? &pile->top.items[pile->top.count - 1] : NULL;
}

void ppw_piles_pop(ppw_piles *piles, uint32_t id)
{
    piles->of[id].top.count--;
}

bool ppw_piles_check(ppw_piles *piles, GError **error)
{
    if (piles->error)
        g_propagate_error(error, g_error_copy(piles->error));
    return !piles->error;
}
