/* The probe `memory`: what the host and each of the target's processes use. */
#include "record/agent/probes/catalog.h"
#include "record/agent/probes/files.h"
#include "record/agent/probes/processes.h"
#include "record/agent/probes/reporting.h"

#include <errno.h>
#include <unistd.h>

#define PATH "/proc/meminfo"
#define BYTES(name_, owner_, source_)                                                 \
    {                                                                                 \
        .name = (name_), .unit = "bytes", .kind = PPW_PROBE_LEVEL, .owner = (owner_), \
        .source = (source_)                                                           \
    }

static const struct ppw_probe_counter of_process[] = {
    BYTES("memory", PPW_PROBE_PROCESS, "/proc/PID/statm"),
    BYTES("virtual-memory", PPW_PROBE_PROCESS, "/proc/PID/statm"),
};

static const struct ppw_probe_counter of_host[] = {
    BYTES("memory-used", PPW_PROBE_HOST, PATH),
    BYTES("memory-available", PPW_PROBE_HOST, PATH),
    BYTES("swap-used", PPW_PROBE_HOST, PATH),
};

struct memory {
    int file;
    int32_t stream, first_of_host;
    struct ppw_processes processes;
};

static int take_host_row(struct ppw_probe_host *host, const char *text, uint64_t row[3])
{
    uint64_t total_kb, available_kb, swap_kb = 0, free_swap_kb = 0;

    if (!text)
        return host->fail(host, "cannot read " PATH ": %s", g_strerror(errno));
    if (!ppw_text_labelled(text, "MemTotal:", &total_kb) ||
        !ppw_text_labelled(text, "MemAvailable:", &available_kb))
        return host->fail(host, PATH " does not say how much memory is available");
    ppw_text_labelled(text, "SwapTotal:", &swap_kb);
    ppw_text_labelled(text, "SwapFree:", &free_swap_kb);
    row[0] = (total_kb - MIN(available_kb, total_kb)) * 1024;
    row[1] = available_kb * 1024;
    row[2] = (swap_kb - MIN(free_swap_kb, swap_kb)) * 1024;
    return 0;
}

static int check(struct ppw_probe_host *host)
{
    uint64_t row[G_N_ELEMENTS(of_host)];

    return take_host_row(host, ppw_file_text(PATH), row);
}

static int open_memory(struct ppw_probe_host *host)
{
    struct memory *memory = host->state = g_new0(struct memory, 1);
    int error = ppw_processes_open(&memory->processes, host, "statm");

    memory->file = ppw_file_open(PATH);
    if (error)
        return host->fail(host, "cannot read /proc/%d/statm: %s", host->pid, g_strerror(error));
    if (host->pid)
        ppw_add_counters(host, of_process, G_N_ELEMENTS(of_process));
    memory->first_of_host = ppw_add_counters(host, of_host, G_N_ELEMENTS(of_host));
    memory->stream = ppw_open_host_stream(host);
    return 0;
}

static int read_memory(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    struct memory *memory = host->state;
    uint64_t row[G_N_ELEMENTS(of_host)] = { 0 }, pages[2], page = (uint64_t)getpagesize();

    (void)moment;
    ppw_processes_update(&memory->processes);
    for (unsigned i = 0; i < memory->processes.all->len; i++) {
        struct ppw_process *process = memory->processes.all->pdata[i];

        /* One that has ended, but has not been waited for, says 0. */
        if (ppw_text_numbers(ppw_process_read(&memory->processes, process), pages, 2) && pages[0])
            ppw_report_row(host, process->stream, 0,
                           (uint64_t[]){ pages[1] * page, pages[0] * page }, 2);
    }
    if (take_host_row(host, ppw_file_reread(memory->file), row))
        return -1;
    ppw_report_row(host, memory->stream, memory->first_of_host, row, G_N_ELEMENTS(row));
    return 0;
}

static void close_memory(struct ppw_probe_host *host)
{
    g_autofree struct memory *memory = host->state;

    ppw_file_close(memory->file);
    ppw_processes_close(&memory->processes);
}

const struct ppw_probe ppw_memory_probe = {
    .name = "memory",
    .description = "The memory of the host, and of the program and its children",
    .answers = "memory use,memory usage",
    .rank = 50,
    .check = check,
    .open = open_memory,
    .read = read_memory,
    .close = close_memory,
};
