/* Writes and reads the messages of a crew. Its ranks all run one build, so records travel as they
 * lie in memory, and a message that ends early is our own mistake. */
#pragma once

#include "format/crew/link.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* What is still to be read of a message. */
struct ppw_parcel {
    char *at;
    size_t left;
};

static inline void ppw_parcel_put(GString *message, const void *bytes, size_t size)
{
    static const char padding[PPW_LINK_UNIT];

    g_string_append_len(message, size ? bytes : padding, (gssize)size);
    g_string_append_len(message, padding, (gssize)(-size % PPW_LINK_UNIT));
}

/* What is taken is aligned, and lasts as long as the message. */
static inline void *ppw_parcel_take(struct ppw_parcel *parcel, size_t size)
{
    char *bytes = parcel->at;

    size += -size % PPW_LINK_UNIT;
    g_assert(size <= parcel->left);
    parcel->at += size;
    parcel->left -= size;
    return bytes;
}

#define PPW_PARCEL_PUT(message, record) ppw_parcel_put(message, &(record), sizeof(record))
#define PPW_PARCEL_TAKE(parcel, type) (*(type *)ppw_parcel_take(parcel, sizeof(type)))

static inline void ppw_parcel_put_number(GString *message, uint64_t number)
{
    PPW_PARCEL_PUT(message, number);
}

static inline uint64_t ppw_parcel_take_number(struct ppw_parcel *parcel)
{
    return PPW_PARCEL_TAKE(parcel, uint64_t);
}

/* These go with their size. */
static inline void ppw_parcel_put_bytes(GString *message, const void *bytes, size_t size)
{
    ppw_parcel_put_number(message, size);
    ppw_parcel_put(message, bytes, size);
}

static inline void *ppw_parcel_take_bytes(struct ppw_parcel *parcel, size_t *size)
{
    *size = ppw_parcel_take_number(parcel);
    return ppw_parcel_take(parcel, *size);
}

/* The text may be NULL. */
static inline void ppw_parcel_put_text(GString *message, const char *text)
{
    ppw_parcel_put_bytes(message, text, text ? strlen(text) + 1 : 0);
}

static inline const char *ppw_parcel_take_text(struct ppw_parcel *parcel)
{
    size_t size;
    const char *text = ppw_parcel_take_bytes(parcel, &size);

    return size ? text : NULL;
}

static inline void ppw_parcel_put_array(GString *message, GArray *array)
{
    ppw_parcel_put_bytes(message, array->data,
                         (size_t)array->len * g_array_get_element_size(array));
}

/* Appends to `array`, and returns it. */
static inline GArray *ppw_parcel_take_array(struct ppw_parcel *parcel, GArray *array)
{
    size_t size;
    const void *items = ppw_parcel_take_bytes(parcel, &size);

    return g_array_append_vals(array, items, size / g_array_get_element_size(array));
}
