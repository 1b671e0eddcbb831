/* What an importer tells the views of a run whose format says less than the recorder does. */
#pragma once

#include "format/store/records.h"

#include <string.h>

/* A run has this fact if its file does not say when a thread waited, or for whom. */
#define PPW_FACT_WAITS_UNKNOWN "waits_unknown"

/* The root of a location that only holds calls, such as a GPU's stream. Nothing runs between them,
 * so that time belongs to no profile. */
#define PPW_GAPS_REGION "(between calls)"

/* Whether the region's self time is such a gap, or one between the samples of a run that has no
 * more. */
static inline bool ppw_is_gap(const struct ppw_region *region, bool is_sampled)
{
    return region->kind == PPW_REGION_THREAD &&
           (is_sampled || !strcmp(region->name, PPW_GAPS_REGION));
}
