/* The probe `tracepoints`: each event of the kernel's tracepoints, with its named fields. */
#include "record/agent/probes/catalog.h"
#include "record/agent/probes/family.h"
#include "record/agent/probes/files.h"
#include "record/agent/probes/reporting.h"
#include "record/agent/probes/rings.h"
#include "record/agent/probes/tracepoint_format.h"
#include "record/counters/names.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <unistd.h>

#define USUAL "sched:sched_switch"
/* The kernel takes tens of milliseconds to let go of each. */
#define MAX_TRACEPOINTS 32
#define RING_BYTES (256 << 10)

struct tracing {
    struct ppw_probe_host *host;
    GPtrArray *tracepoints;
    struct ppw_rings rings;
    GHashTable *streams; /* their numbers, by tid or CPU */
    int error;
    uint64_t seen, lost, told_lost;
    uint32_t told_slowdown;
    struct ppw_tracepoint_values values;
};

/* A path ends in GROUP/NAME/format. */
static int add_tracepoint(struct ppw_probe_host *host, GPtrArray *tracepoints, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    unsigned count = g_strv_length(parts);
    g_autofree char *name = g_strjoin(":", parts[count - 3], parts[count - 2], NULL);

    for (unsigned i = 0; i < tracepoints->len; i++)
        if (g_str_equal(((struct ppw_tracepoint *)tracepoints->pdata[i])->name, name))
            return 0;
    if (tracepoints->len == MAX_TRACEPOINTS)
        return host->fail(host, "it takes at most %d tracepoints", MAX_TRACEPOINTS);

    char *format = ppw_file_text("%s", path);
    struct ppw_tracepoint *tracepoint = ppw_tracepoint_parse(name, format);

    if (!tracepoint)
        return host->fail(host, "cannot read %s: %s", path,
                          format ? "it has no ID" : g_strerror(errno));
    g_ptr_array_add(tracepoints, tracepoint);
    return 0;
}

static int add_matches(struct ppw_probe_host *host, GPtrArray *tracepoints, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", 2);

    if (g_strv_length(parts) != 2 || !*parts[0] || !*parts[1] || strpbrk(name, "/."))
        return host->fail(host, "'%s' is no tracepoint's name: write GROUP:NAME, as in " USUAL,
                          name);

    g_autofree char *pattern =
        g_build_filename(ppw_sysfs(), PPW_TRACEFS_EVENTS, parts[0], parts[1], "format", NULL);
    glob_t found = { 0 };
    int status = 0;

    if (glob(pattern, 0, NULL, &found))
        status = host->fail(host, "this kernel has no tracepoint %s; see %s/" PPW_TRACEFS_EVENTS,
                            name, ppw_sysfs());
    for (size_t i = 0; !status && i < found.gl_pathc; i++)
        status = add_tracepoint(host, tracepoints, found.gl_pathv[i]);
    globfree(&found);
    return status;
}

/* NULL after a failure. */
static GPtrArray *find_tracepoints(struct ppw_probe_host *host)
{
    g_autoptr(GPtrArray) tracepoints =
        g_ptr_array_new_with_free_func((GDestroyNotify)ppw_tracepoint_free);
    g_autofree char *list = ppw_option_list(host, "events");
    g_auto(GStrv) names = g_strsplit(*list ? list : USUAL, ",", -1);
    int status = ppw_tracefs_is_readable() ? 0 : host->fail(host, PPW_TRACEFS_REMEDY);

    for (char **name = names; !status && *name; name++)
        status = add_matches(host, tracepoints, g_strstrip(*name));
    return status ? NULL : g_steal_pointer(&tracepoints);
}

static int refuse(struct ppw_probe_host *host, int error)
{
    if (error == ENOMEM)
        return host->fail(host, "cannot lock %d KB a CPU; raise `ulimit -l`", RING_BYTES >> 10);
    if (error != EACCES && error != EPERM)
        return host->fail(host, "cannot open the tracepoints: %s", g_strerror(error));
    return host->fail(host,
                      "not permitted: kernel.perf_event_paranoid is %d and must be -1, or the "
                      "agent must run as root or with CAP_PERFMON",
                      ppw_perf_paranoia());
}

/* Trying a tracepoint out would be slow, so it asks for the next lesser privilege. */
static int check(struct ppw_probe_host *host)
{
    g_autoptr(GPtrArray) tracepoints = find_tracepoints(host);

    if (!tracepoints)
        return -1;

    int error = ppw_perf_try_cpu();

    return error ? refuse(host, error) : 0;
}

static void trace(struct tracing *tracing, int32_t tid)
{
    bool awaits_exec = tracing->host->is_before_exec && tid != PPW_EVERY_TASK;

    for (unsigned i = 0; !tracing->error && i < tracing->tracepoints->len; i++) {
        const struct ppw_tracepoint *tracepoint = tracing->tracepoints->pdata[i];
        bool tells_of_tasks = !i && tid != PPW_EVERY_TASK;
        struct perf_event_attr event = { .type = PERF_TYPE_TRACEPOINT,
                                         .config = tracepoint->id,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_RAW,
                                         .disabled = awaits_exec,
                                         .enable_on_exec = awaits_exec,
                                         .task = tells_of_tasks,
                                         .comm = tells_of_tasks,
                                         .watermark = true,
                                         .wakeup_watermark = RING_BYTES / 8 };
        int error = ppw_rings_add(&tracing->rings, &event, tid, 0, RING_BYTES);

        tracing->error = error == ESRCH ? 0 : error;
    }
}

