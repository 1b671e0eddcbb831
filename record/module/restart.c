/* Restarts a process under ppwrun before any of its code has run: an executable that was started
 * with PPW_OUTPUT set, or a rank that a recorded mpirun has started on another host.
 *
 * It is linked into executables, and is also a library that is preloaded for the second case. */
#include "format/wire/hosts.h"
#include "format/wire/settings.h"
#include "record/module/environment.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#pragma weak syscall

static bool starts_with(const char *text, const char *word, char end)
{
    for (; *word && *word == *text; word++)
        text++;
    return !*word && *text == end;
}

/* These look like the tasks of a step when an mpirun starts them through srun. */
static bool is_mpi_daemon(const char *path)
{
    const char *name = path;

    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return starts_with(name, "orted", 0) || starts_with(name, "prted", 0) ||
           starts_with(name, "hydra_pmi_proxy", 0) || starts_with(name, "hydra_bstrap_proxy", 0);
}

static bool is_remote_rank(const char *name, char **environment)
{
    const char *run = ppw_environment_value(environment, PPW_ENV_RUN);
    struct utsname system;

    return run && *run != ',' && ppw_environment_starter(environment) && !is_mpi_daemon(name) &&
           syscall(SYS_uname, &system) == 0 && !starts_with(run, system.nodename, ',');
}

static bool wants_output(char **environment)
{
#ifdef PPW_PRELOADED
    (void)environment;
    return false;
#else
    return ppw_environment_value(environment, PPW_ENV_OUTPUT) &&
           !ppw_environment_value(environment, PPW_ENV_SPOOL);
#endif
}

/* A remote rank's ppwrun gets the run as an option, so that it does not restart in turn. */
static void become_ppwrun(char **command, char **environment)
{
    size_t count = 0;

    while (environment[count])
        count++;

    char *kept[count + 1], **end = kept;

    for (size_t i = 0; i < count; i++)
        if (!starts_with(environment[i], PPW_ENV_RUN, '=') &&
            !starts_with(environment[i], PPW_ENV_SPOOL, '='))
            *end++ = environment[i];
    *end = NULL;
    syscall(SYS_execve, command[0], command, kept);
}

static void restart(int argc, char **argv, char **environment)
{
    if (!syscall || argc < 1)
        return;

    bool is_remote = is_remote_rank(argv[0], environment);

    if (!is_remote && !wants_output(environment))
        return;

    char program[PATH_MAX];
    char *command[argc + 7], **word = command;
    char *run = (char *)ppw_environment_value(environment, PPW_ENV_RUN);
    long length = syscall(SYS_readlinkat, 0, "/proc/self/exe", program, sizeof program - 1);

    /* A program with raised privileges must not be steered by its caller's environment. */
    if (length <= 0 || syscall(SYS_getuid) != syscall(SYS_geteuid) ||
        syscall(SYS_getgid) != syscall(SYS_getegid))
        return;
    program[length] = '\0';
    *word++ = PPW_BINDIR "/ppwrun";
    if (run) {
        *word++ = "--" PPW_REMOTE_OPTION;
        *word++ = run;
    }
    *word++ = "--argv0";
    *word++ = argv[0];
    *word++ = "--";
    *word++ = program;
    for (int i = 1; i <= argc; i++)
        *word++ = argv[i];
    become_ppwrun(command, environment);
}

#ifdef PPW_PRELOADED
#define FIRST_TO_RUN ".init_array" /* with -z initfirst */
#else
#define FIRST_TO_RUN ".preinit_array"
#endif

__attribute__((visibility("hidden"), used,
               section(FIRST_TO_RUN))) void (*ppw_module_restart)(int, char **, char **) = restart;
