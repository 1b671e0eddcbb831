/* perf events that write records into a ring on each CPU, and the reading of those rings. */
#pragma once

#include "record/agent/probes/include/ppw_probe.h"

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#define PPW_EVERY_TASK (-1)

/* Events of one tag share a CPU's ring. */
struct ppw_ring_event {
    int descriptor;
    unsigned tag;
};

struct ppw_rings {
    struct ppw_probe_host *host;
    GArray *cpus;
    GArray *events; /* of struct ppw_ring_event */
    GArray *rings, *pending;
};

struct ppw_record {
    const struct perf_event_header *header;
    const void *body; /* a sample's starts after its pid, tid and time */
    size_t size;      /* of the body */
    uint64_t time_ns;
    int32_t pid, tid; /* of the task that ran as it was written */
    int cpu;
    unsigned tag;
};

/* The bodies of PERF_RECORD_FORK and PERF_RECORD_EXIT, and of PERF_RECORD_COMM. */
struct ppw_task_record {
    int32_t pid, parent_pid, tid, parent_tid;
};

struct ppw_name_record {
    int32_t pid, tid;
    char name[];
};

void ppw_rings_open(struct ppw_rings *rings, struct ppw_probe_host *host);
void ppw_rings_close(struct ppw_rings *rings);

/* Opens an event on each CPU, for a thread and all that it starts from now on, or for every task.
 * The host watches the rings. It returns 0 or an errno. A sample may add only PERF_SAMPLE_RAW. */
int ppw_rings_add(struct ppw_rings *rings, const struct perf_event_attr *event, int32_t tid,
                  unsigned tag, size_t ring_bytes);
/* Visits, in order, the records up to the host's `now_ns`. False if a ring was spoilt. */
bool ppw_rings_drain(struct ppw_rings *rings,
                     void (*visit)(const struct ppw_record *record, void *data), void *data);

/* The record at `*position` of any ring, which it steps over; NULL at the end. It is lent until the
 * next call. */
const struct perf_event_header *ppw_ring_next(const struct perf_event_mmap_page *page,
                                              uint64_t *position);
/* Lets the kernel write over all that lies before. */
void ppw_ring_release(struct perf_event_mmap_page *page, uint64_t position);

/* 0, or why an event that counts nothing cannot be opened for a whole CPU. */
int ppw_perf_try_cpu(void);
/* kernel.perf_event_paranoid, or 2 if it cannot be read. */
int ppw_perf_paranoia(void);
