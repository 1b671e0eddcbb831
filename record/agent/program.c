/* Starts, attaches to, pauses and ends the monitored program. */
#include "record/agent/program.h"

#include "record/agent/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_RUN 127

/* What a child that could not run its program says. */
struct excuse {
    bool is_about_folder;
    int cause;
};

/* A pipe whose ends each have the kernel send SIGCONT to their owner when the other closes. So
 * closing it resumes the owner, however the agent ends, and never a later process of the same
 * number. */
struct hold {
    int ends[2];
};

static void release_hold(void *hold)
{
    ppw_close(&((struct hold *)hold)->ends[0]);
    ppw_close(&((struct hold *)hold)->ends[1]);
}

static struct ppw_program *new_program(void)
{
    struct ppw_program *program = g_new0(struct ppw_program, 1);

    program->ended = program->outputs[0] = program->outputs[1] = program->gate = -1;
    program->drain = -1;
    program->holds = g_array_new(FALSE, FALSE, sizeof(struct hold));
    g_array_set_clear_func(program->holds, release_hold);
    return program;
}

static bool has_ended(const struct ppw_program *program)
{
    return poll(&(struct pollfd){ .fd = program->ended, .events = POLLIN }, 1, 0) == 1;
}

static struct ppw_program *give_up(struct ppw_program *program)
{
    ppw_program_close(program, NULL);
    return NULL;
}

/* Its first byte says that it has its session and circumstances, which a binding then overrides. */
static G_GNUC_NORETURN void become_program(const struct ppw_agent_plan *plan, char **environment,
                                           const struct ppw_origin *origin, const int *outputs,
                                           int gate)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    struct excuse excuse = { .is_about_folder = true };
    char go;

    setsid();
    dup2(nothing, STDIN_FILENO);
    dup2(outputs[0], STDOUT_FILENO);
    dup2(outputs[1], STDERR_FILENO);
    ppw_origin_adopt(origin);
    if (write(gate, "", 1) != 1 || read(gate, &go, 1) != 1)
        _exit(EXIT_NOT_RUN);
    if ((*plan->folder == '/' || fchdir(origin->folder) == 0) &&
        (!*plan->folder || chdir(plan->folder) == 0)) {
        excuse.is_about_folder = false;
        environ = environment;
        execvp(plan->command[0], (char **)plan->command);
    }
    excuse.cause = errno;
    send(gate, &excuse, sizeof excuse, MSG_NOSIGNAL);
    _exit(EXIT_NOT_RUN);
}

/* Returns 0 or an errno. */
static int fork_child(struct ppw_program *program, const struct ppw_agent_plan *plan,
                      char **environment, const struct ppw_origin *origin)
{
    int out[2] = { -1, -1 }, err[2] = { -1, -1 }, gate[2] = { -1, -1 };
    bool is_ready = pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0 &&
                    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0;
    int pid = is_ready ? fork() : -1, cause = errno;
    char byte;

    if (pid == 0) {
        close(gate[0]);
        become_program(plan, environment, origin, (int[]){ out[1], err[1] }, gate[1]);
    }
    program->outputs[0] = out[0];
    program->outputs[1] = err[0];
    program->gate = gate[0];
    ppw_close(&out[1]);
    ppw_close(&err[1]);
    ppw_close(&gate[1]);
    if (pid < 0)
        return cause;
    program->pid = pid;
    fcntl(out[0], F_SETFL, O_NONBLOCK);
    fcntl(err[0], F_SETFL, O_NONBLOCK);
    program->ended = ppw_process_descriptor(pid);
    if (program->ended < 0 || (program->drain = ppw_drain_start(program->outputs)) < 0)
        return errno;
    return read(program->gate, &byte, 1) == 1 ? 0 : ESRCH;
}

static struct ppw_program *bind_as_planned(struct ppw_program *program,
                                           const struct ppw_agent_plan *plan, GError **error)
{
    if (*plan->cpus && !(program->binding = ppw_bind(program->pid, plan->cpus, error)))
        return give_up(program);
    return program;
}

struct ppw_program *ppw_program_fork(const struct ppw_agent_plan *plan, char **environment,
                                     const struct ppw_origin *origin, GError **error)
{
    struct ppw_program *program = new_program();
    int cause = fork_child(program, plan, environment, origin);

    if (cause) {
        ppw_agent_fail(error, cause, "cannot start %s", plan->command[0]);
        return give_up(program);
    }
    program->command = g_strdupv((char **)plan->command);
    program->folder = g_strdup(*plan->folder ? plan->folder : "the client's folder");
    return bind_as_planned(program, plan, error);
}

bool ppw_program_release(struct ppw_program *program, GError **error)
{
    const char *name = program->command[0];
    struct excuse excuse;

    send(program->gate, "", 1, MSG_NOSIGNAL);
    if (read(program->gate, &excuse, sizeof excuse) != sizeof excuse) {
        ppw_close(&program->gate);
        return true;
    }
    if (excuse.is_about_folder)
        return ppw_agent_fail(error, excuse.cause, "cannot run in %s", program->folder);
    if (excuse.cause != ENOENT)
        return ppw_agent_fail(error, excuse.cause, "cannot run %s", name);
    return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_NO_PROGRAM, "%s: %s", name,
                             strchr(name, '/') ? g_strerror(ENOENT) : "command not found");
}

