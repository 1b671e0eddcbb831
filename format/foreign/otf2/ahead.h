/* Reads a long stream on another thread, since libotf2 takes half of an import's time. */
#pragma once

#include "format/foreign/otf2/stream.h"

typedef struct ppw_otf2_ahead ppw_otf2_ahead;

/* Nothing else may touch the stream until this is freed. */
ppw_otf2_ahead *ppw_otf2_ahead_new(ppw_otf2_stream *stream);
void ppw_otf2_ahead_free(ppw_otf2_ahead *ahead);

/* Lends the next batch until the next call. The first empty one is the last. */
const struct ppw_otf2_batch *ppw_otf2_ahead_next(ppw_otf2_ahead *ahead);
