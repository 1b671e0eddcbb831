/* Lets the helpers of a crew read the run that the leader has open. */
#pragma once

#include "format/crew/crew.h"
#include "format/store/reader.h"

/* Whether there are helpers, and a file for them to open. What was imported on the fly has none. */
bool ppw_run_is_shared(const ppw_reader *reader);

/* New terms for a contract, which begin with the run. */
GString *ppw_shared_run_terms(const ppw_reader *reader);

/* On a helper. Fails unless the same path leads to the same run here. */
ppw_reader *ppw_shared_run_take(struct ppw_parcel *terms, GError **error);
void ppw_shared_run_release(ppw_reader *reader);

/* Neighbours go to different helpers, since they are often at work at the same time. */
static inline uint32_t ppw_helper_of(uint32_t location)
{
    return 1 + location % ppw_crew_helpers();
}
