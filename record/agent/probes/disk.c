/* The probe `disk`: what the host's disks, and each of the target's processes, read and write. */
#include "record/agent/probes/catalog.h"
#include "record/agent/probes/devices.h"
#include "record/agent/probes/files.h"
#include "record/agent/probes/processes.h"
#include "record/agent/probes/reporting.h"

#include <unistd.h>

#define PATH "/proc/diskstats"
#define SECTOR_BYTES 512

/* Partitions, loops and RAID would count the same bytes again. */
static bool is_whole_disk(const char *name)
{
    g_autofree char *folder = g_strdelimit(g_strdup(name), "/", '!');
    g_autofree char *path = g_strdup_printf("/sys/block/%s/device", folder);

    return access(path, F_OK) == 0;
}

static const struct ppw_device_file disks = {
    .path = PATH,
    .words_before_name = 2,
    .counters = { { .name = "disk-read", .unit = "bytes", .source = PATH },
                  { .name = "disk-written", .unit = "bytes", .source = PATH },
                  { .name = "disk-reads", .source = PATH },
                  { .name = "disk-writes", .source = PATH } },
    .columns = { 2, 6, 0, 4 },
    .factors = { SECTOR_BYTES, SECTOR_BYTES, 1, 1 },
    .is_usual = is_whole_disk,
};

static const struct {
    const char *name, *label;
} of_process[PPW_PROCESS_NUMBERS] = {
    { "io-read", "rchar:" },
    { "io-written", "wchar:" },
    { "storage-read", "read_bytes:" },
    { "storage-written", "write_bytes:" },
};

struct disk {
    struct ppw_devices devices;
    struct ppw_processes processes;
};

static int check(struct ppw_probe_host *host)
{
    return ppw_devices_check(host, &disks);
}

static int open_disk(struct ppw_probe_host *host)
{
    struct disk *disk = host->state = g_new(struct disk, 1);
    int error = ppw_processes_open(&disk->processes, host, "io");
    g_autofree char *problem =
        error ? g_strdup_printf("cannot read /proc/%d/io: %s", host->pid, g_strerror(error)) : NULL;

    for (unsigned i = 0; host->pid && i < PPW_PROCESS_NUMBERS; i++)
        host->add_counter(host, &(struct ppw_probe_counter){ .name = of_process[i].name,
                                                             .unit = "bytes",
                                                             .owner = PPW_PROBE_PROCESS,
                                                             .source = "/proc/PID/io",
                                                             .problem = problem });
    return ppw_devices_open(&disk->devices, host, &disks, ppw_file_open(PATH));
}

/* The kernel adds a child's figures to those of the parent that waits for it, so what the child's
 * own readings have shown is taken off the parent's. */
static void bequeath(const struct ppw_processes *processes, const struct ppw_process *child)
{
    struct ppw_process *parent =
        g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(child->parent));

    for (unsigned i = 0; parent && i < PPW_PROCESS_NUMBERS; i++)
        parent->owed[i] += child->seen[i] + child->owed[i];
}

static void read_process(const struct ppw_processes *processes, struct ppw_process *process)
{
    const char *text = ppw_process_read(processes, process);

    for (unsigned i = 0; text && i < PPW_PROCESS_NUMBERS; i++)
        ppw_text_labelled(text, of_process[i].label, &process->latest[i]);
}

/* A parent that shows less than it owes was read just before it waited, so its rise is held back
 * for a turn. If it still does, it never waited. */
static void settle(const struct ppw_processes *processes, struct ppw_process *process, bool is_last)
{
    bool is_short = false;

    for (unsigned i = 0; i < PPW_PROCESS_NUMBERS; i++)
        is_short |= process->latest[i] < process->seen[i] + process->owed[i];
    process->is_held = is_short && !process->is_held && !is_last;
    for (unsigned i = 0; !process->is_held && i < PPW_PROCESS_NUMBERS; i++) {
        if (process->latest[i] > process->seen[i])
            process->totals[i] +=
                process->latest[i] - process->seen[i] - (is_short ? 0 : process->owed[i]);
        process->seen[i] = process->latest[i];
        process->owed[i] = 0;
    }
    ppw_report_row(processes->host, process->stream, 0, process->totals, PPW_PROCESS_NUMBERS);
}

/* Parents are read first, so a child that a parent's figures include is seen to have gone. */
static int read_disk(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    struct disk *disk = host->state;
    const GPtrArray *all = disk->processes.all;

    ppw_processes_update(&disk->processes);
    for (unsigned i = 0; i < all->len; i++)
        read_process(&disk->processes, all->pdata[i]);
    for (unsigned i = all->len; i--;) {
        struct ppw_process *process = all->pdata[i];

        if (process->is_gone)
            bequeath(&disk->processes, process);
        else
            settle(&disk->processes, process, moment != PPW_PROBE_PERIOD);
    }
    return ppw_devices_read(&disk->devices, host);
}

static void close_disk(struct ppw_probe_host *host)
{
    g_autofree struct disk *disk = host->state;

    ppw_devices_close(&disk->devices);
    ppw_processes_close(&disk->processes);
}

const struct ppw_probe ppw_disk_probe = {
    .name = "disk",
    .description =
        "Bytes read and written by the host's disks, and by the program and its children",
    .options = "devices",
    .answers = "disk use,disk usage,IO",
    .rank = 50,
    .check = check,
    .open = open_disk,
    .read = read_disk,
    .close = close_disk,
};
