/* The agent's end of the relay. The probe may have spoilt any byte that arrives. */
#include "record/agent/probes/library.h"

#include "record/agent/probes/files.h"
#include "record/agent/probes/relay.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_S 5
#define MESSAGES_A_TURN 10000
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_"
#define ENDED(field) ((field)[sizeof(field) - 1] = '\0', (field))
#define OR_NULL(field) (*(field) ? ENDED(field) : NULL)

struct library {
    struct ppw_probe probe;
    char *path;
};

struct runner {
    struct ppw_probe_host *host;
    GPid pid;
    int socket;
    int64_t asked_us; /* when the call that has no answer yet was made, or 0 */
    bool is_over;
    GHashTable *streams; /* the host's numbers by the runner's */
    struct ppw_relay_message message;
};

static int give_up(struct runner *runner, const char *cause)
{
    runner->is_over = true;
    return runner->host->fail(runner->host, "%s", cause);
}

/* A process that is already ending keeps the status that it had. */
static int reap(struct runner *runner)
{
    int status = 0;

    if (runner->pid && kill(runner->pid, SIGKILL) == 0)
        while (waitpid(runner->pid, &status, 0) < 0 && errno == EINTR)
            continue;
    runner->pid = 0;
    return status;
}

static int explain_end(struct runner *runner)
{
    int status = reap(runner);
    g_autofree char *cause = WIFSIGNALED(status)
                                 ? g_strdup_printf("it crashed (%s)", g_strsignal(WTERMSIG(status)))
                                 : g_strdup_printf("it exited with status %d", WEXITSTATUS(status));

    return give_up(runner, cause);
}

static void pass_counter(struct ppw_probe_host *host, struct ppw_relay_message *message)
{
    host->add_counter(host,
                      &(struct ppw_probe_counter){ .name = message->name,
                                                   .unit = OR_NULL(message->counter.unit),
                                                   .kind = message->counter.kind,
                                                   .owner = message->counter.owner,
                                                   .source = OR_NULL(message->counter.source),
                                                   .set = message->set,
                                                   .problem = OR_NULL(message->counter.problem) });
}

static void pass_stream(struct runner *runner, const struct ppw_relay_message *message)
{
    struct ppw_probe_stream stream = { .owner = message->identity.owner,
                                       .cpu = message->identity.cpu,
                                       .pid = message->identity.pid,
                                       .tid = message->identity.tid,
                                       .name = *message->name ? message->name : NULL,
                                       .start_ns = message->time_ns };

    g_hash_table_insert(runner->streams, GINT_TO_POINTER(message->stream),
                        GINT_TO_POINTER(runner->host->open_stream(runner->host, &stream) + 1));
}

static void pass_event(struct ppw_probe_host *host, struct ppw_relay_message *message,
                       int32_t stream)
{
    struct ppw_probe_field fields[PPW_PROBE_MAX_FIELDS];
    uint32_t count = MIN(message->count, PPW_PROBE_MAX_FIELDS);

    for (uint32_t i = 0; i < count; i++) {
        struct ppw_relay_field *field = &message->fields[i];

        fields[i] = (struct ppw_probe_field){ ENDED(field->name), field->type, field->number,
                                              ENDED(field->text) };
    }
    host->emit(host, &(struct ppw_probe_event){ .stream = stream,
                                                .name = message->name,
                                                .count = count,
                                                .fields = fields,
                                                .time_ns = message->time_ns });
}

static int pass_on(struct runner *runner)
{
    struct ppw_probe_host *host = runner->host;
    struct ppw_relay_message *message = &runner->message;
    int32_t stream =
        GPOINTER_TO_INT(g_hash_table_lookup(runner->streams, GINT_TO_POINTER(message->stream))) - 1;

    (void)ENDED(message->name);
    if (message->kind == PPW_RELAY_FAILED)
        return host->fail(host, "%s", ENDED(message->text));
    if (message->kind == PPW_RELAY_PROBE || message->kind == PPW_RELAY_DONE)
        runner->asked_us = 0;
    else if (!((struct ppw_use *)host)->outlet)
        return give_up(runner, "it did more than check in `check`");
    else if (message->kind >= PPW_RELAY_STREAM && message->kind != PPW_RELAY_RENAME &&
             message->kind != PPW_RELAY_STREAM_END &&
             message->time_ns / 1000 > (uint64_t)g_get_monotonic_time() + G_USEC_PER_SEC)
        return give_up(runner, "it gave a time in the future; times go by CLOCK_MONOTONIC");
    else if (message->kind == PPW_RELAY_NOTICE)
        host->notice(host, "%s", ENDED(message->text));
    else if (message->kind == PPW_RELAY_COUNTER)
        pass_counter(host, message);
    else if (message->kind == PPW_RELAY_STREAM)
        pass_stream(runner, message);
    else if (message->kind == PPW_RELAY_RENAME)
        host->rename_stream(host, stream, message->name);
    else if (message->kind == PPW_RELAY_STREAM_END)
        host->close_stream(host, stream);
    else if (message->kind == PPW_RELAY_READING)
        host->report(host, &(struct ppw_probe_reading){ 0, stream, message->count, message->values,
                                                        message->time_ns, message->set });
    else
        pass_event(host, message, stream);
    return 0;
}

