/* Pieces of text that need not end with a NUL: their numbers, and a set that gives each an id. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct ppw_span {
    const char *text; /* NULL if there is none */
    size_t size;
} ppw_span;

#define PPW_SPAN(string) ((ppw_span){ (string), strlen(string) })

static inline bool ppw_span_is(ppw_span span, const char *text)
{
    return span.text && span.size == strlen(text) && memcmp(span.text, text, span.size) == 0;
}

static inline bool ppw_span_starts(ppw_span span, const char *text)
{
    return span.text && span.size >= strlen(text) && memcmp(span.text, text, strlen(text)) == 0;
}

static inline bool ppw_span_ends(ppw_span span, const char *text)
{
    return span.text && span.size >= strlen(text) &&
           memcmp(span.text + span.size - strlen(text), text, strlen(text)) == 0;
}

/* A decimal number such as -1.25e3, times 10 to the `places`, rounded to the nearest. No double is
 * involved, so every digit counts. False unless it is one and lies within 2^62 of 0. */
bool ppw_span_decimal(ppw_span span, int places, int64_t *number);
uint64_t ppw_span_hash(ppw_span span, uint64_t seed);

typedef struct ppw_words ppw_words;

/* Each word has `data_size` bytes for the caller, which start as zeros and never move. */
ppw_words *ppw_words_new(size_t data_size);
void ppw_words_free(ppw_words *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_words, ppw_words_free)

/* A word is a text and a tag. Ids count from 0. `is_new` may be NULL. */
uint32_t ppw_words_add(ppw_words *words, uint64_t tag, ppw_span span, bool *is_new);
uint32_t ppw_words_find(const ppw_words *words, uint64_t tag, ppw_span span); /* or UINT32_MAX */
uint32_t ppw_words_count(const ppw_words *words);
const char *ppw_words_text(const ppw_words *words, uint32_t id); /* with a NUL at its end */
uint64_t ppw_words_tag(const ppw_words *words, uint32_t id);
void *ppw_words_data(const ppw_words *words, uint32_t id);
