/* perf's own names for events that many processors have, and the PAPI presets that they match. */
#include "record/counters/catalogs.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define LENGTH(array) (sizeof(array) / sizeof *(array))

static const struct {
    const char *name, *alias;
    uint32_t type, config;
    const char *description;
} events[] = {
    { "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Processor cycles" },
    { "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed" },
    { "cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Accesses to the last cache" },
    { "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses of the last cache" },
    { "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches completed" },
    { "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches mispredicted" },
    { "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus cycles" },
    { "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
      "Cycles stalled in fetching and decoding" },
    { "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
      "Cycles stalled in executing" },
    { "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at the nominal frequency" },
    { "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time on a processor" },
    { "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "The same, by the processor's own clock" },
    { "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults" },
    { "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory" },
    { "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for a disk" },
    { "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times it left a processor" },
    { "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another processor" },
    { "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that trapped" },
    { "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions emulated" },
};

/* In the order of perf's numbers. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
                                      "iTLB",      "branch",    "node" };
static const char *const accesses[][2] = { { "loads", "load-misses" },
                                           { "stores", "store-misses" },
                                           { "prefetches", "prefetch-misses" } };

/* A second event is added to the first, or taken from it. */
static const struct {
    const char *preset, *first, *second;
    int32_t weight;
} equivalents[] = {
    { "PAPI_TOT_CYC", "cycles", NULL, 0 },
    { "PAPI_REF_CYC", "ref-cycles", NULL, 0 },
    { "PAPI_TOT_INS", "instructions", NULL, 0 },
    { "PAPI_BR_INS", "branches", NULL, 0 },
    { "PAPI_BR_MSP", "branch-misses", NULL, 0 },
    { "PAPI_BR_PRC", "branches", "branch-misses", -1 },
    { "PAPI_RES_STL", "stalled-cycles-backend", NULL, 0 },
    { "PAPI_STL_ICY", "stalled-cycles-frontend", NULL, 0 },
    { "PAPI_LD_INS", "L1-dcache-loads", NULL, 0 },
    { "PAPI_SR_INS", "L1-dcache-stores", NULL, 0 },
    { "PAPI_LST_INS", "L1-dcache-loads", "L1-dcache-stores", 1 },
    { "PAPI_L1_DCA", "L1-dcache-loads", "L1-dcache-stores", 1 },
    { "PAPI_L1_DCR", "L1-dcache-loads", NULL, 0 },
    { "PAPI_L1_DCW", "L1-dcache-stores", NULL, 0 },
    { "PAPI_L1_DCM", "L1-dcache-load-misses", NULL, 0 },
    { "PAPI_L1_LDM", "L1-dcache-load-misses", NULL, 0 },
    { "PAPI_L1_STM", "L1-dcache-store-misses", NULL, 0 },
    { "PAPI_L1_ICA", "L1-icache-loads", NULL, 0 },
    { "PAPI_L1_ICR", "L1-icache-loads", NULL, 0 },
    { "PAPI_L1_ICM", "L1-icache-load-misses", NULL, 0 },
    { "PAPI_L1_TCM", "L1-dcache-load-misses", "L1-icache-load-misses", 1 },
    { "PAPI_L3_TCA", "LLC-loads", "LLC-stores", 1 },
    { "PAPI_L3_TCM", "LLC-load-misses", "LLC-store-misses", 1 },
    { "PAPI_L3_LDM", "LLC-load-misses", NULL, 0 },
    { "PAPI_TLB_DM", "dTLB-load-misses", NULL, 0 },
    { "PAPI_TLB_IM", "iTLB-load-misses", NULL, 0 },
};

static void name_cache_event(char name[32], unsigned config)
{
    snprintf(name, 32, "%s-%s", caches[config & 0xff], accesses[config >> 8 & 0xff][config >> 16]);
}

/* perf's number for the nth combination of cache, access and result. */
static unsigned cache_event(unsigned nth)
{
    return nth / 6 | nth / 2 % 3 << 8 | nth % 2 << 16;
}

static bool add(struct ppw_counter_spec *spec, uint32_t type, uint64_t config)
{
    ppw_spec_add_event(spec, type, (uint64_t[3]){ config });
    if (type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK)
        PPW_SET_TEXT(spec->unit, "ns");
    return true;
}

bool ppw_generic_find(struct ppw_counter_spec *spec, const char *name)
{
    char known[32];

    for (size_t i = 0; i < LENGTH(events); i++)
        if (!strcasecmp(name, events[i].name) ||
            (events[i].alias && !strcasecmp(name, events[i].alias)))
            return add(spec, events[i].type, events[i].config);
    for (unsigned i = 0; i < LENGTH(caches) * 6; i++) {
        name_cache_event(known, cache_event(i));
        if (!strcasecmp(name, known))
            return add(spec, PERF_TYPE_HW_CACHE, cache_event(i));
    }
    return name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")] &&
           add(spec, PERF_TYPE_RAW, strtoull(name + 1, NULL, 16));
}

void ppw_generic_each(ppw_counter_visitor *visit, void *data)
{
    char name[32];

    for (size_t i = 0; i < LENGTH(events); i++)
        visit(events[i].name, events[i].description, data);
    for (unsigned i = 0; i < LENGTH(caches) * 6; i++) {
        name_cache_event(name, cache_event(i));
        visit(name, "A cache event", data);
    }
}

static size_t equivalent_of(const char *preset)
{
    size_t i = 0;

    while (i < LENGTH(equivalents) && strcasecmp(preset, equivalents[i].preset) != 0)
        i++;
    return i;
}

bool ppw_has_equivalent(const char *preset)
{
    return equivalent_of(preset) < LENGTH(equivalents);
}

bool ppw_equivalent_find(struct ppw_counter_spec *spec, const char *name)
{
    size_t i = equivalent_of(name);

    if (i == LENGTH(equivalents))
        return false;
    ppw_generic_find(spec, equivalents[i].first);

    uint32_t second = spec->part_count;

    if (equivalents[i].second)
        spec->is_derived = ppw_generic_find(spec, equivalents[i].second);
    for (; second < spec->part_count; second++) {
        spec->parts[second].term = 1;
        spec->parts[second].weight = equivalents[i].weight;
    }
    PPW_SET_TEXT(spec->backend, "perf_event equivalent");
    return true;
}

void ppw_equivalent_each(ppw_counter_visitor *visit, void *data)
{
    char description[96];

    for (size_t i = 0; i < LENGTH(equivalents); i++) {
        PPW_SET_TEXT(description, "A PAPI preset, like %s%s%s", equivalents[i].first,
                     !equivalents[i].second      ? ""
                     : equivalents[i].weight < 0 ? " - "
                                                 : " + ",
                     equivalents[i].second ? equivalents[i].second : "");
        visit(equivalents[i].preset, description, data);
    }
}
