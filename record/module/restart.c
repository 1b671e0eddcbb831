/* With PPW_OUTPUT set, an executable starts again under ppwrun before any of its code has run. */
#include "format/wire/settings.h"
#include "record/module/environment.h"

#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak syscall

static void restart(int argc, char **argv, char **environment)
{
    if (!syscall || argc < 1 || !ppw_environment_value(environment, PPW_ENV_OUTPUT) ||
        ppw_environment_value(environment, PPW_ENV_SPOOL))
        return;

    char program[PATH_MAX];
    char *command[argc + 5];
    long length = syscall(SYS_readlinkat, 0, "/proc/self/exe", program, sizeof program - 1);

    /* A program with raised privileges must not be steered by its caller's environment. */
    if (length <= 0 || syscall(SYS_getuid) != syscall(SYS_geteuid) ||
        syscall(SYS_getgid) != syscall(SYS_getegid))
        return;
    program[length] = '\0';
    command[0] = PPW_BINDIR "/ppwrun";
    command[1] = "--argv0";
    command[2] = argv[0];
    command[3] = "--";
    command[4] = program;
    for (int i = 1; i <= argc; i++)
        command[4 + i] = argv[i];
    syscall(SYS_execve, command[0], command, environment);
}

__attribute__((visibility("hidden"),
               section(".preinit_array"))) void (*ppw_module_restart)(int, char **,
                                                                      char **) = restart;
