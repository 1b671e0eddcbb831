/* The standard metrics' formulas, and the table of events that are one another's equivalents. */
#include "analyzer/views/metrics/standard.h"

#include <math.h>

#define NUMBER PPW_METRIC_NUMBER
#define SHARE PPW_METRIC_SHARE
#define PERCENT PPW_METRIC_PERCENT

const struct ppw_standard_metric ppw_standard_metrics[] = {
    { "ipc", "IPC", "Graduated instructions per cycle", "PAPI_TOT_INS / PAPI_TOT_CYC", NUMBER, 1 },
    { "issued_ipc", "Issued IPC", "Issued instructions per cycle", "PAPI_TOT_IIS / PAPI_TOT_CYC",
      NUMBER, 13 },
    { "fp_per_cycle", "FP per cycle", "Graduated floating point instructions per cycle",
      "PAPI_FP_INS / PAPI_TOT_CYC", NUMBER, 0 },
    { "fp_share", "FP share", "Floating point share of graduated instructions",
      "PAPI_FP_INS / PAPI_TOT_INS", SHARE, 14 },
    { "graduated_share", "Graduated", "Graduated instructions per issued instruction",
      "PAPI_TOT_INS / PAPI_TOT_IIS", SHARE, 0 },
    { "no_issue_share", "No issue", "% cycles with no instruction issue",
      "PAPI_STL_ICY / PAPI_TOT_CYC", PERCENT, 12 },
    { "stalled_share", "Stalled", "% cycles stalled on any resource", "PAPI_RES_STL / PAPI_TOT_CYC",
      PERCENT, 11 },
    { "references_per_instruction", "References per instruction", "Data references per instruction",
      "PAPI_L1_DCA / PAPI_TOT_INS", NUMBER, 0 },
    { "fp_per_l1_access", "FP per L1 access", "Floating point instructions per L1 data access",
      "PAPI_FP_INS / PAPI_L1_DCA", NUMBER, 0 },
    { "fp_per_l2_access", "FP per L2 access", "Floating point instructions per L2 data access",
      "PAPI_FP_INS / PAPI_L2_DCA", NUMBER, 0 },
    { "issued_per_l1i_miss", "Issued per L1I miss", "Issued instructions per L1 instruction miss",
      "PAPI_TOT_IIS / PAPI_L1_ICM", NUMBER, 0 },
    { "instructions_per_l1i_miss", "Instructions per L1I miss",
      "Graduated instructions per L1 instruction miss", "PAPI_TOT_INS / PAPI_L1_ICM", NUMBER, 0 },
    { "l1i_miss_ratio", "L1I misses", "L1 instruction cache miss ratio",
      "PAPI_L2_ICR / PAPI_L1_ICR", SHARE, 15 },
    { "loads_stores_per_cycle", "Loads and stores per cycle", "Graduated loads & stores per cycle",
      "PAPI_LST_INS / PAPI_TOT_CYC", NUMBER, 0 },
    { "loads_stores_per_fp", "Loads and stores per FP",
      "Graduated loads & stores per floating point instruction", "PAPI_LST_INS / PAPI_FP_INS",
      NUMBER, 0 },
    { "l1_line_reuse", "L1 line reuse", "L1 data cache line reuse",
      "(PAPI_LST_INS - PAPI_L1_DCM) / PAPI_L1_DCM", NUMBER, 0 },
    { "l1_hit_rate", "L1 hits", "L1 data cache hit rate", "1 - PAPI_L1_DCM / PAPI_LST_INS", SHARE,
      16 },
    { "l1_miss_ratio", "L1 misses", "L1 data cache miss ratio", "PAPI_L1_DCM / PAPI_L1_DCA", SHARE,
      3 },
    { "l1_load_miss_ratio", "L1 load misses", "L1 data cache load miss ratio",
      "PAPI_L1_LDM / PAPI_L1_DCR", SHARE, 4 },
    { "l2_line_reuse", "L2 line reuse", "L2 data cache line reuse",
      "(PAPI_L1_DCM - PAPI_L2_DCM) / PAPI_L2_DCM", NUMBER, 0 },
    { "l2_hit_rate", "L2 hits", "L2 data cache hit rate", "1 - PAPI_L2_DCM / PAPI_L1_DCM", SHARE,
      17 },
    { "l2_miss_ratio", "L2 misses", "L2 cache miss ratio", "PAPI_L2_TCM / PAPI_L2_TCA", SHARE, 7 },
    { "l3_line_reuse", "L3 line reuse", "L3 data cache line reuse",
      "(PAPI_L2_DCM - PAPI_L3_DCM) / PAPI_L3_DCM", NUMBER, 0 },
    { "l3_hit_rate", "L3 hits", "L3 data cache hit rate", "1 - PAPI_L3_DCM / PAPI_L2_DCM", SHARE,
      18 },
    { "l3_miss_ratio", "L3 misses", "L3 data cache miss ratio", "PAPI_L3_DCM / PAPI_L3_DCA", SHARE,
      8 },
    { "l3_load_miss_ratio", "L3 load misses", "L3 cache load miss ratio",
      "PAPI_L3_LDM / PAPI_L3_DCR", SHARE, 9 },
    { "cache_miss_ratio", "Cache misses", "Cache miss ratio", "cache-misses / cache-references",
      SHARE, 5 },
    { "l1_bandwidth", "L1 MB/s", "Bandwidth used to level 1 cache (MB/s)",
      "PAPI_L1_TCM * L1CACHELINE / CPUSECS / 1e6", NUMBER, 0 },
    { "l2_bandwidth", "L2 MB/s", "Bandwidth used to level 2 cache (MB/s)",
      "PAPI_L2_TCM * L2CACHELINE / CPUSECS / 1e6", NUMBER, 0 },
    { "l3_bandwidth", "L3 MB/s", "Bandwidth used to level 3 cache (MB/s)",
      "PAPI_L3_TCM * L3CACHELINE / CPUSECS / 1e6", NUMBER, 0 },
    { "branch_miss_ratio", "Branch misses", "Branch misprediction ratio",
      "PAPI_BR_MSP / PAPI_BR_INS", SHARE, 6 },
    { "mispredicted_per_predicted", "Mispredicted per predicted",
      "Mispredicted branches per correctly predicted branch", "PAPI_BR_MSP / PAPI_BR_PRC", NUMBER,
      10 },
    { "cpu_mflops", "MFLOPS (CPU)", "MFLOPS (cycles)", "FLOP / CPUSECS / 1e6", NUMBER, 0 },
    { "mflops", "MFLOPS", "MFLOPS (wall clock)", "FLOP / WALLSECS / 1e6", NUMBER, 2 },
    { "cpu_mips", "MIPS (CPU)", "MIPS (cycles)", "PAPI_TOT_INS / CPUSECS / 1e6", NUMBER, 0 },
    { "mips", "MIPS", "MIPS (wall clock)", "PAPI_TOT_INS / WALLSECS / 1e6", NUMBER, 0 },
    { "cpu_use", "CPU use", "% CPU utilization", "CPUSECS / WALLSECS", PERCENT, 0 },
};
const uint32_t ppw_standard_metric_count = G_N_ELEMENTS(ppw_standard_metrics);

