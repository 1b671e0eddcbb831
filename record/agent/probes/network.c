/* The probe `network`: what the interfaces of the target's network namespace carry. */
#include "record/agent/probes/catalog.h"
#include "record/agent/probes/devices.h"
#include "record/agent/probes/files.h"

#define PATH "/proc/net/dev"

static const struct ppw_device_file interfaces = {
    .path = PATH,
    .counters = { { .name = "net-received", .unit = "bytes", .source = PATH },
                  { .name = "net-sent", .unit = "bytes", .source = PATH },
                  { .name = "packets-received", .source = PATH },
                  { .name = "packets-sent", .source = PATH } },
    .columns = { 0, 8, 1, 9 },
    .factors = { 1, 1, 1, 1 },
};

static int check(struct ppw_probe_host *host)
{
    return ppw_devices_check(host, &interfaces);
}

static int open_network(struct ppw_probe_host *host)
{
    host->state = g_new(struct ppw_devices, 1);
    return ppw_devices_open(host->state, host, &interfaces,
                            host->pid ? ppw_file_open("/proc/%d/net/dev", host->pid)
                                      : ppw_file_open(PATH));
}

static int read_network(struct ppw_probe_host *host, enum ppw_probe_moment moment)
{
    (void)moment;
    return ppw_devices_read(host->state, host);
}

static void close_network(struct ppw_probe_host *host)
{
    ppw_devices_close(host->state);
    g_free(host->state);
}

const struct ppw_probe ppw_network_probe = {
    .name = "network",
    .description = "Bytes and packets through the host's network interfaces",
    .options = "devices",
    .answers = "network use,network usage,net",
    .rank = 50,
    .check = check,
    .open = open_network,
    .read = read_network,
    .close = close_network,
};
