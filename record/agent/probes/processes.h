/* Keeps a stream, and one of its files in /proc, for the target and each of its descendants. */
#pragma once

#include "record/agent/probes/family.h"
#include "record/agent/probes/include/ppw_probe.h"

#include <glib.h>

#define PPW_PROCESS_NUMBERS 4

struct ppw_process {
    int32_t pid, parent, stream;
    int file, name_file;
    bool is_gone;
    /* The probe's own, and zero at first: */
    uint64_t seen[PPW_PROCESS_NUMBERS], totals[PPW_PROCESS_NUMBERS];
    uint64_t owed[PPW_PROCESS_NUMBERS], latest[PPW_PROCESS_NUMBERS];
    bool is_held;
};

struct ppw_processes {
    struct ppw_probe_host *host;
    const char *file_name;
    struct ppw_family *family; /* NULL without a target */
    GPtrArray *all;            /* parents before their children */
    GHashTable *by_pid;
    uint64_t updated_ns; /* a process that is found was born since then */
};

/* Returns 0, or the errno of the target's own file. */
int ppw_processes_open(struct ppw_processes *processes, struct ppw_probe_host *host,
                       const char *file_name);
void ppw_processes_close(struct ppw_processes *processes);

/* Forgets those that have gone, and finds new ones. */
void ppw_processes_update(struct ppw_processes *processes);
/* What its file says, as ppw_file_reread() lends it. NULL if it has gone or may not be read. */
const char *ppw_process_read(const struct ppw_processes *processes, struct ppw_process *process);
