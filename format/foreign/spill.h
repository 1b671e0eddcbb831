/* Puts any number of streams of items in order of time, in bounded memory. What does not fit goes
 * to one nameless file in TMPDIR as sorted runs, which reading merges. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PPW_ITEM_SPAN 0

/* Items of one time keep the order in which they came, but for spans, whose `value` is their end:
 * the one that ends last leads, and then the one of the lowest `place`. The rest is the user's. */
struct ppw_item {
    int64_t time_ns, value;
    uint32_t what, group, place, kind;
};

typedef struct ppw_spill ppw_spill;
typedef struct ppw_stream ppw_stream;

ppw_spill *ppw_spill_new(void);
/* After a failure of the file, streams lose items. This reports the first. */
bool ppw_spill_check(const ppw_spill *spill, GError **error);
/* Frees its streams too. */
void ppw_spill_free(ppw_spill *spill);

ppw_stream *ppw_stream_new(ppw_spill *spill);
void ppw_stream_add(ppw_stream *stream, const struct ppw_item *item);
int64_t ppw_stream_count(const ppw_stream *stream); /* of all that were added */
/* Once one of these two is called, nothing more may be added. The item, or NULL after the last,
 * lasts until the stream's next call. */
const struct ppw_item *ppw_stream_peek(ppw_stream *stream);
bool ppw_stream_take(ppw_stream *stream, struct ppw_item *item);