static bool open_process(struct ppw_program *program, GError **error)
{
    const int pid = program->pid;

    if (pid == getpid())
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_INVALID,
                                 "process %d is the agent itself", pid);
    program->ended = ppw_process_descriptor(pid);
    if (program->ended < 0 && (errno == EINVAL || errno == ENOENT))
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_NO_PROGRAM,
                                 "%d is a thread; give the id of its process", pid);
    if (program->ended < 0 ? errno == ESRCH : has_ended(program))
        return ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_NO_PROGRAM,
                                 "there is no process %d, or it has ended", pid);
    if (program->ended < 0 || kill(pid, 0) != 0 ||
        !(program->command = ppw_process_texts(pid, "cmdline")))
        return ppw_agent_fail(error, errno, "cannot attach to process %d", pid);
    return true;
}

struct ppw_program *ppw_program_attach(const struct ppw_agent_plan *plan, GError **error)
{
    struct ppw_program *program = new_program();

    program->is_attached = true;
    program->pid = (int)plan->pid;
    return open_process(program, error) ? bind_as_planned(program, plan, error) : give_up(program);
}

/* Minus each process group of its session: launchers and shells make further ones. */
static GList *groups_of(const struct ppw_program *program)
{
    g_autoptr(GArray) processes = ppw_list_ids("/proc");
    GList *groups = g_list_prepend(NULL, GINT_TO_POINTER(-program->pid));

    for (guint i = 0; i < processes->len; i++) {
        int pid = g_array_index(processes, int, i);
        int group = getsid(pid) == program->pid ? getpgid(pid) : -1;

        if (group > 1 && !g_list_find(groups, GINT_TO_POINTER(-group)))
            groups = g_list_append(groups, GINT_TO_POINTER(-group));
    }
    return groups;
}

void ppw_program_signal(const struct ppw_program *program, int number)
{
    g_assert(!program->is_attached);

    g_autoptr(GList) groups = groups_of(program);
    for (const GList *group = groups; group; group = group->next)
        kill(GPOINTER_TO_INT(group->data), number);
}

static bool arm(int end, int owner)
{
    return fcntl(end, F_SETOWN, owner) == 0 && fcntl(end, F_SETSIG, SIGCONT) == 0 &&
           fcntl(end, F_SETFL, O_ASYNC) == 0;
}

/* `owner` is a process, or minus a process group. Returns 0 or an errno. */
static int stop(struct ppw_program *program, int owner)
{
    struct hold hold = { { -1, -1 } };
    bool is_stopped = pipe2(hold.ends, O_CLOEXEC) == 0 && arm(hold.ends[0], owner) &&
                      arm(hold.ends[1], owner) && kill(owner, SIGSTOP) == 0;
    int cause = is_stopped || errno == ESRCH ? 0 : errno;

    g_array_append_val(program->holds, hold);
    return cause;
}

bool ppw_program_pause(struct ppw_program *program, GError **error)
{
    /* The leader's group first, so that it makes no others meanwhile. */
    int cause = stop(program, program->is_attached ? program->pid : -program->pid);
    g_autoptr(GList) groups = program->is_attached ? NULL : groups_of(program);

    for (const GList *group = g_list_next(groups); group && !cause; group = group->next)
        cause = stop(program, GPOINTER_TO_INT(group->data));
    if (cause)
        ppw_program_resume(program);
    return !cause || ppw_agent_fail(error, cause, "cannot pause process %d", program->pid);
}

/* Children first, so that no parent finds them stopped. A forked helper may have copies of a hold,
 * so it is set off by a byte, and then disarmed. */
void ppw_program_resume(struct ppw_program *program)
{
    for (guint i = program->holds->len; i-- > 0;) {
        const struct hold *hold = &g_array_index(program->holds, struct hold, i);

        if (write(hold->ends[1], "", 1) == 1)
            for (int end = 0; end < 2; end++)
                fcntl(hold->ends[end], F_SETFL, 0);
        g_array_remove_index(program->holds, i);
    }
}

void ppw_program_close(struct ppw_program *program, struct ppw_entry_state *state)
{
    int status = 0;

    if (!program)
        return;

    bool runs_on = program->is_attached && !has_ended(program);
    ppw_program_resume(program);
    ppw_binding_free(program->binding, runs_on);
    if (program->pid && !program->is_attached) {
        if (program->gate >= 0)
            kill(program->pid, SIGKILL);
        waitpid(program->pid, &status, 0);
    }
    if (state) {
        state->ending = runs_on                ? PPW_ENDING_STOPPED
                        : program->is_attached ? PPW_ENDING_VANISHED
                        : WIFSIGNALED(status)  ? PPW_ENDING_SIGNALED
                                               : PPW_ENDING_EXITED;
        state->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    }
    ppw_close(&program->gate);
    ppw_close(&program->ended);
    ppw_close(&program->outputs[0]);
    ppw_close(&program->outputs[1]);
    ppw_close(&program->drain);
    g_array_unref(program->holds);
    g_strfreev(program->command);
    g_free(program->folder);
    g_free(program);
}
