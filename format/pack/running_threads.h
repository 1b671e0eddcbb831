/* Copies the threads of a process that is still running, without stopping it or writing to it. */
#pragma once

#include "format/pack/spool_reader.h"

/* Copies the thread whose lane is at `offset`, with its stack, tree, counters and unsealed events,
 * into the spool's `frozen`. False if the lane is vacant. `thread->next` is set either way. */
bool ppw_running_thread_copy(struct ppw_spool *spool, uint64_t offset,
                             struct ppw_spool_thread *thread);

/* Makes each node's shortest and longest call agree with its sums, which a copy amid a brief call
 * may have caught a moment apart. */
void ppw_running_nodes_reconcile(struct ppw_spool_node *nodes, size_t count);
