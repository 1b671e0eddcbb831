/* Recognises a function across runs, although its lines move and its checkout lies elsewhere. */
#pragma once

#include "analyzer/views/runs.h"

typedef struct ppw_identities ppw_identities;

/* `runs` are of const struct ppw_input_run, and outlive the result. */
ppw_identities *ppw_identities_new(const GPtrArray *runs);
void ppw_identities_free(ppw_identities *identities);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_identities, ppw_identities_free)

/* A new string, equal for the regions that are one function: the name, and as little of the end
 * of its file's path as keeps apart the functions of that name in each run. */
char *ppw_identity_of(const ppw_identities *identities, const struct ppw_records *records,
                      const struct ppw_region *region);
