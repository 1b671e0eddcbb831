/* Where a run is saved, and the saving. */
#pragma once

#include "record/launch/spool_folder.h"

/* The absolute path for --output, checked for writing. With NULL or a closing slash it is a
 * folder, also ending in a slash, for a file of the default name. */
char *ppw_output_resolve(const char *output, GError **error);

struct ppw_saving {
    const char *output; /* from ppw_output_resolve() */
    uint32_t nodes;     /* overrides the manifest's unless 0 */
    bool quiet;
    bool awaits_ranks; /* the first folder stays, for launchers that have yet to join it */
};

/* Packs the folders of one run, which are ours alone, removes them, and says how that went. They
 * stay on failure, unless they hold nothing, and when another host or a late rank may still
 * have more. */
bool ppw_output_save(GPtrArray *folders, const struct ppw_saving *saving);
