#include "record/runtime/named_lines.h"

#include "record/runtime/map.h"

#include <stddef.h>

#define FILES 8192
#define MAX_PROBES 256
#define IS_NAMED (UINT64_C(1) << 63) /* no address has the top bit */

static const char *files[FILES];

uintptr_t ppw_named_line(const char *file, uint32_t line)
{
    for (uint32_t probe = 0; file && probe < MAX_PROBES; probe++) {
        uint64_t at = (ppw_hash((uintptr_t)file, 0) + probe) % FILES;
        const char *found = __atomic_load_n(&files[at], __ATOMIC_RELAXED);

        if (!found && __atomic_compare_exchange_n(&files[at], &found, file, false, __ATOMIC_RELAXED,
                                                  __ATOMIC_RELAXED))
            found = file;
        if (found == file)
            return (IS_NAMED | at << 32 | line) + 1;
    }
    return 0;
}

const char *ppw_named_line_file(uintptr_t caller, uint32_t *line)
{
    *line = (uint32_t)caller;
    return caller & IS_NAMED ? files[(caller >> 32) % FILES] : NULL;
}
