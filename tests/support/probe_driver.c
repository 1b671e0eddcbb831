/* Drives the agent's probes without an agent, and prints all that they say, with tabs between.
 *
 *     probe-driver [--probe=REQUEST]... [--system-wide] [--pid=PID | -- COMMAND...]
 *     probe-driver --list | --parse=FILE
 *
 * Lines on its standard input steer it: "pause", "resume", "slow N", "stop", or a request. It
 * answers each with "done". A command writes to its standard error. */
#include "format/request/request.h"
#include "record/agent/probes/probes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_probe(const struct ppw_probe_listing *probe, G_GNUC_UNUSED void *data)
{
    printf("probe\t%s\t%s\t%s\t%s\t%s\n", probe->name, probe->description, probe->needs,
           probe->problem, probe->library);
}

static void print_counter(G_GNUC_UNUSED void *data, uint32_t id,
                          const struct ppw_probe_counter *counter)
{
    printf("counter\t%u\t%s\t%s\t%s\t%u\t%s\n", id, counter->name, counter->unit, counter->source,
           counter->set, counter->problem ? counter->problem : "");
}

static void print_stream(G_GNUC_UNUSED void *data, uint32_t id,
                         const struct ppw_probe_stream *stream)
{
    static const char *const owners[] = { "host", "cpu", "process", "thread" };

    printf("stream\t%u\t%s\t%d\t%d\t%s\n", id, owners[stream->owner], stream->pid,
           stream->owner == PPW_PROBE_CPU ? stream->cpu : stream->tid, stream->name);
}

static void print_reading(G_GNUC_UNUSED void *data, const struct ppw_probes_reading *reading)
{
    printf("reading\t%u\t%u\t%" PRIu64 "\t%" PRIu64, reading->stream, reading->set,
           reading->start_ns, reading->end_ns);
    for (const struct ppw_probes_value *value = reading->values;
         value < reading->values + reading->count; value++)
        printf("\t%u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, value->counter, value->value,
               value->rise, value->enabled_ns, value->running_ns);
    putchar('\n');
}

static void print_event(G_GNUC_UNUSED void *data, uint32_t stream, uint64_t time_ns,
                        const char *name, const char *fields)
{
    printf("event\t%u\t%" PRIu64 "\t%s\t%s\n", stream, time_ns, name, fields);
}

static void print_notice(G_GNUC_UNUSED void *data, const char *id, const char *text)
{
    printf("notice\t%s\t%s\n", id, text);
}

static int fail(const GError *error)
{
    fprintf(stderr, "%s\n", error->message);
    return 1;
}

/* The child goes on when a byte arrives at `*gate`. */
static pid_t start(char **command, int *gate)
{
    int ends[2];
    char byte;

    if (pipe2(ends, O_CLOEXEC))
        exit(1);

    pid_t child = fork();

    *gate = ends[1];
    if (child)
        return child;
    close(ends[1]);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (read(ends[0], &byte, 1) == 1)
        execvp(*command, command);
    _exit(127);
}

/* False for "stop". */
static bool obey(struct ppw_probes *probes, const char *line)
{
    g_autoptr(GError) error = NULL;

    if (g_str_equal(line, "stop"))
        return false;
    if (g_str_equal(line, "pause") || g_str_equal(line, "resume"))
        ppw_probes_pause(probes, *line == 'p');
    else if (g_str_has_prefix(line, "slow "))
        ppw_probes_slow_down(probes, (uint32_t)strtoul(line + strlen("slow "), NULL, 10));
    else
        ppw_probes_retune(probes, line, &error);
    printf("done\t%s\n", error ? error->message : "");
    return true;
}

static void run(struct ppw_probes *probes, pid_t pid)
{
    struct pollfd waits[] = { { ppw_probes_descriptor(probes), POLLIN, 0 },
                              { STDIN_FILENO, POLLIN, 0 },
                              { pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1, POLLIN, 0 } };
    char line[1024];

    setvbuf(stdin, NULL, _IONBF, 0);
    while (!fflush(stdout) && poll(waits, G_N_ELEMENTS(waits), -1) > 0 && !waits[2].revents) {
        if (waits[0].revents)
            ppw_probes_dispatch(probes);
        if (waits[1].revents && !fgets(line, sizeof line, stdin))
            waits[1].fd = -1;
        else if (waits[1].revents && !obey(probes, g_strchomp(line)))
            break;
    }
}

static int parse(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) requests = ppw_requests_load(path, &error);

    for (char **request = requests; request && *request; request++)
        puts(*request);
    return requests ? 0 : fail(error);
}

int main(int argc, char **argv)
{
    static const struct ppw_probes_sink sink = { NULL,          print_counter, print_stream, NULL,
                                                 print_reading, print_event,   print_notice };
    g_auto(GStrv) requests = NULL;
    g_autofree char *file = NULL;
    int pid = 0, is_system_wide = false, lists = false, gate = -1;
    double period_s = 0.02;
    const GOptionEntry entries[] = {
        { "probe", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &requests, NULL, NULL },
        { "parse", 0, 0, G_OPTION_ARG_FILENAME, &file, NULL, NULL },
        { "pid", 0, 0, G_OPTION_ARG_INT, &pid, NULL, NULL },
        { "period", 0, 0, G_OPTION_ARG_DOUBLE, &period_s, NULL, NULL },
        { "system-wide", 0, 0, G_OPTION_ARG_NONE, &is_system_wide, NULL, NULL },
        { "list", 0, 0, G_OPTION_ARG_NONE, &lists, NULL, NULL },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;

    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_strict_posix(context, true);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return fail(error);
    if (lists)
        ppw_probes_list(print_probe, NULL);
    if (lists || file)
        return file ? parse(file) : 0;

    char **command = argv + 1 + (argc > 1 && g_str_equal(argv[1], "--"));
    struct ppw_probes_target target = { *command ? start(command, &gate) : pid, *command != NULL,
                                        is_system_wide };
    struct ppw_probes *probes = ppw_probes_resolve((const char **)requests, &target, &error);
    struct rusage usage = { 0 };

    if (!probes || !ppw_probes_open(probes, &target, (uint64_t)(period_s * 1e9), &sink, &error)) {
        ppw_probes_close(probes);
        return fail(error);
    }
    printf("open\t%d\t%u\n", target.pid, ppw_probes_recorder_jobs(probes));
    if (gate >= 0 && write(gate, "", 1) != 1)
        return 1;
    run(probes, target.pid);
    ppw_probes_close(probes);
    if (gate >= 0 && wait4(target.pid, NULL, WNOHANG, &usage) > 0)
        printf("faults\t%ld\n", usage.ru_minflt + usage.ru_majflt);
    return 0;
}
