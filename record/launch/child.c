/* Starts the program, relays signals and job control to it, and imitates its end. */
#include "record/launch/child.h"

#include "record/launch/report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WITNESS PPW_PKGLIBDIR "/signal-witness"
#define WITNESS_PATIENCE_MS 2000

void ppw_child_prepare(struct ppw_child *child)
{
    sigset_t all;

    *child = (struct ppw_child){ .witness_socket = -1 };
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &child->mask);
    child->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;

    /* A closed standard stream must not become one of our files, and is closed again by exec. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

/* All of our own descriptors are close-on-exec, and no inherited one can be. */
void ppw_release_inherited_descriptors(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        int descriptor = (int)g_ascii_strtoll(name, NULL, 10);

        if (descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
            close(descriptor);
    }
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

static void start_witness(struct ppw_child *child)
{
    char *const arguments[] = { "signal-witness", NULL }, *const no_variables[] = { NULL };
    posix_spawn_file_actions_t actions;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
    if (posix_spawn(&child->witness, WITNESS, &actions, NULL, arguments, no_variables) == 0)
        child->witness_socket = ends[0];
    else
        close(ends[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
}

static void dismiss_witness(struct ppw_child *child)
{
    if (child->witness_socket < 0)
        return;
    close(child->witness_socket);
    child->witness_socket = -1;
    kill(child->witness, SIGKILL);
    waitpid(child->witness, NULL, 0);
}

/* A signal does not say whether it went to us or to our whole process group, as Ctrl-C does. The
 * witness is in the group, and has it pending only in the second case. */
static bool went_to_group(struct ppw_child *child, int number)
{
    struct pollfd answer = { .fd = child->witness_socket, .events = POLLIN };
    unsigned char byte = number;

    if (send(answer.fd, &byte, 1, MSG_NOSIGNAL) == 1 &&
        poll(&answer, 1, WITNESS_PATIENCE_MS) == 1 && read(answer.fd, &byte, 1) == 1)
        return byte;
    dismiss_witness(child);
    return false;
}

static G_GNUC_NORETURN void become_program(const struct ppw_child *child, pid_t parent,
                                           const char *program, char **arguments,
                                           char **environment, int channel)
{
    char go;

    /* SIGKILL is the one signal that we cannot pass on ourselves. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(channel, &go, 1) != 1 || getppid() != parent)
        _exit(PPW_EXIT_FAILED);
    if (child->ignores_children)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &child->mask, NULL);
    execvpe(program, arguments, environment);

    int cause = errno;
    _exit(write(channel, &cause, sizeof cause) > 0 ? PPW_EXIT_CANNOT_RUN : PPW_EXIT_FAILED);
}

int ppw_child_start(struct ppw_child *child, const char *program, char **arguments,
                    char **environment)
{
    pid_t parent = getpid();
    int channel[2], cause = 0;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return errno;
    child->pid = fork();
    if (child->pid == 0) {
        close(channel[0]);
        become_program(child, parent, program, arguments, environment, channel[1]);
    }
    if (child->pid < 0)
        cause = errno;
    close(channel[1]);
    ppw_release_inherited_descriptors();
    /* After the fork, or a signal that only the witness got would be lost; before the program
     * starts, or one that only the program got would come twice. */
    start_witness(child);
    send(channel[0], "", 1, MSG_NOSIGNAL);
    if (read(channel[0], &cause, sizeof cause) > 0)
        waitpid(child->pid, NULL, 0);
    close(channel[0]);
    if (cause)
        dismiss_witness(child);
    return cause;
}

static void relay(struct ppw_child *child, const siginfo_t *signal)
{
    int number = signal->si_signo;
    bool to_group = went_to_group(child, number);
    bool by_program = signal->si_code <= 0 && signal->si_pid == child->pid;

    child->asked_to_stop |= number == SIGTSTP;
    child->asked_to_end |= number == SIGTERM || number == SIGINT || number == SIGHUP;
    if (to_group && getpgid(child->pid) == getpgrp())
        return;

    /* What the program sends to its parent is meant for ours. */
    pid_t target = by_program && !to_group ? getppid() : child->pid;
    if (target <= 0)
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(target, number, signal->si_value);
    else
        kill(target, number);
}

static void suffer(int number)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* The shell must see its job stop. But whoever aims SIGSTOP at the program alone will also
 * continue the program alone. */
static void follow_stop(struct ppw_child *child, int number)
{
    if (number != SIGSTOP || child->asked_to_stop)
        suffer(number);
    child->asked_to_stop = false;
}

bool ppw_child_wait(struct ppw_child *child, int timeout_ms, int *status)
{
    const struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000000L };
    siginfo_t signal;
    sigset_t all;

    sigfillset(&all);
    if (sigtimedwait(&all, &signal, &timeout) > 0 && signal.si_signo != SIGCHLD)
        relay(child, &signal);
    if (waitpid(child->pid, status, WNOHANG | WUNTRACED) != child->pid)
        return false;
    if (WIFSTOPPED(*status)) {
        follow_stop(child, WSTOPSIG(*status));
        return false;
    }
    dismiss_witness(child);
    return true;
}

void ppw_exit_like(int status)
{
    if (!WIFSIGNALED(status))
        exit(WEXITSTATUS(status));

    /* Our core would replace the program's. A handler of cores behind a pipe ignores the limit. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    prctl(PR_SET_DUMPABLE, 0);
    suffer(WTERMSIG(status));
    exit(128 + WTERMSIG(status)); /* a container's first process cannot kill itself */
}
