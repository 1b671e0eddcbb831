/* Gives each thread its meter, from the plan that ppwrun left in the spool's folder. */
#include "record/probes/meters.h"

#include "format/wire/settings.h"
#include "record/probes/sample_event.h"
#include "record/runtime/spool_file.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LEAST_PAGE_BYTES 4096
#define USED_SIGNAL_STACK (32 << 10)

struct ppw_meters ppw_meters;

static const struct ppw_spool_head *defined_in;
static struct ppw_meter *all; /* under the process's lock */

void ppw_meters_start(void)
{
    static char path[PATH_MAX];
    struct ppw_counter_plan *plan =
        ppw_process.settings.has_counters ? ppw_memory_map(sizeof *plan + 1) : NULL;

    if (!ppw_process.settings.has_counters)
        return;
    ppw_text_append(path, sizeof path, ppw_process.settings.spool_folder);
    ppw_text_append(path, sizeof path, "/" PPW_COUNTER_PLAN_FILE);
    if (!plan || ppw_file_read(path, (char *)plan, sizeof *plan + 1) != sizeof *plan) {
        ppw_trouble(PPW_TROUBLE_NO_METERS);
        return;
    }
    ppw_meters.plan = plan;
    ppw_memory_fills = true;
    ppw_meters.frame_bytes = sizeof(struct ppw_read_frame) + plan->count * sizeof(uint64_t);
}

static uint32_t define_text(const char *text)
{
    return *text ? ppw_define_string(text, strlen(text)) : PPW_SPOOL_NONE;
}

static uint32_t define(const struct ppw_counter_spec *spec)
{
    static const char *const domains[] = {
        [PPW_DOMAIN_USER] = "user", [PPW_DOMAIN_KERNEL] = "kernel", [PPW_DOMAIN_ALL] = "all"
    };
    bool is_virtual = ppw_source_is_virtual(spec->source);
    bool is_clock =
        !strcmp(spec->unit, "ns"); /* which runs on in the kernel, whatever it is told */
    const struct ppw_spool_meter record = {
        .name = define_text(spec->name),
        .unit = define_text(spec->unit),
        .backend = define_text(spec->source ? spec->backend : ""),
        .domain = define_text(
            spec->source && !is_virtual ? domains[is_clock ? PPW_DOMAIN_ALL : spec->domain] : ""),
        .problem = define_text(spec->problem),
        .scope = !is_virtual                         ? PPW_SCOPE_THREAD
                 : spec->source == PPW_SOURCE_MEMORY ? PPW_SCOPE_PROCESS
                                                     : PPW_SCOPE_HOST,
        .turn = spec->set,
        .is_level = ppw_source_is_level(spec->source),
    };

    return ppw_define(PPW_SPOOL_METERS, &record);
}

/* For a process's first thread. After a fork, the descriptors of the parent's meters are here. */
static void begin_process(void)
{
    for (; all; all = all->next)
        ppw_counting_abandon(&all->counting);
    defined_in = ppw_process.head;
    for (uint32_t i = 0; i < ppw_meters.plan->count; i++)
        ppw_meters.ids[i] = define(&ppw_meters.plan->counters[i]);
    ppw_virtuals_open();
}

/* A page that the recorder first touches amid a call would count as that call's fault. */
static void touch(void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += LEAST_PAGE_BYTES)
        __atomic_fetch_add((char *)memory + at, 0, __ATOMIC_RELAXED);
}

static void touch_own_pages(struct ppw_lane *lane)
{
    struct ppw_lane_scratch *scratch = lane->scratch;

    touch(scratch->side_stack + sizeof scratch->side_stack - LEAST_PAGE_BYTES - 1,
          LEAST_PAGE_BYTES + 1);
    touch(scratch->signal_stack + sizeof scratch->signal_stack - USED_SIGNAL_STACK,
          USED_SIGNAL_STACK + 1);
    touch(scratch->reading, 1);
}

static void survey(struct ppw_lane *lane, struct ppw_meter *meter, bool is_allowed)
{
    const struct ppw_counter_plan *plan = ppw_meters.plan;
    uint32_t sampled = 0;

    for (uint32_t i = 0; i < meter->counting.part_count; i++) {
        struct ppw_counting_part *part = &meter->counting.parts[i];

        if (part->is_sampled && part->page->data_head == part->page->data_tail) {
            meter->rings[meter->ring_count++] = part;
            sampled |= 1u << part->counter;
        }
    }
    if (is_allowed)
        ppw_counting_read(&meter->counting, meter->readings);
    for (uint32_t i = 0; i < plan->count; i++) {
        if (!plan->counters[i].source || ppw_source_is_virtual(plan->counters[i].source))
            continue;
        if (!is_allowed)
            meter->readings[i].error = EPERM;
        meter->open |= (uint32_t)!meter->readings[i].error << i;
        ppw_meter_note_state(lane, ppw_meters.ids[i], &meter->readings[i]);
    }
    meter->by_time = (meter->open & ~sampled) | ppw_meters.virtuals;
}

