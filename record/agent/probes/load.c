/* The probe `load`: how busy each CPU is. */
#include "record/agent/probes/catalog.h"
#include "record/agent/probes/files.h"
#include "record/agent/probes/reporting.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define PATH "/proc/stat"
#define TIME(name_)                                                           \
    {                                                                         \
        .name = (name_), .unit = "ns", .owner = PPW_PROBE_CPU, .source = PATH \
    }

enum column {
    CPU,
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IO_WAIT,
    IRQ,
    SOFT_IRQ,
    STEAL,
    COLUMNS
};
enum counter {
    LOAD,
    USER_TIME,
    SYSTEM_TIME,
    IDLE_TIME,
    STOLEN_TIME,
    COUNTERS
};

static const struct ppw_probe_counter counters[COUNTERS] = {
    { .name = "load",
      .unit = "%",
      .kind = PPW_PROBE_LEVEL,
      .owner = PPW_PROBE_CPU,
      .source = PATH },
    TIME("user-time"),
    TIME("system-time"),
    TIME("idle-time"),
    TIME("stolen-time"),
};

struct core {
    bool is_known;
    int32_t stream;
    uint64_t ticks[COUNTERS], row[COUNTERS];
};

struct load {
    int file;
    uint64_t tick_ns;
    GArray *cores; /* by number */
};

static int check(struct ppw_probe_host *host)
{
    const char *text = ppw_file_text(PATH);

    if (!text)
        return host->fail(host, "cannot read " PATH ": %s", g_strerror(errno));
    return strstr(text, "\ncpu") ? 0 : host->fail(host, PATH " lists no CPU");
}

static int open_load(struct ppw_probe_host *host)
{
    struct load *load = host->state = g_new(struct load, 1);

    *load = (struct load){ ppw_file_open(PATH), 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK),
                           g_array_new(false, true, sizeof(struct core)) };
    ppw_add_counters(host, counters, COUNTERS);
    return 0;
}

static void report_core(struct ppw_probe_host *host, const uint64_t ticks[COLUMNS])
{
    struct load *load = host->state;
    uint64_t rises[COUNTERS] = { 0 }, all = 0;
    const uint64_t times[COUNTERS] = { 0, ticks[USER] + ticks[NICE],
                                       ticks[SYSTEM] + ticks[IRQ] + ticks[SOFT_IRQ],
                                       ticks[IDLE] + ticks[IO_WAIT], ticks[STEAL] };

    if (ticks[CPU] >= load->cores->len)
        g_array_set_size(load->cores, ticks[CPU] + 1);

    struct core *core = &g_array_index(load->cores, struct core, ticks[CPU]);

    /* A CPU that comes online later starts from where it stands. */
    if (!core->is_known)
        core->stream = host->open_stream(
            host, &(struct ppw_probe_stream){ .owner = PPW_PROBE_CPU, .cpu = (int32_t)ticks[CPU] });
    for (unsigned i = USER_TIME; i < COUNTERS; i++) {
        rises[i] = core->is_known && times[i] > core->ticks[i] ? times[i] - core->ticks[i] : 0;
        core->ticks[i] = MAX(core->ticks[i], times[i]);
        core->row[i] += rises[i] * load->tick_ns;
        all += rises[i];
    }
    core->is_known = true;
    if (!all) /* the kernel's figures have not moved, which is not the same as idle */
        return;
    core->row[LOAD] = (100 * (all - rises[IDLE_TIME]) + all / 2) / all;
    ppw_report_row(host, core->stream, 0, core->row, COUNTERS);
}

static int read_load(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    const char *line = ppw_file_reread(((struct load *)host->state)->file);
    uint64_t ticks[COLUMNS];

    (void)moment;
    if (!line)
        return host->fail(host, "cannot read " PATH ": %s", g_strerror(errno));
    while ((line = strchr(line, '\n')) && g_str_has_prefix(++line, "cpu"))
        if (ppw_text_numbers(line + strlen("cpu"), ticks, COLUMNS) && ticks[CPU] <= UINT16_MAX)
            report_core(host, ticks);
    return 0;
}

static void close_load(struct ppw_probe_host *host)
{
    g_autofree struct load *load = host->state;

    ppw_file_close(load->file);
    g_array_unref(load->cores);
}

const struct ppw_probe ppw_load_probe = {
    .name = "load",
    .description = "The load of each CPU, from " PATH,
    .answers = "CPU load,CPU,CPU use,CPU usage,load per core",
    .rank = 50,
    .check = check,
    .open = open_load,
    .read = read_load,
    .close = close_load,
};
