/* The probe `counters`: the engine's counters by thread or by CPU, and the virtual ones. */
#include "record/agent/probes/catalog.h"
#include "record/agent/probes/counter_plan.h"
#include "record/agent/probes/files.h"
#include "record/agent/probes/reporting.h"
#include "record/agent/probes/rings.h"
#include "record/agent/probes/threads.h"

#include <errno.h>

struct counters {
    struct ppw_census census;
    uint64_t every;
    uint32_t finished_set;
    struct ppw_threads *threads; /* or NULL */
    GArray *cpus;                /* of struct ppw_counted */
    struct ppw_counting *gauges; /* the virtual counters, or NULL */
    int32_t host_stream, process_stream;
};

static void each(struct counters *counters, void (*visit)(struct ppw_counted *, void *))
{
    for (unsigned i = 0; i < counters->cpus->len; i++)
        visit(&g_array_index(counters->cpus, struct ppw_counted, i), counters);
    if (counters->threads)
        ppw_threads_each(counters->threads, visit, counters);
}

static bool has_source(const struct ppw_counter_plan *plan, enum ppw_counter_source from,
                       enum ppw_counter_source to)
{
    for (uint32_t i = 0; i < plan->count; i++)
        if (plan->counters[i].source >= from && plan->counters[i].source <= to)
            return true;
    return false;
}

static int refuse_cpus(struct ppw_probe_host *host, int error)
{
    if (error != EACCES && error != EPERM)
        return host->fail(host, "cannot count by CPU: %s", g_strerror(error));
    return host->fail(host,
                      "counting by CPU is not permitted: kernel.perf_event_paranoid is %d and must "
                      "be at most 0, or the agent must run as root or with CAP_PERFMON. The probes "
                      "load, memory, network and disk need no privilege",
                      ppw_perf_paranoia());
}

/* With names, whether they need perf_event at all is known only once they are resolved. */
static int check(struct ppw_probe_host *host)
{
    int error = host->is_system_wide && !host->option(host, "events", 0) ? ppw_perf_try_cpu() : 0;

    return error ? refuse_cpus(host, error) : ppw_counter_options_check(host);
}

static int open_cpus(struct counters *counters)
{
    struct ppw_probe_host *host = counters->census.host;
    g_autoptr(GArray) numbers = ppw_online_cpus();

    g_array_set_size(counters->cpus, numbers->len);
    for (unsigned i = 0; i < numbers->len; i++) {
        struct ppw_counted *counted = &g_array_index(counters->cpus, struct ppw_counted, i);
        int cpu = g_array_index(numbers, int, i);
        int error = ppw_counted_open(
            counted, &counters->census,
            (struct ppw_counting_options){ .is_cpu_wide = true, .cpu = cpu }, 0, false);

        if (error == EACCES || error == EPERM)
            return refuse_cpus(host, error);
        if (error && ppw_census_should_tell(&counters->census, PPW_TOLD_UNOPENED))
            host->notice(host, "cannot open all the counters of CPU %d: %s.", cpu,
                         g_strerror(error));
        counted->stream = host->open_stream(
            host, &(struct ppw_probe_stream){ .owner = PPW_PROBE_CPU, .cpu = cpu });
    }
    return 0;
}

static void open_gauges(struct counters *counters)
{
    struct ppw_probe_host *host = counters->census.host;
    const struct ppw_counter_plan *plan = &counters->census.plan;

    counters->host_stream = counters->process_stream = -1;
    if (has_source(plan, PPW_SOURCE_ENERGY, PPW_SOURCE_TEMPERATURE))
        counters->host_stream = ppw_open_host_stream(host);
    if (has_source(plan, PPW_SOURCE_MEMORY, PPW_SOURCE_MEMORY))
        counters->process_stream = host->open_stream(
            host, &(struct ppw_probe_stream){ .owner = PPW_PROBE_PROCESS, .pid = host->pid });
    counters->gauges = g_new(struct ppw_counting, 1);
    ppw_counting_open(
        counters->gauges, plan,
        &(struct ppw_counting_options){ .choice = PPW_COUNT_VIRTUAL, .tid = host->pid });
}

static int open_plan(struct ppw_probe_host *host, const char *fixed)
{
    struct counters *counters = host->state = g_new0(struct counters, 1);
    struct ppw_census *census = &counters->census;
    int status = 0;

    census->host = host;
    census->awaits_exec = host->is_before_exec && !host->is_system_wide;
    counters->cpus = g_array_new(false, true, sizeof(struct ppw_counted));
    if (ppw_census_plan(census, fixed, &counters->every))
        return -1;
    if (has_source(&census->plan, PPW_SOURCE_MEMORY, PPW_SOURCE_TEMPERATURE))
        open_gauges(counters);
    if (!has_source(&census->plan, PPW_SOURCE_PERF, PPW_SOURCE_RUSAGE))
        return 0;
    if (host->is_system_wide)
        return open_cpus(counters);
    counters->threads = ppw_threads_new(census, &status);
    return status;
}

static int open_counters(struct ppw_probe_host *host)
{
    return open_plan(host, NULL);
}

