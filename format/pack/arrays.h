/* The run's shared arrays: what the threads allocated, with equal allocations as one record. */
#pragma once

#include "format/pack/catalog.h"

struct ppw_arrays;

struct ppw_arrays *ppw_arrays_new(struct ppw_catalog *catalog);
/* Takes a thread's counters as ppw_ledger_counters() gives them. A node's threads come together. */
void ppw_arrays_add_thread(struct ppw_arrays *arrays, const struct ppw_spool *spool, uint32_t node,
                           const GArray *counters);
/* Writes them, and frees the collection. */
void ppw_arrays_finish(struct ppw_arrays *arrays);
