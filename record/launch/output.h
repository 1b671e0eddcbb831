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
};

/* Packs a folder that is ours alone, removes it, and says how that went. On failure the folder
 * stays, unless it holds nothing. */
bool ppw_output_save(ppw_spool_folder *folder, const struct ppw_saving *saving);
