/* Sorts more records than memory should hold. Equal ones keep their order. */
#pragma once

#include <glib.h>

#define PPW_SORTER_BYTES (4u << 20)

typedef struct ppw_sorter ppw_sorter;

/* Without an `order`, all records are equal. If its scratch file cannot be read, the records end
 * early and `*failure` is set, unless something has set it before. */
ppw_sorter *ppw_sorter_new(size_t record_bytes, GCompareFunc order, size_t memory_bytes,
                           GError **failure);
void ppw_sorter_free(ppw_sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_sorter, ppw_sorter_free)

/* Only before the first rewind. */
void ppw_sorter_add(ppw_sorter *sorter, const void *record);
/* Begins a reading, of which there may be any number. */
void ppw_sorter_rewind(ppw_sorter *sorter);
/* Lends the next record until the next call. NULL at the end. */
const void *ppw_sorter_next(ppw_sorter *sorter);