/* A seccomp filter that the program has installed may answer perf_event_open by killing it. */
static bool may_open(void)
{
    return ppw_meters.plan->is_filtered || PPW_SYSCALL(SYS_prctl, PR_GET_SECCOMP) <= 0;
}

static void start(struct ppw_lane *lane, void *unused)
{
    (void)unused;
    ppw_meter_catch_up(lane, false);
    ppw_counting_start(&lane->meter->counting);
}

void ppw_meters_thread_begin(struct ppw_lane *lane)
{
    struct ppw_meter *meter = ppw_meters.plan ? ppw_memory_map(sizeof *meter) : NULL;

    if (!meter)
        return;

    bool is_allowed = may_open();

    touch_own_pages(lane);
    ppw_mutex_lock(&ppw_process.lock);
    if (defined_in != ppw_process.head)
        begin_process();
    meter->lane = lane;
    meter->next = all;
    all = meter;
    ppw_mutex_unlock(&ppw_process.lock);
    if (is_allowed)
        ppw_counting_open(&meter->counting, ppw_meters.plan,
                          &(struct ppw_counting_options){ .choice = PPW_COUNT_EVENTS,
                                                          .is_guest = true,
                                                          .sampling = ppw_meter_sampling(),
                                                          .ring_bytes = PPW_SAMPLE_RING_BYTES });
    survey(lane, meter, is_allowed);
    meter->rotated_ticks = ppw_ticks();
    ppw_mutex_lock(&ppw_process.lock);
    lane->meter = meter;
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_aside(lane, start, NULL);
}

/* The thread may be running, so its keyed sums are not ours to change. */
static void take_last_counts(const struct ppw_meter *meter, bool is_caught_up)
{
    static struct ppw_counting scratch;
    static struct ppw_counter_reading readings[PPW_MAX_COUNTERS];
    static struct ppw_spool_counter last[PPW_MAX_COUNTERS];
    struct ppw_spool_array *array = &meter->lane->thread.last_counts;
    uint32_t count = 0;

    if (!is_caught_up)
        ppw_counting_peek(&meter->counting, &scratch, readings);
    PPW_EACH_BIT(i, meter->open)
    {
        if (!is_caught_up && readings[i].error)
            continue;

        /* While it is held, what it counts is the recorder's. */
        uint64_t raw =
            is_caught_up || PPW_LOAD(meter->is_held) ? PPW_LOAD(meter->seen[i]) : readings[i].value;

        last[count++] = (struct ppw_spool_counter){
            .kind = PPW_COUNTER_METER_LAST,
            .key = ppw_meters.ids[i],
            .amounts.sums = { (int64_t)(raw - PPW_LOAD(meter->dropped[i])) },
        };
    }
    array->offset = count ? ppw_spool_append(last, count * sizeof *last, false) : 0;
    array->count = array->offset ? count : 0;
}

void ppw_meters_take_last_counts(const struct ppw_lane *caught_up)
{
    if (!ppw_meters.plan)
        return;
    ppw_mutex_lock(&ppw_process.lock);
    for (const struct ppw_meter *meter = all; meter; meter = meter->next)
        if (meter->lane->meter == meter)
            take_last_counts(meter, meter->lane == caught_up);
    ppw_mutex_unlock(&ppw_process.lock);
}

void ppw_meters_thread_end(struct ppw_lane *lane)
{
    struct ppw_meter *meter = lane->meter, **link = &all;

    if (!meter)
        return;
    /* A thread that exits may be reading these descriptors, whose numbers the program gets next. */
    ppw_mutex_lock(&ppw_process.lock);
    lane->meter = NULL;
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_counting_close(&meter->counting);
    ppw_mutex_lock(&ppw_process.lock);
    while (*link != meter)
        link = &(*link)->next;
    *link = meter->next;
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_memory_unmap(meter->frames, meter->frame_capacity * ppw_meters.frame_bytes);
    ppw_memory_unmap(meter->paces, meter->pace_capacity * sizeof *meter->paces);
    ppw_memory_unmap(meter, sizeof *meter);
}
