/* Decodes each location one block ahead of its reader, on all cores or on a crew's helpers. */
#pragma once

#include "analyzer/sync/steps.h"

typedef struct ppw_feed ppw_feed;

ppw_feed *ppw_feed_new(const struct ppw_decoding *decoding, GError **error);
/* One that decodes in this process, on so many threads besides the caller's. */
ppw_feed *ppw_feed_new_here(const struct ppw_decoding *decoding, unsigned threads);
void ppw_feed_free(ppw_feed *feed);

/* Begins to decode a location, unless that has begun. It takes memory until its last block. */
void ppw_feed_start(ppw_feed *feed, uint32_t location, int64_t from_ns);
/* Lends a started location's next block until the next call for it. The caller decodes, too,
 * rather than wait. */
const struct ppw_block *ppw_feed_next(ppw_feed *feed, uint32_t location, GError **error);
/* After the last block. */
void ppw_feed_finish(ppw_feed *feed, uint32_t location);
