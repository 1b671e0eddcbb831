/* Adds up a file that has a line of totals for each device, of which some may come and go. */
#pragma once

#include "record/agent/probes/include/ppw_probe.h"

#include <glib.h>
#include <stdbool.h>

#define PPW_DEVICE_COUNTERS 4

struct ppw_device_file {
    const char *path;
    unsigned words_before_name;
    struct ppw_probe_counter counters[PPW_DEVICE_COUNTERS];
    unsigned columns[PPW_DEVICE_COUNTERS]; /* from 0, after the name */
    unsigned factors[PPW_DEVICE_COUNTERS];
    bool (*is_usual)(const char *name); /* counts unless the option `devices` names some */
};

struct ppw_devices {
    const struct ppw_device_file *layout;
    int file;
    char **wanted;
    GHashTable *known;
    unsigned turn;
    int32_t stream, first_counter;
    uint64_t totals[PPW_DEVICE_COUNTERS];
};

/* These return what a probe's functions do. The first takes the descriptor. */
int ppw_devices_open(struct ppw_devices *devices, struct ppw_probe_host *host,
                     const struct ppw_device_file *layout, int file);
int ppw_devices_read(struct ppw_devices *devices, struct ppw_probe_host *host);
int ppw_devices_check(struct ppw_probe_host *host, const struct ppw_device_file *layout);
void ppw_devices_close(struct ppw_devices *devices);
