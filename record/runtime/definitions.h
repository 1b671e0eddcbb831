/* The regions and sites that this process's events refer to. Needs the process's lock. */
#pragma once

#include "format/wire/spool.h"
#include "record/runtime/label.h"

/* What the process knows of one region. Records are never freed or moved. */
struct ppw_callee {
    uintptr_t identity;     /* a function's first byte or a label's key; 0 once unloaded */
    struct ppw_label label; /* no name for a function */
    uint32_t region;
    bool is_plumbing; /* a function of ours or of OpenMP's runtime: meeting it again is no recursion
                       */

    uint16_t triggers; /* a bit for each that names it */

    bool is_exempt;                      /* from throttling */
    uint64_t window_calls, window_ticks; /* that threads reported since the last review */
    uint64_t throttled_ticks;            /* 0 while it is timed; may be read without the lock */
    struct ppw_callee *next_throttled;
};

/* These return PPW_SPOOL_NONE or NULL when the spool is full. */
uint32_t ppw_define(enum ppw_spool_table table, const void *record);
uint32_t ppw_define_string(const char *text, size_t length);
struct ppw_callee *ppw_define_callee(uintptr_t identity, const struct ppw_label *label);
/* `caller` is an address inside the calling instruction, or 0. */
uint32_t ppw_define_site(const struct ppw_callee *callee, uintptr_t caller);

/* A record in the spool, until the next definition. */
void *ppw_definition(enum ppw_spool_table table, uint32_t id);
struct ppw_callee *ppw_callee_find(uintptr_t identity);

/* The code in this range has gone; other code may take its addresses. */
void ppw_definitions_forget(uintptr_t begin, uintptr_t end);
/* After fork: the new spool starts empty. */
void ppw_definitions_reset(void);
