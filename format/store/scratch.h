/* Bytes that are put out of memory for a while, in a nameless file in TMPDIR. Any thread may. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* It starts as all zeros. */
struct ppw_scratch {
    int64_t offset;
    size_t capacity; /* in the file */
    uint8_t *bytes;  /* or NULL if they are there */
};

/* Replaces what it held. What the file will not take stays in memory, so this cannot fail. */
void ppw_scratch_put(struct ppw_scratch *scratch, const void *bytes, size_t size);
bool ppw_scratch_get(const struct ppw_scratch *scratch, size_t from, void *bytes, size_t size,
                     GError **error);
void ppw_scratch_clear(struct ppw_scratch *scratch);
