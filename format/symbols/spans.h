/* Address ranges in a sorted array. Each element of such an array begins with a ppw_span. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct ppw_span {
    uint64_t start, end;
};

static inline int ppw_span_compare(const void *left, const void *right)
{
    const struct ppw_span *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

/* The last element to start at or before `address`, if it holds the address; or NULL. */
static inline void *ppw_span_find(GArray *spans, uint64_t address)
{
    size_t size = g_array_get_element_size(spans), low = 0, high = spans->len;
    struct ppw_span *found = NULL;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct ppw_span *span = (struct ppw_span *)(spans->data + middle * size);

        if (span->start <= address) {
            found = span;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}
