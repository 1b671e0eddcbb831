#include "record/agent/probes/rings.h"

#include "format/wire/compare.h"
#include "record/agent/probes/files.h"
#include "record/counters/names.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct ring {
    struct perf_event_mmap_page *page;
    size_t mapped_bytes;
    int descriptor, cpu;
    unsigned tag;
    uint64_t end; /* of what this drain takes */
};

struct pending {
    uint64_t time_ns, position;
    const struct ring *ring;
};

/* It begins a sample, and ends any other record. */
struct stamp {
    int32_t pid, tid;
    uint64_t time_ns;
};

static int open_event(struct perf_event_attr *event, int32_t tid, int cpu)
{
    event->size = sizeof *event;
    return (int)syscall(SYS_perf_event_open, event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int ppw_perf_try_cpu(void)
{
    if (ppw_perf_is_fatal())
        return EPERM;

    struct perf_event_attr nothing = { .type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_DUMMY,
                                       .exclude_kernel = true,
                                       .exclude_hv = true };
    int descriptor = open_event(&nothing, PPW_EVERY_TASK, sched_getcpu());

    ppw_file_close(descriptor);
    return descriptor < 0 ? errno : 0;
}

int ppw_perf_paranoia(void)
{
    const char *text = ppw_file_text("/proc/sys/kernel/perf_event_paranoid");

    return text ? (int)strtol(text, NULL, 10) : 2;
}

void ppw_rings_open(struct ppw_rings *rings, struct ppw_probe_host *host)
{
    *rings = (struct ppw_rings){ host, ppw_online_cpus(),
                                 g_array_new(false, false, sizeof(struct ppw_ring_event)),
                                 g_array_new(false, false, sizeof(struct ring)),
                                 g_array_new(false, false, sizeof(struct pending)) };
}

static struct ring *ring_at(const struct ppw_rings *rings, unsigned index)
{
    return &g_array_index(rings->rings, struct ring, index);
}

void ppw_rings_close(struct ppw_rings *rings)
{
    for (unsigned i = 0; i < rings->rings->len; i++)
        munmap(ring_at(rings, i)->page, ring_at(rings, i)->mapped_bytes);
    for (unsigned i = 0; i < rings->events->len; i++)
        close(g_array_index(rings->events, struct ppw_ring_event, i).descriptor);
    g_array_unref(rings->cpus);
    g_array_unref(rings->events);
    g_array_unref(rings->rings);
    g_array_unref(rings->pending);
}

static int give_ring(struct ppw_rings *rings, struct ring ring, size_t ring_bytes)
{
    size_t page_bytes = (size_t)getpagesize();

    for (unsigned i = 0; i < rings->rings->len; i++)
        if (ring_at(rings, i)->tag == ring.tag && ring_at(rings, i)->cpu == ring.cpu)
            return ioctl(ring.descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring_at(rings, i)->descriptor)
                       ? errno
                       : 0;
    ring.mapped_bytes = page_bytes + MAX(ring_bytes, page_bytes);
    ring.page =
        mmap(NULL, ring.mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, 0);
    if (ring.page == MAP_FAILED)
        return errno == EPERM ? ENOMEM : errno; /* of the memory that a user may lock */
    g_array_append_val(rings->rings, ring);
    return rings->host->watch(rings->host, ring.descriptor);
}

int ppw_rings_add(struct ppw_rings *rings, const struct perf_event_attr *event, int32_t tid,
                  unsigned tag, size_t ring_bytes)
{
    struct perf_event_attr whole = *event;
    unsigned before = rings->events->len;
    int error = 0;

    whole.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    whole.sample_id_all = whole.use_clockid = true;
    whole.clockid = CLOCK_MONOTONIC;
    whole.inherit = tid != PPW_EVERY_TASK;
    for (unsigned i = 0; !error && i < rings->cpus->len; i++) {
        int cpu = g_array_index(rings->cpus, int, i);
        struct ppw_ring_event opened = { ppw_descriptor_keep(open_event(&whole, tid, cpu)), tag };

        if (opened.descriptor < 0) {
            error = errno == ENOENT ? 0 : errno; /* it is for another kind of core */
            continue;
        }
        g_array_append_val(rings->events, opened);
        error = give_ring(rings,
                          (struct ring){ .descriptor = opened.descriptor, .cpu = cpu, .tag = tag },
                          ring_bytes);
    }
    return error || rings->events->len > before ? error : ENOENT;
}

const struct perf_event_header *ppw_ring_next(const struct perf_event_mmap_page *page,
                                              uint64_t *position)
{
    static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
    uint64_t left = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) - *position;
    const char *data = (const char *)page + page->data_offset;
    uint64_t offset = *position & (page->data_size - 1), room = page->data_size - offset;
    const struct perf_event_header *header = (const void *)(data + offset);

    if (!left || header->size < sizeof *header || header->size % sizeof(uint64_t) ||
        header->size > MIN(left, page->data_size))
        return NULL;
    *position += header->size;
    if (header->size <= room)
        return header;
    memcpy(joined, header, room);
    memcpy((char *)joined + room, data, header->size - room);
    return (const void *)joined;
}

void ppw_ring_release(struct perf_event_mmap_page *page, uint64_t position)
{
    __atomic_store_n(&page->data_tail, position, __ATOMIC_RELEASE);
}

static bool describe(const struct ring *ring, const struct perf_event_header *header,
                     struct ppw_record *record)
{
    if (!header || header->size < sizeof *header + sizeof(struct stamp))
        return false;

    const char *body = (const char *)(header + 1);
    size_t size = header->size - sizeof *header - sizeof(struct stamp);
    bool is_sample = header->type == PERF_RECORD_SAMPLE;
    const struct stamp *stamp = (const void *)(is_sample ? body : body + size);

    *record = (struct ppw_record){ header,     body + (is_sample ? sizeof *stamp : 0),
                                   size,       stamp->time_ns,
                                   stamp->pid, stamp->tid,
                                   ring->cpu,  ring->tag };
    return true;
}

/* Threads that end at one instant may write over each other's records, from different CPUs. */
static bool gather(struct ppw_rings *rings, struct ring *ring)
{
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    struct ppw_record record;

    for (ring->end = ring->page->data_tail; ring->end < head;) {
        uint64_t next = ring->end;

        if (!describe(ring, ppw_ring_next(ring->page, &next), &record) ||
            record.time_ns / 1000 > rings->host->now_ns / 1000 + G_TIME_SPAN_MINUTE) {
            ring->end = head;
            return false;
        }
        if (record.time_ns > rings->host->now_ns)
            break;
        g_array_append_vals(rings->pending, &(struct pending){ record.time_ns, ring->end, ring },
                            1);
        ring->end = next;
    }
    return true;
}

static int by_time(const void *one, const void *other)
{
    const struct pending *a = one, *b = other;

    return PPW_COMPARE(a->time_ns, b->time_ns);
}

bool ppw_rings_drain(struct ppw_rings *rings,
                     void (*visit)(const struct ppw_record *record, void *data), void *data)
{
    struct ppw_record record;
    bool is_sound = true;

    g_array_set_size(rings->pending, 0);
    for (unsigned i = 0; i < rings->rings->len; i++)
        is_sound &= gather(rings, ring_at(rings, i));
    g_array_sort(rings->pending, by_time);
    for (unsigned i = 0; i < rings->pending->len; i++) {
        struct pending next = g_array_index(rings->pending, struct pending, i);

        if (describe(next.ring, ppw_ring_next(next.ring->page, &next.position), &record))
            visit(&record, data);
    }
    for (unsigned i = 0; i < rings->rings->len; i++)
        ppw_ring_release(ring_at(rings, i)->page, ring_at(rings, i)->end);
    return is_sound;
}
