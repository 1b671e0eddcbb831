/* Runs a program unseen. A child that calls exec always ends with SIGCHLD, so a first child, which
 * ends with no signal, starts it and waits. */
#include "record/perfsuite/setup.h"
#include "record/runtime/system.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_BYTES (64 << 10)

struct errand {
    char stacks[2][STACK_BYTES];
    const char *const *command;
    int output, status;
    char *environment[];
};

static int become_helper(void *data)
{
    const struct errand *errand = data;

    PPW_SYSCALL(SYS_dup3, errand->output, STDOUT_FILENO, 0);
    PPW_SYSCALL(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0);
    PPW_SYSCALL(SYS_execve, *errand->command, errand->command, errand->environment);
    return 1;
}

static int go_between(void *data)
{
    const uint64_t default_action[4] = { 0 };
    struct errand *errand = data;

    PPW_SYSCALL(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof(uint64_t));

    int child = clone(become_helper, errand->stacks[1] + STACK_BYTES,
                      CLONE_VM | CLONE_VFORK | SIGCHLD, errand);

    if (child > 0)
        PPW_SYSCALL(SYS_wait4, child, &errand->status, 0, NULL);
    return 0;
}

bool ppw_ps_run_helper(const char *const *command, int output)
{
    size_t count = 0;

    while (environ && environ[count])
        count++;

    size_t size = sizeof(struct errand) + (count + 1) * sizeof(char *);
    struct errand *errand = ppw_memory_map(size);

    if (!errand)
        return false;
    errand->command = command;
    errand->output = output;
    errand->status = -1;
    for (size_t i = 0, kept = 0; i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            errand->environment[kept++] = environ[i];

    uint64_t mask = ppw_signals_block();
    int child = clone(go_between, errand->stacks[0] + STACK_BYTES, CLONE_VM | CLONE_VFORK, errand);

    if (child > 0)
        PPW_SYSCALL(SYS_wait4, child, NULL, __WALL, NULL);
    ppw_signals_restore(mask);

    bool has_succeeded = errand->status == 0;

    ppw_memory_unmap(errand, size);
    return has_succeeded;
}
