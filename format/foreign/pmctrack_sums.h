/* Sums up one thread's rows of a PMCTrack log, by the captions of their tables. */
#pragma once

#include "format/foreign/pmctrack_run.h"

#define PPW_PMC_ROOT_PATH 0

/* Where a row lies. */
struct ppw_pmc_span {
    int64_t table;
    uint32_t path;
    unsigned totals_of; /* the number of experiments if the row holds totals, else 0 */
    int64_t step_ns;    /* its weight against other experiments' rows */
    int64_t known_ns;
};

static inline int64_t ppw_pmc_later(int64_t time_ns, int64_t by_ns)
{
    return MIN(time_ns + by_ns, PPW_MAX_TIME_NS / 2);
}

typedef struct ppw_pmc_sums ppw_pmc_sums;

/* `counters` holds struct ppw_counter by id, and may grow. */
ppw_pmc_sums *ppw_pmc_sums_new(const GArray *counters);
void ppw_pmc_sums_free(ppw_pmc_sums *sums);
void ppw_pmc_sums_add(ppw_pmc_sums *sums, const struct ppw_pmc_row *row,
                      const struct ppw_pmc_span *span);
void ppw_pmc_sums_write(ppw_pmc_sums *sums, ppw_writer *writer, uint32_t location);