static int check_cpu_time(struct ppw_probe_host *host)
{
    return host->pid ? 0 : host->fail(host, "it needs a command or a process");
}

/* A whole CPU's task clock runs while it idles too. */
static int open_cpu_time(struct ppw_probe_host *host)
{
    host->is_system_wide = false;
    return open_plan(host, "task-clock");
}

/* The memory of a process that has ended reads as 0, and is left out. */
static void report_gauges(struct counters *counters, int32_t stream, bool is_memory,
                          const struct ppw_counter_reading *readings)
{
    const struct ppw_counter_plan *plan = &counters->census.plan;
    struct ppw_probe_value values[PPW_MAX_COUNTERS];
    struct ppw_probe_reading reading = { .stream = stream, .values = values };

    for (uint32_t i = 0; i < plan->count; i++)
        if (!readings[i].error && (plan->counters[i].source == PPW_SOURCE_MEMORY) == is_memory &&
            (readings[i].value || !is_memory))
            values[reading.count++] =
                (struct ppw_probe_value){ .counter = (int32_t)i, .value = readings[i].value };
    counters->census.host->report(counters->census.host, &reading);
}

static void read_gauges(struct counters *counters)
{
    struct ppw_counter_reading readings[PPW_MAX_COUNTERS];

    ppw_counting_start(counters->gauges);
    ppw_counting_read(counters->gauges, readings);
    report_gauges(counters, counters->process_stream, true, readings);
    report_gauges(counters, counters->host_stream, false, readings);
}

static void follow(struct ppw_counted *counted, void *counters)
{
    ppw_counted_follow(counted, &((struct counters *)counters)->census);
}

static void resample(struct ppw_counted *counted, void *counters)
{
    ppw_counted_resample(counted, &((struct counters *)counters)->census);
}

static void drain_one(struct ppw_counted *counted, void *counters)
{
    ppw_counted_drain(counted, &((struct counters *)counters)->census);
}

static void report(struct ppw_counted *counted, void *data)
{
    struct counters *counters = data;
    struct ppw_census *census = &counters->census;

    ppw_counted_drain(counted, census);
    ppw_counted_read(counted, census);
    ppw_counted_report(counted, census, counters->finished_set, 0, !census->is_running);
}

static int drain(struct ppw_probe_host *host)
{
    struct counters *counters = host->state;

    if (counters->threads)
        ppw_threads_drain(counters->threads);
    if (counters->every)
        each(counters, drain_one);
    if (counters->census.sampling.sample_period != counters->every * host->slowdown) {
        counters->census.sampling.sample_period = counters->every * host->slowdown;
        each(counters, resample);
    }
    return 0;
}

/* Counters really stop for a pause, since the ledger could not tell a pause's counts apart. A set
 * is read after its turn has ended, so that nothing is left for the next. */
static int read_counters(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    struct counters *counters = host->state;
    struct ppw_census *census = &counters->census;

    if (counters->gauges)
        read_gauges(counters);
    if (counters->threads && moment != PPW_PROBE_BASELINE)
        ppw_threads_survey(counters->threads);
    counters->finished_set = census->set;
    if (moment == PPW_PROBE_BASELINE)
        each(counters, report);
    census->is_running = moment == PPW_PROBE_BASELINE || moment == PPW_PROBE_PERIOD;
    if (moment == PPW_PROBE_PERIOD && census->set_count && !census->awaits_exec)
        census->set = census->set % census->set_count + 1;
    if (counters->threads && !census->is_running)
        ppw_threads_follow(counters->threads);
    each(counters, follow);
    if (counters->threads)
        ppw_threads_follow(counters->threads);
    if (moment == PPW_PROBE_END && counters->threads)
        ppw_threads_finish(counters->threads);
    else if (moment != PPW_PROBE_BASELINE)
        each(counters, report);
    return 0;
}

static void close_counters(struct ppw_probe_host *host)
{
    g_autofree struct counters *counters = host->state;

    for (unsigned i = 0; i < counters->cpus->len; i++)
        ppw_counted_close(&g_array_index(counters->cpus, struct ppw_counted, i));
    g_array_unref(counters->cpus);
    if (counters->threads)
        ppw_threads_free(counters->threads);
    if (counters->gauges)
        ppw_counting_close(counters->gauges);
    g_free(counters->gauges);
}

const struct ppw_probe ppw_counters_probe = {
    .name = "counters",
    .description = "Hardware, software and virtual counters, by thread or by CPU",
    .needs = "by CPU, kernel.perf_event_paranoid at 0 or less, or CAP_PERFMON",
    .options = "events,set,every,domain",
    .check = check,
    .open = open_counters,
    .read = read_counters,
    .drain = drain,
    .close = close_counters,
};

const struct ppw_probe ppw_cpu_time_probe = {
    .name = "cpu-time",
    .description = "The time that each of the program's threads spends on a CPU",
    .needs = "a command or a process",
    .answers = "CPU time,CPU load,CPU,CPU use,CPU usage",
    .rank = 30,
    .check = check_cpu_time,
    .open = open_cpu_time,
    .read = read_counters,
    .drain = drain,
    .close = close_counters,
};
