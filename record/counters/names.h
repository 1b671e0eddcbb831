/* Turns counters' names into a plan, and lists what this machine can count.
 *
 * This half of the engine uses the C library freely, and libpfm4 and PAPI where they were found at
 * build time. One thread at a time may call it. To keep those libraries out of a process, run
 * PPW_COUNTERS_HELPER instead. */
#pragma once

#include "record/counters/plan.h"

#include <string.h>

/* `count-names plan FILE DOMAIN LIST [SET...]` writes a struct ppw_counter_plan to the file, which
 * may be - for the standard output. `count-names list DOMAIN [WORD]` prints a table, and
 * `count-names json DOMAIN` an array of {name, description, backend, problem}.
 * `count-names fields DOMAIN` prints those four and "virtual" or "", each ended by a NUL. */
#define PPW_COUNTERS_HELPER PPW_PKGLIBDIR "/count-names"

/* A folder that stands in for /sys. */
#define PPW_ENV_SYSFS "PPW_SYSFS"

const char *ppw_sysfs(void);

/* Where tracepoints are described, below /sys. */
#define PPW_TRACEFS_EVENTS "kernel/tracing/events"
#define PPW_TRACEFS_REMEDY \
    "tracefs must be mounted and readable: as root, mount -t tracefs nodev /sys/kernel/tracing"

bool ppw_tracefs_is_readable(void);
/* A seccomp filter may answer perf_event_open by killing the process. */
bool ppw_perf_is_fatal(void);

/* "user", "kernel" or "all", in any case; 0 for other text. */
enum ppw_counter_domain ppw_domain_parse(const char *text);

/* Resolves a name and tries the counter out. One that fails has PPW_SOURCE_NONE and a problem. */
void ppw_counter_resolve(struct ppw_counter_spec *spec, const char *name,
                         enum ppw_counter_domain domain);

/* The next name of a list, without the blanks around it, or NULL. The commas between the slashes of
 * PMU/TERMS/ belong to the name. */
static inline const char *ppw_list_next(const char **list, size_t *length)
{
    const char *name = *list + strspn(*list, ", \t\r\n"), *end = name;

    for (bool is_inside = false; *end && (is_inside || *end != ','); end++)
        is_inside ^= *end == '/';
    for (*list = end; end > name && strchr(" \t\r\n", end[-1]);)
        end--;
    *length = (size_t)(end - name);
    return *name ? name : NULL;
}

/* Adds a list of names, separated by commas, to a plan that starts zeroed. A name that it has
 * already is passed over. Returns NULL, or why the list is refused. */
const char *ppw_plan_add(struct ppw_counter_plan *plan, const char *list,
                         enum ppw_counter_domain domain, uint32_t set);

typedef void ppw_counter_visitor(const char *name, const char *description, void *data);

/* Every name that this machine knows of. Resolving it tells whether it can be counted. */
void ppw_counters_each(ppw_counter_visitor *visit, void *data);