/* 1 for a message, 0 if none waits, or -1. */
static int take_message(struct runner *runner)
{
    ssize_t size = recv(runner->socket, &runner->message, sizeof runner->message, MSG_DONTWAIT);

    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    if (size <= 0)
        return explain_end(runner);
    if ((size_t)size < offsetof(struct ppw_relay_message, text) ||
        (unsigned)runner->message.kind > PPW_RELAY_EVENT)
        return give_up(runner, "it wrote to a descriptor that is not its own");
    return pass_on(runner) ? -1 : 1;
}

/* The milliseconds that it has left, or -1. */
static int patience_ms(struct runner *runner)
{
    int64_t left_ms = PATIENCE_S * 1000L - (g_get_monotonic_time() - runner->asked_us) / 1000;

    return left_ms > 0 ? (int)left_ms
                       : give_up(runner, "it did not answer in " G_STRINGIFY(PATIENCE_S) " s");
}

static int await(struct runner *runner)
{
    while (runner->asked_us) {
        int taken = take_message(runner);
        int left_ms = taken >= 0 && runner->asked_us ? patience_ms(runner) : 0;

        if (taken < 0 || left_ms < 0)
            return -1;
        if (!taken)
            poll(&(struct pollfd){ .fd = runner->socket, .events = POLLIN }, 1, left_ms);
    }
    return 0;
}

/* If the runner has gone, the wait for its answer finds out why. */
static void ask(struct runner *runner, enum ppw_relay_step step, enum ppw_probe_moment moment)
{
    struct ppw_relay_call call = { step, moment, runner->host->slowdown, runner->host->now_ns };

    runner->asked_us = g_get_monotonic_time();
    send(runner->socket, &call, sizeof call, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void prepare_child(void *unused)
{
    sigset_t none;

    (void)unused;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
}

static char **command_of(const struct ppw_use *use)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autofree char *pid = g_strdup_printf("%d", use->host.pid);

    g_strv_builder_add_many(command, PPW_RELAY_RUNNER, ppw_library_path(use->probe), pid,
                            use->host.is_before_exec ? "1" : "0",
                            use->host.is_system_wide ? "1" : "0", NULL);
    for (unsigned i = 0; use->request && i < use->request->options->len; i++)
        g_strv_builder_add(command, use->request->options->pdata[i]);
    return g_strv_builder_end(command);
}

/* Leaves the runner in the host's state, and the probe's description in its message. */
static int start(struct ppw_probe_host *host)
{
    struct runner *runner = host->state = g_new0(struct runner, 1);
    g_auto(GStrv) command = command_of((struct ppw_use *)host);
    g_autoptr(GError) error = NULL;
    int ends[2] = { -1, -1 };

    runner->host = host;
    runner->streams = g_hash_table_new(NULL, NULL);
    runner->socket = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return give_up(runner, g_strerror(errno));
    runner->socket = ends[0];
    g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)command, NULL,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, prepare_child, NULL, -1, -1, -1,
        &ends[1], (int[]){ PPW_RELAY_DESCRIPTOR }, 1, &runner->pid, NULL, NULL, NULL, &error);
    close(ends[1]);
    runner->asked_us = g_get_monotonic_time();
    return error ? give_up(runner, error->message) : await(runner);
}

static int call(struct runner *runner, enum ppw_relay_step step, enum ppw_probe_moment moment)
{
    if (await(runner))
        return -1;
    ask(runner, step, moment);
    return await(runner);
}

