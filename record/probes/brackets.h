/* Regions whose start and end are announced by two separate calls, as a phase's are. They outlive
 * the function that began them, and need not end in the order in which they began. */
#pragma once

#include "record/probes/probe.h"

#define PPW_CALLER_OF_PROBE UINTPTR_MAX

struct ppw_bracket {
    struct ppw_label label;
    uintptr_t key;
    uintptr_t caller; /* PPW_CALLER_OF_PROBE, or from ppw_named_line() */
    const uintptr_t *slot;
};

/* One that the program names. The name is copied when it is first used. */
struct ppw_bracket ppw_bracket_named(const char *name, size_t length, enum ppw_region_kind kind,
                                     const uintptr_t *slot);

void ppw_bracket_open(const struct ppw_bracket *bracket);
/* Describes the innermost open one for the functions of probe.h that add to an operation, with its
 * start as the latest reading of the clock. False if none is open. */
bool ppw_bracket_find(const struct ppw_bracket *bracket, struct ppw_operation *operation);
/* False if none was open, and no pause explains that. */
bool ppw_bracket_close(const struct ppw_bracket *bracket, uint64_t now);
/* An instant. `text` may be NULL. */
void ppw_bracket_mark(const struct ppw_bracket *bracket, const char *text);
