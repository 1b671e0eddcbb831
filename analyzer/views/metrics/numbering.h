/* What a monitor's user calls its counters. That goes by the experiments as they were typed and not
 * by the agent's sets, since what several experiments share is counted all the time. */
#pragma once

#include "format/store/reader.h"

struct ppw_numbered {
    const char *name; /* borrowed */
    bool is_virtual;
    unsigned number;
    uint32_t set; /* a lone experiment has no other to take turns with, so it is 0 */
};

/* As the fact PPW_FACT_COUNTER_NUMBER has it: "set1.pmc0=cycles" or "virt0=energy". */
char *ppw_numbered_text(const struct ppw_numbered *numbered);
/* Reads such a text, which it borrows, into an array of those. Any other is passed over. */
void ppw_numbering_add(GArray *numbering, const char *text);
/* A new array of those that a run keeps, which is empty unless a monitor named counters. */
GArray *ppw_numbering_of_run(const ppw_reader *reader);
/* A new table of each counter's name, by what a formula of that set calls it. NULL if there are
 * none, which leaves the order to the run. */
GHashTable *ppw_numbering_names(const GArray *numbering, uint32_t set);
