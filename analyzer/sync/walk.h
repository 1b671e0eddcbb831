/* Finds the critical path: a sweep notes every wait, and a walk follows them back from the end. */
#pragma once

#include "analyzer/sync/path.h"

/* Gets the segments from the last to the first. */
typedef void ppw_segment_function(void *data, struct ppw_path_segment segment);

bool ppw_path_walk(const struct ppw_sync_scope *scope, uint32_t end_location,
                   ppw_segment_function *take, void *data, struct ppw_sync_report *report,
                   GError **error);
