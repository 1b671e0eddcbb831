/* Turns what the processes' meters recorded into the run's counters and their counts. */
#pragma once

#include "format/pack/catalog.h"
#include "format/pack/roster.h"

struct ppw_meters;

struct ppw_meters *ppw_meters_new(struct ppw_catalog *catalog, const GPtrArray *members);
/* Adds the notices, and frees it. */
void ppw_meters_finish(struct ppw_meters *meters);

/* Around each member. The first gives its process the list of counters. */
void ppw_meters_begin(struct ppw_meters *meters, struct ppw_member *member);
void ppw_meters_end(struct ppw_meters *meters);
/* `sums` are as ppw_ledger_counters() gives them. A thread `has_ended` before its process. */
void ppw_meters_add_thread(struct ppw_meters *meters, uint32_t id,
                           const struct ppw_location *location, bool has_ended, const GArray *sums);
