/* All that packing needs besides the spools, kept with them so that it survives the launcher. */
#pragma once

#include "format/pack/pack.h"

struct ppw_manifest {
    char *output; /* absolute; ending in a slash for the default name */
    char *link;   /* the link to the spool folder that lies beside the output, or NULL */
    char **facts; /* keys and values in turn */
    char *host;
    uint32_t nodes;     /* 0 works it out */
    uint32_t launchers; /* how many are to share the folder */
    uint32_t ranks;     /* in the whole job */
    gboolean is_part;   /* of a run that has other hosts */
    gboolean has_front; /* a ppwrun in front of mpirun, on one of those, is to write the file */
    int64_t started_us; /* since 1970 */
    struct ppw_clock_mark launched;
};

typedef struct ppw_manifest ppw_manifest;

GBytes *ppw_manifest_to_bytes(const ppw_manifest *manifest);
/* `path` is for the message. */
ppw_manifest *ppw_manifest_from_bytes(GBytes *bytes, const char *path, GError **error);
bool ppw_manifest_save(const ppw_manifest *manifest, const char *path, GError **error);
ppw_manifest *ppw_manifest_load(const char *path, GError **error);
void ppw_manifest_free(ppw_manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_manifest, ppw_manifest_free)