/* The probe's `close` gets its time, unless the probe is past hope. */
static void stop(struct ppw_probe_host *host)
{
    g_autofree struct runner *runner = g_steal_pointer(&host->state);

    if (!runner->is_over) {
        ask(runner, PPW_RELAY_CLOSE, 0);
        poll(&(struct pollfd){ .fd = runner->socket }, 1, PATIENCE_S * 1000);
    }
    reap(runner);
    if (runner->socket >= 0)
        close(runner->socket);
    g_hash_table_unref(runner->streams);
}

static int check(struct ppw_probe_host *host)
{
    int status = start(host) ? -1 : call(host->state, PPW_RELAY_CHECK, 0);

    stop(host);
    return status;
}

static int open_library(struct ppw_probe_host *host)
{
    if (start(host))
        return -1;

    struct runner *runner = host->state;
    int error = host->watch(host, runner->socket);

    return error ? give_up(runner, g_strerror(error)) : call(runner, PPW_RELAY_OPEN, 0);
}

static int drain(struct ppw_probe_host *host)
{
    int taken = 1;

    for (unsigned i = 0; taken > 0 && i < MESSAGES_A_TURN; i++)
        taken = take_message(host->state);
    return MIN(taken, 0);
}

/* Nobody waits for a periodic reading. A probe that is still busy misses its turn. */
static int read_library(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    struct runner *runner = host->state;

    if (moment != PPW_PROBE_PERIOD)
        return call(runner, PPW_RELAY_READ, moment);
    if (runner->asked_us)
        return patience_ms(runner) < 0 ? -1 : 0;
    ask(runner, PPW_RELAY_READ, moment);
    return 0;
}

static void describe(struct ppw_probe *probe, struct runner *runner)
{
    struct ppw_relay_message *message = &runner->message;

    if (!*message->name || message->name[strspn(message->name, NAME_CHARACTERS)]) {
        runner->host->fail(runner->host, "its name must be made of letters, digits, - and _");
        return;
    }
    probe->name = g_strdup(message->name);
    probe->description = g_utf8_make_valid(ENDED(message->probe.description), -1);
    probe->needs = g_utf8_make_valid(ENDED(message->probe.needs), -1);
    probe->options = g_utf8_make_valid(ENDED(message->probe.options), -1);
    probe->answers = g_utf8_make_valid(ENDED(message->probe.answers), -1);
    probe->rank = message->probe.rank;
}

struct ppw_probe *ppw_library_load(const char *path, GError **error)
{
    struct library *library = g_new(struct library, 1);

    library->path = g_strdup(path);
    library->probe = (struct ppw_probe){
        .check = check, .open = open_library, .read = read_library, .drain = drain, .close = stop
    };

    struct ppw_probe *probe = &library->probe;
    struct ppw_use *trial = ppw_use_new(probe, NULL, &(struct ppw_probes_target){ 0 });

    if (!start(&trial->host))
        describe(probe, trial->host.state);
    stop(&trial->host);
    if (trial->failure) {
        g_set_error_literal(error, PPW_REQUEST_ERROR, 0, trial->failure);
        g_clear_pointer(&probe, ppw_library_free);
    }
    ppw_use_free(trial);
    return probe;
}

void ppw_library_free(struct ppw_probe *probe)
{
    g_free((char *)probe->name);
    g_free((char *)probe->description);
    g_free((char *)probe->needs);
    g_free((char *)probe->options);
    g_free((char *)probe->answers);
    g_free(((struct library *)probe)->path);
    g_free(probe);
}

const char *ppw_library_path(const struct ppw_probe *probe)
{
    return ((const struct library *)probe)->path;
}

void ppw_library_add_cost(const struct ppw_use *use, uint64_t *cpu_ns, uint64_t *bytes)
{
    const struct runner *runner = use->probe->read == read_library ? use->host.state : NULL;
    struct timespec spent;
    uint64_t pages[2];
    clockid_t clock;

    if (!runner || !runner->pid)
        return;
    if (!clock_getcpuclockid(runner->pid, &clock) && !clock_gettime(clock, &spent))
        *cpu_ns += (uint64_t)spent.tv_sec * 1000000000 + (uint64_t)spent.tv_nsec;
    if (ppw_text_numbers(ppw_file_text("/proc/%d/statm", runner->pid), pages, 2))
        *bytes += pages[1] * (uint64_t)getpagesize();
}
