/* Finds out, in a child, whether perf_event_open may be called at all. */
#include "record/counters/names.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool ppw_perf_is_fatal(void)
{
    static int status = -1;

    if (status == -1 && prctl(PR_GET_SECCOMP) > 0) {
        pid_t child = fork();

        if (!child) {
            prctl(PR_SET_DUMPABLE, 0);
            syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
            _exit(0);
        }
        if (child < 0 || waitpid(child, &status, 0) != child)
            status = 1;
    }
    return status > 0;
}
