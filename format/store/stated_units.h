/* Units of work and their edges that a runtime stated itself, so that no analysis has to find them.
 * They are marks with further arguments, in a run with the fact below. Each location is a core. */
#pragma once

#include <stdint.h>

/* In nanoseconds. The second is missing if it was not measured. */
#define PPW_FACT_EXPECTED_TIME "expected_ns"
#define PPW_FACT_ACTUAL_TIME "actual_ns"

enum ppw_stated_edge {
    PPW_STATED_CONTROL,
    PPW_STATED_COMMUNICATION,
    PPW_STATED_DYNAMIC,
    PPW_STATED_HARDWARE,
    PPW_STATED_DATA,
    PPW_STATED_SINGLETON,
    PPW_STATED_WRITE_AFTER_READ,
    PPW_STATED_EDGES,
    PPW_STATED_UNIT = 100,
};

/* As VMS spells them. */
static inline const char *ppw_stated_edge_name(enum ppw_stated_edge kind)
{
    static const char *const names[PPW_STATED_EDGES] = { "ctlDep",  "commDep", "dynDep", "hwDep",
                                                         "dataDep", "singDep", "warDep" };

    return names[kind];
}

/* A unit's mark comes as it ends, and those of the edges that lead to it come before. */
enum ppw_stated_arg {
    PPW_STATED_ARG_SITE,
    PPW_STATED_ARG_KIND, /* enum ppw_stated_edge */
    /* Of the unit, or of the one that the edge comes from: its virtual processor, and the how
     * manyth time that ran. Each is an int32_t taken as a uint32_t. */
    PPW_STATED_ARG_OWNER,
    PPW_STATED_ARG_NUMBER,

    PPW_STATED_ARG_CORE = 4, /* of an edge: 1 more than its location's thread, or 0 for none */
    PPW_STATED_ARG_SLACK_NS, /* how long before the mark that one ended */
    PPW_STATED_ARG_AWAITED,

    PPW_STATED_ARG_WAIT_NS = 4, /* of a unit */
    PPW_STATED_ARG_OVERHEAD_NS,
    PPW_STATED_ARG_WORK_NS,
    PPW_STATED_ARG_SERIAL,    /* higher than that of any unit which it depends on */
    PPW_STATED_ARG_FROM_SITE, /* these two are 1 more than the site, or 0 for none */
    PPW_STATED_ARG_TO_SITE,
};
