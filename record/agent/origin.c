/* Copies a client's environment, folder and limits out of /proc. */
#include "record/agent/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define UMASK_LABEL "\nUmask:"

static char **own_environment;

static bool read_umask(int pid, mode_t *mask)
{
    g_auto(GStrv) status = ppw_process_texts(pid, "status");
    const char *line = status && *status ? strstr(*status, UMASK_LABEL) : NULL;

    if (line)
        *mask = strtoul(line + strlen(UMASK_LABEL), NULL, 8);
    return line;
}

static bool read_origin(struct ppw_origin *origin, int pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/cwd", pid);

    origin->folder = open(folder, O_PATH | O_CLOEXEC);
    origin->environment = ppw_process_texts(pid, "environ");
    origin->niceness = getpriority(PRIO_PROCESS, pid);
    for (int limit = 0; limit < RLIM_NLIMITS; limit++)
        if (prlimit(pid, limit, NULL, &origin->limits[limit]) != 0)
            return false;
    return origin->folder >= 0 && origin->environment && read_umask(pid, &origin->umask) &&
           sched_getaffinity(pid, sizeof origin->cpus, origin->cpus.sets) == 0;
}

struct ppw_origin *ppw_origin_of(int pid, GError **error)
{
    struct ppw_origin *origin = g_new0(struct ppw_origin, 1);

    if (read_origin(origin, pid))
        return origin;
    ppw_agent_fail(error, errno, "the agent's server cannot look at its client, process %d", pid);
    ppw_origin_free(origin);
    return NULL;
}

void ppw_origin_free(struct ppw_origin *origin)
{
    if (!origin)
        return;
    ppw_close(&origin->folder);
    g_strfreev(origin->environment);
    g_free(origin);
}

/* A folder that cannot be entered is reported by the program that needs it. */
void ppw_origin_enter(const struct ppw_origin *origin)
{
    own_environment = environ;
    environ = origin->environment;
    if (fchdir(origin->folder) != 0)
        return;
}

void ppw_origin_leave(void)
{
    environ = own_environment;
    if (chdir("/") != 0)
        return;
}

void ppw_origin_adopt(const struct ppw_origin *origin)
{
    sigset_t none;

    umask(origin->umask);
    sched_setaffinity(0, sizeof origin->cpus, origin->cpus.sets);
    for (int limit = 0; limit < RLIM_NLIMITS; limit++) {
        struct rlimit wanted = origin->limits[limit], ours;

        getrlimit(limit, &ours);
        if (setrlimit(limit, &wanted) != 0)
            setrlimit(limit,
                      &(struct rlimit){ MIN(wanted.rlim_cur, ours.rlim_max), ours.rlim_max });
    }
    setpriority(PRIO_PROCESS, 0, origin->niceness);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
