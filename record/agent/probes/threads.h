/* Counts each thread of the target and of its descendants, as they come and go. */
#pragma once

#include "record/agent/probes/counted.h"

/* It is to be freed even if it has told the host of a failure, which `*status` says. */
struct ppw_threads *ppw_threads_new(struct ppw_census *census, int *status);
void ppw_threads_free(struct ppw_threads *threads);

/* Opens the counters of new threads, and reports the last of those that have ended. */
void ppw_threads_drain(struct ppw_threads *threads);
/* Before a periodic reading: looks for the comings and goings that nothing announces. */
void ppw_threads_survey(struct ppw_threads *threads);
/* Follows the census's `is_running` and `set` in all but the threads' own counters. */
void ppw_threads_follow(struct ppw_threads *threads);
void ppw_threads_each(struct ppw_threads *threads,
                      void (*visit)(struct ppw_counted *counted, void *data), void *data);
/* Once counting has stopped: reports all that is left. */
void ppw_threads_finish(struct ppw_threads *threads);
