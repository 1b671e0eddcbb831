/* Searches /proc/self/maps. Needs the process's lock. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct ppw_mapped {
    uintptr_t begin, end;
    bool is_executable;
    uintptr_t image; /* where the same file's first byte is mapped, or 0 */
    char path[PATH_MAX];
};

bool ppw_mappings_find(uintptr_t address, struct ppw_mapped *found);
