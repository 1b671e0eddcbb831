/* The parts of which a mosaic is made. */
#pragma once

#include "analyzer/views/timeline/mosaic.h"

struct ppw_mosaic *ppw_mosaic_blank(const struct ppw_mosaic_plan *plan, uint32_t band);

/* Some columns of one lane, which one task fills. It adds to the arrays, which are its own. */
struct ppw_strip {
    uint32_t lane, first_column, end_column;
    GArray *landmarks, *calls;
    uint32_t deepest;
};

/* `calls_left` is shared by a mosaic's strips, and turns negative if there are too many. */
bool ppw_strip_fill(const struct ppw_timeline *timeline, const struct ppw_mosaic *mosaic,
                    struct ppw_strip *strip, int *calls_left, GCancellable *cancellable,
                    GError **error);
bool ppw_mosaic_fill_rates(const struct ppw_timeline *timeline, struct ppw_mosaic *mosaic,
                           GCancellable *cancellable, GError **error);
