/* Each pile's top page is in memory. Full pages lie below it, in memory or in the file. */
#include "analyzer/sync/piles.h"

#include "analyzer/sync/map.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define PAGE_ITEMS 1024
#define PAGE_BYTES (PAGE_ITEMS * sizeof(struct ppw_piled))

struct page {
    struct ppw_piled *items; /* or NULL if it is in the file */
    off_t offset;
};

struct pile {
    PPW_LIST(struct ppw_piled) top;
    PPW_LIST(struct page) below;
};

struct ppw_piles {
    struct pile *of;
    uint32_t count;
    size_t room; /* in memory */
    int file;
    off_t size;
    GError *error;
};

ppw_piles *ppw_piles_new(uint32_t count, size_t memory_bytes)
{
    ppw_piles *piles = g_new(ppw_piles, 1);

    *piles = (ppw_piles){ g_new0(struct pile, count), count, memory_bytes, -1, 0, NULL };
    return piles;
}

void ppw_piles_free(ppw_piles *piles)
{
    for (struct pile *pile = piles->of; pile < piles->of + piles->count; pile++) {
        for (size_t i = 0; i < pile->below.count; i++)
            g_free(pile->below.items[i].items);
        g_free(pile->below.items);
        g_free(pile->top.items);
    }
    if (piles->file >= 0)
        close(piles->file);
    g_clear_error(&piles->error);
    g_free(piles->of);
    g_free(piles);
}

static bool has_moved_page(ppw_piles *piles, ssize_t moved)
{
    int code = moved < 0 ? errno : ENOSPC;

    if (moved != PAGE_BYTES && !piles->error)
        g_set_error(&piles->error, G_FILE_ERROR, g_file_error_from_errno(code),
                    "a temporary file in %s: %s", g_get_tmp_dir(), g_strerror(code));
    return moved == PAGE_BYTES;
}

static void put_below(ppw_piles *piles, struct pile *pile)
{
    g_autofree char *path = NULL;

    pile->top.count = 0;
    if (piles->room >= PAGE_BYTES) {
        piles->room -= PAGE_BYTES;
        *PPW_APPEND(pile->below) = (struct page){ g_memdup2(pile->top.items, PAGE_BYTES), 0 };
        return;
    }
    if (piles->file < 0 && !piles->error &&
        (piles->file = g_file_open_tmp("ppw-path-XXXXXX", &path, &piles->error)) >= 0)
        g_unlink(path);
    if (!piles->error &&
        has_moved_page(piles, pwrite(piles->file, pile->top.items, PAGE_BYTES, piles->size))) {
        *PPW_APPEND(pile->below) = (struct page){ NULL, piles->size };
        piles->size += PAGE_BYTES;
    }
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
        struct page page = pile->below.items[--pile->below.count];

        if (page.items) {
            g_free(pile->top.items);
            pile->top.items = page.items;
            pile->top.capacity = PAGE_ITEMS;
        } else if (!has_moved_page(piles,
                                   pread(piles->file, pile->top.items, PAGE_BYTES, page.offset))) {
            return NULL;
        }
        pile->top.count = PAGE_ITEMS;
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
