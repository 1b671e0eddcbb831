#include "record/agent/probes/devices.h"

#include "record/agent/probes/files.h"
#include "record/agent/probes/reporting.h"

#include <errno.h>
#include <string.h>

#define COLUMNS 10

struct device {
    bool counts;
    unsigned turn; /* when it was last there */
    uint64_t numbers[COLUMNS];
};

static void take_line(struct ppw_devices *devices, char *line)
{
    const struct ppw_device_file *layout = devices->layout;
    uint64_t numbers[COLUMNS];
    char *rest = NULL, *name = strtok_r(line, " :", &rest);

    for (unsigned i = 0; name && i < layout->words_before_name; i++)
        name = strtok_r(NULL, " :", &rest);
    if (!name || !ppw_text_numbers(rest, numbers, COLUMNS))
        return;

    struct device *device = g_hash_table_lookup(devices->known, name);

    if (!device) {
        device = g_new0(struct device, 1);
        device->counts = *devices->wanted ? g_strv_contains((const char **)devices->wanted, name)
                                          : !layout->is_usual || layout->is_usual(name);
        memcpy(device->numbers, numbers, sizeof numbers);
        g_hash_table_insert(devices->known, g_strdup(name), device);
    }
    for (unsigned i = 0; device->counts && i < PPW_DEVICE_COUNTERS; i++) {
        unsigned column = layout->columns[i];

        if (numbers[column] > device->numbers[column])
            devices->totals[i] += (numbers[column] - device->numbers[column]) * layout->factors[i];
    }
    memcpy(device->numbers, numbers, sizeof numbers);
    device->turn = devices->turn;
}

static int has_gone(void *name, void *device, void *devices)
{
    (void)name;
    return ((struct device *)device)->turn != ((struct ppw_devices *)devices)->turn;
}

static int refuse_file(struct ppw_probe_host *host, const struct ppw_device_file *layout)
{
    return host->fail(host, "cannot read %s: %s", layout->path, g_strerror(errno));
}

static int update(struct ppw_devices *devices, struct ppw_probe_host *host)
{
    char *text = ppw_file_reread(devices->file);

    if (!text)
        return refuse_file(host, devices->layout);
    devices->turn++;
    while (text)
        take_line(devices, strsep(&text, "\n"));
    g_hash_table_foreach_remove(devices->known, has_gone, devices);
    return 0;
}

int ppw_devices_check(struct ppw_probe_host *host, const struct ppw_device_file *layout)
{
    return ppw_file_text("%s", layout->path) ? 0 : refuse_file(host, layout);
}

static int refuse_name(const struct ppw_devices *devices, struct ppw_probe_host *host,
                       const char *name)
{
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(devices->known, NULL);
    g_autofree char *list = g_strjoinv(", ", names);

    return host->fail(host, "there is no device '%s', only %s", name, list);
}

int ppw_devices_open(struct ppw_devices *devices, struct ppw_probe_host *host,
                     const struct ppw_device_file *layout, int file)
{
    g_autofree char *list = ppw_option_list(host, "devices");

    *devices = (struct ppw_devices){
        .layout = layout,
        .file = file,
        .wanted = g_strsplit(list, ",", -1),
        .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (update(devices, host))
        return -1;
    for (char **name = devices->wanted; *name; name++)
        if (!g_hash_table_contains(devices->known, g_strstrip(*name)))
            return refuse_name(devices, host, *name);
    g_hash_table_remove_all(devices->known);
    devices->first_counter = ppw_add_counters(host, layout->counters, PPW_DEVICE_COUNTERS);
    devices->stream = ppw_open_host_stream(host);
    return 0;
}

int ppw_devices_read(struct ppw_devices *devices, struct ppw_probe_host *host)
{
    if (update(devices, host))
        return -1;
    ppw_report_row(host, devices->stream, devices->first_counter, devices->totals,
                   PPW_DEVICE_COUNTERS);
    return 0;
}

void ppw_devices_close(struct ppw_devices *devices)
{
    ppw_file_close(devices->file);
    g_strfreev(devices->wanted);
    g_hash_table_unref(devices->known);
}
