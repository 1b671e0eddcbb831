/* What the text around the tables of one PMCTrack log says. */
#pragma once

#include "format/foreign/pmclog.h"

#define PPW_PMC_MAX_COLUMNS 256
#define PPW_PMC_MAX_EXPERIMENTS 64
#define PPW_PMC_MAX_THREADS 100000

enum ppw_pmc_section {
    PPW_PMC_IN_TEXT,
    PPW_PMC_IN_MAPPINGS,
    PPW_PMC_IN_TIMES,
    PPW_PMC_IN_OWN,
    PPW_PMC_AT_COMMAND,
};

typedef struct ppw_pmc_heading {
    enum ppw_pmc_section section;
    GHashTable *mappings,
        *units;          /* the text after "pmc3=", by "pmc3"; or by "pmc3(1)" for one experiment */
    GArray *metrics;     /* struct ppw_pmclog_metric, defined since the last table */
    GHashTable *threads; /* struct ppw_pmclog_thread, by `who` */
    GArray *thread_order;                 /* those keys as int64_t, in the order given */
    const char *date, *machine, *command; /* or NULL */
    char *caption;                        /* of the next table, or NULL */
    int64_t period_ns;                    /* or 0 */
    bool is_own, is_period_exact, are_times_estimated;
    int64_t real_ns, user_ns, system_ns; /* or PPW_UNKNOWN */
    int64_t other_lines;
    GStringChunk *strings;
} ppw_pmc_heading;

ppw_pmc_heading ppw_pmc_heading_new(void);
void ppw_pmc_heading_clear(ppw_pmc_heading *heading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_pmc_heading, ppw_pmc_heading_clear)

/* Takes any line that is no table's header or row, without its outer spaces, and may change it. */
void ppw_pmc_heading_take(ppw_pmc_heading *heading, char *line);
/* What a column counts in an experiment, for g_free(); or NULL. `is_constant` says that it counts
 * the same in every experiment. */
char *ppw_pmc_heading_event(const ppw_pmc_heading *heading, const char *column, unsigned experiment,
                            bool *is_constant);
