/* What the views that sweep a trace share. */
#pragma once

#include "analyzer/sync/sync.h"
#include "analyzer/views/view.h"

bool ppw_has_trace(const struct ppw_records *records);
/* Of more than one location. */
bool ppw_has_parallel_trace(const struct ppw_records *records);
/* Whether it takes a thread's number, too, to tell the working locations apart. */
bool ppw_nodes_have_threads(const struct ppw_records *records);

/* The job's run, window, cancellable and progress. Fails, naming the option that records one, if
 * the run has no trace, and if the window holds none of it. */
bool ppw_job_scope(const struct ppw_view_job *job, struct ppw_sync_scope *scope, GError **error);

void ppw_add_sync_notices(struct ppw_table *table, const struct ppw_sync_report *report);
