/* Finds the critical path: a sweep notes every wait, and a walk follows them back from the end. */
#pragma once

#include "analyzer/sync/matcher.h"
#include "analyzer/sync/path.h"

struct ppw_path_walker {
    /* During the sweep, as in struct ppw_match_hooks. May be NULL. */
    void (*busy)(void *data, uint32_t location, int64_t from_ns, int64_t to_ns,
                 const struct ppw_work *works, uint32_t count);
    /* After it, from the last segment to the first. */
    void (*segment)(void *data, struct ppw_path_segment segment);
    void *data;
};

bool ppw_path_walk(const struct ppw_sync_scope *scope, uint32_t end_location,
                   const struct ppw_path_walker *walker, struct ppw_sync_report *report,
                   GError **error);
