/* A feed whose locations are decoded by the helpers of a crew. Its calls are those of feed.h. */
#pragma once

#include "analyzer/sync/steps.h"
#include "format/crew/crew.h"

extern const struct ppw_trade ppw_feed_trade;

typedef struct ppw_far_feed ppw_far_feed;

ppw_far_feed *ppw_far_feed_new(const struct ppw_decoding *decoding, GError **error);
void ppw_far_feed_free(ppw_far_feed *feed);

void ppw_far_feed_start(ppw_far_feed *feed, uint32_t location, int64_t from_ns);
const struct ppw_block *ppw_far_feed_next(ppw_far_feed *feed, uint32_t location, GError **error);
void ppw_far_feed_finish(ppw_far_feed *feed, uint32_t location);
