/* The circumstances of the process that connected. One server serves many logins, and a program
 * must start as if the one that asked for it had started it. */
#pragma once

#include "record/agent/system.h"

#include <sched.h>
#include <sys/resource.h>

#define PPW_MAX_CPUS 8192

struct ppw_cpus {
    cpu_set_t sets[PPW_MAX_CPUS / CPU_SETSIZE];
};

struct ppw_origin {
    char **environment;
    int folder;
    mode_t umask;
    int niceness;
    struct ppw_cpus cpus;
    struct rlimit limits[RLIM_NLIMITS];
};

struct ppw_origin *ppw_origin_of(int pid, GError **error);
void ppw_origin_free(struct ppw_origin *origin);

/* The server has that environment and working folder from here until it leaves them, so that probes
 * and helpers find what the client would. */
void ppw_origin_enter(const struct ppw_origin *origin);
void ppw_origin_leave(void);

/* In a child, for good: the rest, as far as it is allowed, and default handling of all signals. */
void ppw_origin_adopt(const struct ppw_origin *origin);
