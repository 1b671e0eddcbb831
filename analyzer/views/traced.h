/* What the views that sweep a trace share. */
#pragma once

#include "analyzer/sync/sync.h"
#include "analyzer/views/view.h"

bool ppw_has_trace(const struct ppw_records *records);
/* False for a run from a file that has only samples, counts or calls without their meaning. */
bool ppw_tells_waits(const struct ppw_records *records);
/* A trace that tells what ties its locations, or has but one, and not of samples alone. */
bool ppw_has_tied_trace(const struct ppw_records *records);
/* Such a trace of more than one location. */
bool ppw_has_parallel_trace(const struct ppw_records *records);
/* Whether it takes a thread's number, too, to tell the working locations apart. */
bool ppw_nodes_have_threads(const struct ppw_records *records);

/* The job's run, window, cancellable and progress. Fails, naming the option that records one, if
 * the run has no trace, and if the window holds none of it. */
bool ppw_job_scope(const struct ppw_view_job *job, struct ppw_sync_scope *scope, GError **error);

/* For a view that cannot tell what a run's file leaves out. Adds a notice, which `consequence`
 * ends, and returns true if the run is such a one. */
bool ppw_notice_unknown_waits(struct ppw_table *table, const struct ppw_records *records,
                              const char *consequence);
void ppw_add_sync_notices(struct ppw_table *table, const struct ppw_sync_report *report);
