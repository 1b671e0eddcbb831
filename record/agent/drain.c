/* Discards what a program prints after the server has let go of it. */
#include "record/agent/drain.h"

#include "record/agent/system.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static G_GNUC_NORETURN void drain(const int outputs[2], int lifeline)
{
    struct pollfd pipes[] = { { outputs[0], POLLIN, 0 }, { outputs[1], POLLIN, 0 } };
    char bytes[16 << 10];

    /* Copies of the server's lock, sockets and holds on paused programs would outlast it. */
    ppw_close_all_but(outputs[0], outputs[1], lifeline);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
    prctl(PR_SET_NAME, "ppw-drain");
    if (chdir("/") != 0 || read(lifeline, bytes, 1) != 0)
        _exit(1);
    while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && poll(pipes, G_N_ELEMENTS(pipes), -1) > 0)
        for (size_t i = 0; i < G_N_ELEMENTS(pipes); i++)
            if (pipes[i].revents && read(pipes[i].fd, bytes, sizeof bytes) == 0)
                pipes[i].fd = -1;
    _exit(0);
}

static gboolean on_ended(int descriptor, G_GNUC_UNUSED GIOCondition condition, void *pid)
{
    waitpid(GPOINTER_TO_INT(pid), NULL, 0);
    close(descriptor);
    return G_SOURCE_REMOVE;
}

int ppw_drain_start(const int outputs[2])
{
    int lifeline[2] = { -1, -1 };
    int pid = pipe2(lifeline, O_CLOEXEC) == 0 ? fork() : -1;

    if (pid == 0)
        drain(outputs, lifeline[0]);

    int ended = pid > 0 ? ppw_process_descriptor(pid) : -1, cause = errno;

    ppw_close(&lifeline[0]);
    if (ended >= 0) {
        g_unix_fd_add(ended, G_IO_IN, on_ended, GINT_TO_POINTER(pid));
        return lifeline[1];
    }
    if (pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    ppw_close(&lifeline[1]);
    errno = cause;
    return -1;
}
