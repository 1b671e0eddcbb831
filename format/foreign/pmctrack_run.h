/* Makes a run of the rows of PMCTrack logs: places them in time, and sums them up. */
#pragma once

#include "format/foreign/importer.h"
#include "format/foreign/pmctrack_heading.h"

#define PPW_PMC_MAX_COUNTERS 1024

struct ppw_pmc_row {
    int64_t number, who;
    int64_t elapsed_ns; /* or PPW_UNKNOWN */
    unsigned experiment;
    bool is_tick, is_self;
    unsigned count;
    struct ppw_pmc_value {
        uint32_t counter;
        int64_t value;
    } * values;
};

typedef struct ppw_pmc_run ppw_pmc_run;

ppw_pmc_run *ppw_pmc_run_new(struct ppw_import *import);
void ppw_pmc_run_free(ppw_pmc_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_pmc_run, ppw_pmc_run_free)

/* Equal ones have one id. A NULL name is made from the alias. PPW_NO_ID if there are too many. */
uint32_t ppw_pmc_run_counter(ppw_pmc_run *run, const struct ppw_counter *counter);

/* The heading lasts until the log ends. */
void ppw_pmc_run_begin_log(ppw_pmc_run *run, const ppw_pmc_heading *heading);
void ppw_pmc_run_begin_table(ppw_pmc_run *run, bool per_cpu);
/* False if there are too many threads. */
bool ppw_pmc_run_add(ppw_pmc_run *run, const struct ppw_pmc_row *row);
void ppw_pmc_run_end_log(ppw_pmc_run *run);
void ppw_pmc_run_finish(ppw_pmc_run *run);