/* Only events that count the same thing. Those that stand alone are here for their hyphens. */
static const char *const equivalents[][5] = {
    { "PAPI_TOT_CYC", "cycles", "cpu-cycles" },
    { "PAPI_REF_CYC", "ref-cycles" },
    { "PAPI_TOT_INS", "instructions", "instr" },
    { "PAPI_BR_INS", "branches", "branch-instructions", "branch_instr_retired" },
    { "PAPI_BR_MSP", "branch-misses", "branch_mispred_retired" },
    { "PAPI_RES_STL", "stalled-cycles-backend", "idle-cycles-backend" },
    { "PAPI_STL_ICY", "stalled-cycles-frontend", "idle-cycles-frontend" },
    { "PAPI_L1_DCR", "L1-dcache-loads" },
    { "PAPI_L1_DCW", "L1-dcache-stores" },
    { "PAPI_L1_LDM", "L1-dcache-load-misses" },
    { "PAPI_L1_STM", "L1-dcache-store-misses" },
    { "PAPI_L1_ICR", "L1-icache-loads" },
    { "PAPI_L1_ICM", "L1-icache-load-misses" },
    { "PAPI_L3_DCR", "LLC-loads" },
    { "PAPI_L3_LDM", "LLC-load-misses" },
    { "PAPI_TLB_IM", "iTLB-load-misses" },
    { "cache-misses", "llc_misses" },
    { "cache-references", "llc_references" },
    { "bus-cycles" },
    { "page-faults" },
    { "minor-faults" },
    { "major-faults" },
    { "context-switches" },
    { "cpu-migrations" },
    { "task-clock" },
    { "cpu-clock" },
    { "virtual-memory" },
};

const char *const *ppw_event_equivalents(const char *name)
{
    /* Instructions stand in for operations only where a formula asks for this. */
    static const char *const flop[] = { "FLOP", "PAPI_FP_OPS", "PAPI_FP_INS", NULL };

    for (size_t i = 0; i < G_N_ELEMENTS(equivalents); i++)
        if (g_strv_contains(equivalents[i], name))
            return equivalents[i];
    return g_str_equal(name, *flop) ? flop : NULL;
}

struct source {
    ppw_value_lookup *lookup;
    void *data;
};

static double look_up_event(const struct source *source, const char *name)
{
    const char *const *others = ppw_event_equivalents(name);
    double value = source->lookup(source->data, name);

    for (; isnan(value) && others && *others; others++)
        value = source->lookup(source->data, *others);
    return value;
}

static double look_up(void *source, const char *name)
{
    double value = look_up_event(source, name);

    if (isnan(value) && g_str_equal(name, "CPUSECS"))
        return look_up_event(source, "PAPI_TOT_CYC") / look_up_event(source, "MHZ") / 1e6;
    return value;
}

double ppw_standard_metric_value(const struct ppw_standard_metric *metric, ppw_value_lookup *lookup,
                                 void *data)
{
    return ppw_formula_evaluate(metric->formula, look_up, &(struct source){ lookup, data }, NULL);
}