/* All are listed first, lest one that has inherited the events gets them again. */
static void trace_family(struct tracing *tracing)
{
    struct ppw_family *family = ppw_family_new(tracing->host->pid);
    g_autoptr(GArray) threads = ppw_family_list(family);

    ppw_family_free(family);
    for (unsigned i = 0; i < threads->len; i++)
        trace(tracing, g_array_index(threads, struct ppw_relative, i).tid);
    if (!threads->len)
        tracing->error = ESRCH;
}

static int open_tracing(struct ppw_probe_host *host)
{
    struct tracing *tracing = host->state = g_new0(struct tracing, 1);

    tracing->host = host;
    tracing->streams = g_hash_table_new(NULL, NULL);
    tracing->told_slowdown = 1;
    ppw_rings_open(&tracing->rings, host);
    if (!(tracing->tracepoints = find_tracepoints(host)))
        return -1;
    if (host->is_system_wide)
        trace(tracing, PPW_EVERY_TASK);
    else
        trace_family(tracing);
    return tracing->error ? refuse(host, tracing->error) : 0;
}

static int32_t stream_of(struct tracing *tracing, struct ppw_probe_stream stream)
{
    void *key = GINT_TO_POINTER(stream.owner == PPW_PROBE_CPU ? stream.cpu : stream.tid), *number;
    char name[PPW_TASK_NAME_BYTES] = "";

    if (g_hash_table_lookup_extended(tracing->streams, key, NULL, &number))
        return GPOINTER_TO_INT(number);
    if (stream.owner == PPW_PROBE_THREAD)
        ppw_task_name_take(name, ppw_file_text("/proc/%d/comm", stream.tid));
    stream.name = *name ? name : NULL;

    int32_t opened = tracing->host->open_stream(tracing->host, &stream);

    g_hash_table_insert(tracing->streams, key, GINT_TO_POINTER(opened));
    return opened;
}

/* The body is a 32-bit size, and then the record, which begins with its tracepoint's id. */
static void take_sample(struct tracing *tracing, const struct ppw_record *record)
{
    struct ppw_probe_host *host = tracing->host;
    const uint32_t *size = record->body;
    const uint16_t *id = (const uint16_t *)(size + 1);
    struct ppw_probe_stream stream = { .owner =
                                           host->is_system_wide ? PPW_PROBE_CPU : PPW_PROBE_THREAD,
                                       .cpu = record->cpu,
                                       .pid = MAX(record->pid, 0),
                                       .tid = MAX(record->tid, 0),
                                       .start_ns = record->time_ns };

    if (record->size < sizeof *size + sizeof *id || *size > record->size - sizeof *size ||
        tracing->seen++ % host->slowdown)
        return;
    for (unsigned i = 0; i < tracing->tracepoints->len; i++) {
        const struct ppw_tracepoint *tracepoint = tracing->tracepoints->pdata[i];

        if (tracepoint->id != *id)
            continue;

        struct ppw_probe_event event = {
            .stream = stream_of(tracing, stream),
            .name = tracepoint->name,
            .count =
                ppw_tracepoint_decode(tracepoint, (const uint8_t *)id, *size, &tracing->values),
            .fields = tracing->values.fields,
            .time_ns = record->time_ns,
        };

        tracing->lost += event.stream < 0;
        host->emit(host, &event);
    }
}

static void take_record(const struct ppw_record *record, void *data)
{
    struct tracing *tracing = data;
    const struct ppw_name_record *named = record->body;
    uint32_t type = record->header->type;
    void *key = GINT_TO_POINTER(type == PERF_RECORD_COMM ? named->tid : record->tid), *stream;

    if (type == PERF_RECORD_SAMPLE)
        take_sample(tracing, record);
    else if (type == PERF_RECORD_LOST)
        tracing->lost += ((const uint64_t *)record->body)[1];
    else if (type == PERF_RECORD_COMM &&
             g_hash_table_lookup_extended(tracing->streams, key, NULL, &stream))
        tracing->host->rename_stream(tracing->host, GPOINTER_TO_INT(stream), named->name);
    else if (type == PERF_RECORD_EXIT &&
             g_hash_table_steal_extended(tracing->streams, key, NULL, &stream))
        tracing->host->close_stream(tracing->host, GPOINTER_TO_INT(stream));
}

static int drain(struct ppw_probe_host *host)
{
    struct tracing *tracing = host->state;

    ppw_rings_drain(&tracing->rings, take_record, tracing);
    if (host->slowdown > tracing->told_slowdown)
        host->notice(host, "to stay within the agent's budget, only one event in %u is kept.",
                     host->slowdown);
    tracing->told_slowdown = host->slowdown;
    return 0;
}

/* A loss is told when it begins, and its size at the end. */
static int read_tracing(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    struct tracing *tracing = host->state;

    if (tracing->lost == tracing->told_lost || (tracing->told_lost && moment != PPW_PROBE_END))
        return 0;
    tracing->told_lost = tracing->lost;
    host->notice(host,
                 "at least %" PRIu64 " events were lost, as they came too fast. The probe "
                 "`counters` counts tracepoints exactly.",
                 tracing->lost);
    return 0;
}

static void close_tracing(struct ppw_probe_host *host)
{
    g_autofree struct tracing *tracing = host->state;

    ppw_rings_close(&tracing->rings);
    g_hash_table_unref(tracing->streams);
    if (tracing->tracepoints)
        g_ptr_array_unref(tracing->tracepoints);
}

const struct ppw_probe ppw_tracepoints_probe = {
    .name = "tracepoints",
    .description = "Each event of the kernel's tracepoints, with its fields; context switches "
                   "unless others are named",
    .needs = "tracefs, and root, CAP_PERFMON or kernel.perf_event_paranoid at -1",
    .options = "events",
    .answers = "scheduling,kernel events",
    .rank = 50,
    .check = check,
    .open = open_tracing,
    .read = read_tracing,
    .drain = drain,
    .close = close_tracing,
};
