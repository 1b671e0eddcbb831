/* What a run says about its ranks, its hosts and their clocks. */
#pragma once

#include "format/pack/clocks.h"
#include "format/store/writer.h"

/* Adds notices of ranks that are missing or were cut short by gathering. True if any is missing. */
bool ppw_job_report_ranks(GArray *notices, const GPtrArray *members);

/* For a run on several hosts: facts, and a notice where the error could mislead. */
void ppw_job_report_clocks(ppw_writer *writer, GArray *notices, const struct ppw_clocks *clocks,
                           const GPtrArray *members, const struct ppw_summary *summary);

/* "rank 3" or "ranks 0, 4-7", for the members that pass the test; NULL if none with a rank does. */
char *ppw_job_name_ranks(const GPtrArray *members, bool (*test)(const struct ppw_member *));
