/* Writes a part of a run as a run of its own. */
#pragma once

#include "analyzer/views/view.h"

struct ppw_slicing {
    int64_t from_ns, to_ns; /* PPW_ALL leaves that end open. The slice's time starts at from_ns */
    const char *nodes;      /* such as "0-3,8", or NULL for all */
    bool profile_only, no_sources;
    bool anonymous; /* no sources either, and nothing that names a host, folder or command line */
};

/* Replaces `path` only once the new file is whole, and never the run that it is cut from, another
 * tool's file or a workspace. `progress` may be NULL. */
bool ppw_slice(struct ppw_reader *reader, const struct ppw_slicing *slicing, const char *path,
               GCancellable *cancellable, const struct ppw_progress *progress, GError **error);
