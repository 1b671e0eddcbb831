/* The executable and libraries that this process has mapped, found without the loader's help.
 * Needs the process's lock. */
#pragma once

#include "format/wire/spool.h"

#include <stdbool.h>

struct ppw_module {
    struct ppw_module *next;
    uintptr_t begin, end; /* of all its segments */
    uintptr_t bias;       /* run-time less own addresses */
    uint32_t id;          /* in the spool; PPW_SPOOL_NONE for code that is no ELF file's */
    const char *path;
    const uint8_t *frame_index; /* its .eh_frame_hdr, or NULL */
    /* A word of its build id, by which to notice that something else now lies here. */
    const uint64_t *witness;
    uint64_t witnessed;
};

/* The module that holds `address`, or NULL. Records are never freed. */
const struct ppw_module *ppw_module_at(uintptr_t address);
struct ppw_spool_address ppw_module_address(uintptr_t address);

/* Notices modules that have been unloaded, and has every thread forget their addresses. */
void ppw_modules_check(void);
/* Those modules, newest first. Needs no lock. */
const struct ppw_module *ppw_modules_unloaded(void);

/* After fork: the new spool knows no module yet. */
void ppw_modules_reset(void);
