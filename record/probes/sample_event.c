#include "record/probes/sample_event.h"

#include "record/probes/samples.h"
#include "record/runtime/sample.h"

#include <asm/perf_regs.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define STACK_BYTES 8192
#define RING_BYTES PPW_SAMPLE_RING_BYTES

/* perf's numbers for the registers that unwinding needs, and DWARF's. */
static const struct {
    uint8_t perf, dwarf;
} registers[] = {
#ifdef __x86_64__
    { PERF_REG_X86_BX, 3 },  { PERF_REG_X86_BP, 6 },   { PERF_REG_X86_SP, 7 },
    { PERF_REG_X86_IP, 16 }, { PERF_REG_X86_R10, 10 }, { PERF_REG_X86_R13, 13 },
#else
    { PERF_REG_ARM64_X19, 19 }, { PERF_REG_ARM64_X29, 29 }, { PERF_REG_ARM64_LR, 30 },
    { PERF_REG_ARM64_SP, 31 },  { PERF_REG_ARM64_PC, 32 },
#endif
};

struct record {
    struct perf_event_header header;
    uint64_t ns, period;
    uint64_t abi, values[PPW_LENGTH(registers)];
    uint64_t stack_room;
    uint8_t stack[STACK_BYTES];
    uint64_t stack_bytes;
};

_Static_assert(PPW_QUIET_SAMPLES * sizeof(struct record) < RING_BYTES, "the ring is too small");

static bool send_signals(const struct ppw_lane *lane, long event)
{
    struct f_owner_ex owner = { F_OWNER_TID, lane->tid };

    return PPW_SYSCALL(SYS_fcntl, event, F_SETOWN_EX, &owner) == 0 &&
           PPW_SYSCALL(SYS_fcntl, event, F_SETSIG, PPW_SAMPLE_SIGNAL) == 0 &&
           PPW_SYSCALL(SYS_fcntl, event, F_SETFL, O_ASYNC) == 0;
}

void ppw_sample_event_make_quiet(struct perf_event_attr *attributes)
{
    attributes->sample_type =
        PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_stack_user = STACK_BYTES;
    attributes->use_clockid = attributes->watermark = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    attributes->wakeup_watermark = RING_BYTES;
    for (size_t i = 0; i < PPW_LENGTH(registers); i++)
        attributes->sample_regs_user |= UINT64_C(1) << registers[i].perf;
}

/* The mapping keeps the event alive, so the program loses no descriptor to it. */
bool ppw_sample_event_open(struct ppw_lane *lane, uint64_t period_ns, bool is_quiet)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    size_t size = getauxval(AT_PAGESZ) + (is_quiet ? RING_BYTES : 0);
    long page = -1;

    if (is_quiet)
        ppw_sample_event_make_quiet(&attributes);

    long event = PPW_SYSCALL(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (event < 0)
        return false;
    if (is_quiet || send_signals(lane, event))
        page = PPW_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    PPW_SYSCALL(SYS_close, event);
    if (page < 0)
        return false;
    lane->sampler.event = (struct perf_event_mmap_page *)page;
    lane->sampler.event_bytes = size;
    if (is_quiet) {
        lane->samples_read = 0;
        lane->samples_written = (const volatile uint64_t *)&lane->sampler.event->data_head;
    }
    return true;
}

void ppw_sample_event_close(struct ppw_lane *lane)
{
    lane->samples_written = &lane->samples_read;
    ppw_memory_unmap(lane->sampler.event, lane->sampler.event_bytes);
    lane->sampler.event = NULL;
}

static void copy_out(const uint8_t *ring, uint64_t position, void *to, size_t size)
{
    size_t at = position % RING_BYTES, first = size < RING_BYTES - at ? size : RING_BYTES - at;

    memcpy(to, ring + at, first);
    memcpy((uint8_t *)to + first, ring, size - first);
}

uint64_t ppw_sample_ring_read(struct ppw_lane *lane, struct perf_event_mmap_page *event,
                              size_t mapped_bytes, ppw_sample_taker *take, void *argument)
{
    const uint8_t *ring = (const uint8_t *)event + mapped_bytes - RING_BYTES;
    uint64_t written = __atomic_load_n(&event->data_head, __ATOMIC_ACQUIRE);
    struct record record;

    for (uint64_t at = event->data_tail; at < written; at += record.header.size) {
        copy_out(ring, at, &record.header, sizeof record.header);
        if (record.header.type != PERF_RECORD_SAMPLE || record.header.size != sizeof record)
            continue;
        copy_out(ring, at, &record, sizeof record);

        uint64_t now = ppw_ticks(), age_ns = (uint64_t)ppw_clock_ns(CLOCK_MONOTONIC) - record.ns;
        struct ppw_sample sample = { .ticks = now - ppw_ticks_from_ns(age_ns) };

        for (size_t i = 0; i < PPW_LENGTH(registers); i++)
            sample.start.registers[registers[i].dwarf] = record.values[i];
        sample.start.copy = record.stack;
        sample.start.copy_bytes = record.stack_bytes;
        take(lane, &sample, record.period, argument);
    }
    __atomic_store_n(&event->data_tail, written, __ATOMIC_RELEASE);
    return written;
}

struct drain {
    uint64_t weight_ns;
    bool is_enough;
};

static void add(struct ppw_lane *lane, struct ppw_sample *sample, uint64_t period, void *argument)
{
    struct drain *drain = argument;

    (void)period;
    sample->weight_ns = drain->weight_ns;
    /* One that is older than the last event fell inside the recorder, or in a pause. */
    drain->is_enough &= sample->ticks < lane->thread.last_ticks || ppw_sample_add(lane, sample) ||
                        sample->start.copy_bytes < STACK_BYTES;
}

bool ppw_sample_event_drain(struct ppw_lane *lane, uint64_t weight_ns)
{
    struct drain drain = { weight_ns, true };

    lane->samples_read =
        ppw_sample_ring_read(lane, lane->sampler.event, lane->sampler.event_bytes, add, &drain);
    return drain.is_enough;
}
