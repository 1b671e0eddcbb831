/* What psrun preloads: measures from before main() until the process ends. */
#include "record/perfsuite/session.h"
#include "record/runtime/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool follows_threads;

static void report_and_die(int number)
{
    ppw_ps_stop_all();
    raise(number);
}

static void watch_signals(const char *list)
{
    struct sigaction action = { .sa_handler = report_and_die, .sa_flags = SA_RESETHAND }, before;

    for (; list && strchr(list, ','); list = strchr(list, ',') + 1) {
        int number = (int)strtol(list, NULL, 10);

        if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(number, &action, NULL);
    }
}

__attribute__((constructor)) static void begin(void)
{
    static char prefix[PATH_MAX];
    const char *folder = ppw_ps_variable(PSRUN_ENV_FOLDER), *name = ppw_ps_prefix(NULL);
    int programs_errno = errno;

    if (!folder || !ppw_ps_is_under_psrun() || ppw_ps_is_off())
        return;
    ppw_ps_speaker = "psrun";
    snprintf(prefix, sizeof prefix, "%s/%s", *name == '/' ? "" : folder, name + (*name == '/'));
    if (ppw_ps_init(
            (struct ppw_ps_habits){ .is_guest = true,
                                    .follows_forks = !strcmp(ppw_ps_variable(PSRUN_ENV_PID), "0"),
                                    .prefix = prefix }) == PS_SUCCESS) {
        follows_threads = ppw_ps_variable(PSRUN_ENV_THREADS);
        watch_signals(ppw_ps_variable(PSRUN_ENV_SIGNALS));
        at_quick_exit(ppw_ps_stop_all);
        ppw_ps_start();
    }
    errno = programs_errno;
}

__attribute__((destructor)) static void end(void)
{
    ppw_ps_stop_all();
}

PPW_EXPORT void _exit(int status)
{
    ppw_ps_stop_all();
    for (;;)
        PPW_SYSCALL(SYS_exit_group, status);
}

PPW_EXPORT void _Exit(int status)
{
    _exit(status);
}

struct task {
    void *(*run)(void *);
    void *argument;
};

static void *run_measured(void *data)
{
    struct task task = *(struct task *)data;

    free(data);
    ppw_ps_start();
    return task.run(task.argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
PPW_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*run)(void *), void *argument)
{
    static __typeof__(pthread_create) *found;
    __typeof__(pthread_create) *create = __atomic_load_n(&found, __ATOMIC_RELAXED);
    struct task *task = follows_threads ? malloc(sizeof *task) : NULL;

    if (!create)
        __atomic_store_n(&found, create = dlsym(RTLD_NEXT, "pthread_create"), __ATOMIC_RELAXED);
    if (!task)
        return create(thread, attributes, run, argument);
    *task = (struct task){ run, argument };

    int error = create(thread, attributes, run_measured, task);

    if (error)
        free(task);
    return error;
}
