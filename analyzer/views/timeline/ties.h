/* What joins the lanes in a window: messages, waits and the critical path. */
#pragma once

#include "analyzer/sync/path.h"
#include "analyzer/views/timeline/timeline.h"

#define PPW_TIES_MAX_MESSAGES 400
#define PPW_TIES_MAX_WAITS 4000

struct ppw_ties {
    struct ppw_stretch window;
    /* Of struct ppw_dependency, without blames. Of more than the limits, these are the ones that
     * were waited for longest. */
    GArray *messages, *waits;
    int64_t message_count, wait_count;
    GArray *path; /* of struct ppw_path_segment, which may reach past the window; or NULL */
    struct ppw_sync_report report;
};

/* Whether the run has locations that could wait for each other. */
bool ppw_timeline_has_ties(const struct ppw_timeline *timeline);

/* The whole run's critical path, in no more detail than is needed to find a way into it. */
GArray *ppw_ties_path(const struct ppw_sync_scope *scope, GError **error);

/* For the scope's window. `path` is from ppw_ties_path(), or NULL. Without `sweep`, only that. */
struct ppw_ties *ppw_ties_new(const struct ppw_timeline *timeline,
                              const struct ppw_sync_scope *scope, GArray *path, bool sweep,
                              GError **error);
void ppw_ties_free(struct ppw_ties *ties);
