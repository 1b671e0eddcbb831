/* perf events, in groups that are switched and read as one. */
#include "record/counters/parts.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static bool is_own_thread(const struct ppw_counting_options *options)
{
    return !options->tid && !options->is_cpu_wide && !options->inherits;
}

static bool is_software(const struct ppw_counter_part *part)
{
    return part->pmu == PERF_TYPE_SOFTWARE;
}

static bool may_sample(const struct ppw_counting *counting, const struct ppw_counting_part *event)
{
    const struct ppw_counter_part *part = event->part;

    if (counting->options.samples_first_only)
        return counting->options.sampling && !event->counter;
    return counting->options.sampling && !counting->options.inherits && part->weight > 0 &&
           (part->type != PERF_TYPE_SOFTWARE || part->config[0] > PERF_COUNT_SW_TASK_CLOCK);
}

void ppw_part_attributes(const struct ppw_counter_spec *spec, const struct ppw_counter_part *part,
                         struct perf_event_attr *attributes)
{
    attributes->size = sizeof *attributes;
    attributes->type = part->type;
    attributes->config = part->config[0];
    attributes->config1 = part->config[1];
    attributes->config2 = part->config[2];
    attributes->exclude_user = !(spec->domain & PPW_DOMAIN_USER);
    attributes->exclude_kernel = !(spec->domain & PPW_DOMAIN_KERNEL);
    attributes->exclude_hv = spec->domain != PPW_DOMAIN_ALL;
}

static long open_event(const struct ppw_counting *counting, const struct ppw_counting_part *event,
                       int group)
{
    const struct ppw_counting_options *options = &counting->options;
    const struct ppw_counter_spec *spec = ppw_part_spec(counting, event);
    struct perf_event_attr attributes = { 0 };

    if (event->is_sampled)
        attributes = *options->sampling;
    ppw_part_attributes(spec, event->part, &attributes);
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = group < 0;
    attributes.enable_on_exec = group < 0 && options->starts_on_exec && spec->set <= 1;
    attributes.inherit = options->inherits;
    if (options->sampling) { /* the events of a group must agree on these */
        attributes.use_clockid = options->sampling->use_clockid;
        attributes.clockid = options->sampling->clockid;
    }
    return PPW_SYSCALL(SYS_perf_event_open, &attributes, options->is_cpu_wide ? -1 : options->tid,
                       options->is_cpu_wide ? options->cpu : -1, group, PERF_FLAG_FD_CLOEXEC);
}

static bool map_event(const struct ppw_counting *counting, struct ppw_counting_part *event,
                      long descriptor)
{
    if (counting->options.switches_often && is_software(event->part) && !event->is_sampled)
        return false;

    size_t size = getauxval(AT_PAGESZ) + (event->is_sampled ? counting->options.ring_bytes : 0);
    long page =
        PPW_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

    event->page = page < 0 ? NULL : (struct perf_event_mmap_page *)page;
    event->mapped_bytes = size;
    return event->page != NULL;
}

/* Sampling is given up first, if the PMU or the allowance of locked memory stands against it. */
static int attach(const struct ppw_counting *counting, struct ppw_counting_part *event, int group)
{
    long descriptor;

    for (event->is_sampled = may_sample(counting, event);; event->is_sampled = false) {
        descriptor = open_event(counting, event, group);
        if ((descriptor >= 0 && map_event(counting, event, descriptor)) || !event->is_sampled)
            break;
        if (descriptor >= 0)
            PPW_SYSCALL(SYS_close, descriptor);
    }
    if (descriptor < 0)
        return (int)-descriptor;
    if (group >= 0 && event->page) {
        PPW_SYSCALL(SYS_close, descriptor);
        return 0;
    }
    PPW_SYSCALL(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, &event->identity);
    if ((event->descriptor = (int)ppw_descriptor_put_aside(descriptor)) >= 0)
        return 0;
    ppw_memory_unmap(event->page, event->mapped_bytes);
    return EMFILE;
}

/* The kernel accepts a group that needs every register, even if its watchdog holds one, and then
 * never runs it. */
static bool gets_to_run(struct ppw_counting *counting, struct ppw_counting_part *leader)
{
    uint64_t before = leader->running_ns;

    if (is_software(leader->part) || !is_own_thread(&counting->options))
        return false;
    ppw_group_switch(counting, leader, true);
    ppw_group_switch(counting, leader, false);
    ppw_group_read(counting, leader);
    return leader->running_ns > before;
}

static bool join(struct ppw_counting *counting, struct ppw_counting_part *leader,
                 struct ppw_counting_part *event)
{
    bool has_run = gets_to_run(counting, leader);

    if (attach(counting, event, leader->descriptor))
        return false;
    leader->members++;
    if (!has_run || gets_to_run(counting, leader))
        return true;
    leader->members--;
    ppw_memory_unmap(event->page, event->mapped_bytes);
    if (event->descriptor >= 0)
        PPW_SYSCALL(SYS_close, event->descriptor);
    return false;
}

/* Whether a part that a whole processor refuses may be meant for another kind of core. */
static bool is_for_other_cores(const struct ppw_counting *counting, uint32_t counter)
{
    const struct ppw_counter_spec *spec = &counting->plan->counters[counter];

    return counting->options.is_cpu_wide &&
           spec->parts[spec->part_count - 1].pmu != spec->parts->pmu;
}

/* Returns the leader that the next event should try. */
static struct ppw_counting_part *add(struct ppw_counting *counting,
                                     struct ppw_counting_part *leader, uint32_t counter,
                                     uint32_t index)
{
    struct ppw_counting_part *event = ppw_part_prepare(counting, counter, index);
    int error = event ? 0 : E2BIG;

    if (event && !(leader && join(counting, leader, event)) &&
        !(error = attach(counting, event, -1))) {
        leader = event;
        leader->members = 1;
    }
    if (error) {
        if (error != ENOENT || !is_for_other_cores(counting, counter))
            counting->carried[counter].error = error;
        return leader;
    }
    event->leader = (uint8_t)(leader - counting->parts);
    counting->part_count++;
    return leader;
}

/* Opens all the waiting events of one set and PMU. `done` has a bit for each part of a counter. */
static void open_alike(struct ppw_counting *counting, uint32_t set, uint32_t pmu, uint8_t *done)
{
    struct ppw_counting_part *leader = NULL;

    for (uint32_t counter = 0; counter < counting->plan->count; counter++) {
        const struct ppw_counter_spec *spec = &counting->plan->counters[counter];

        for (uint32_t i = 0; spec->source == PPW_SOURCE_PERF && i < spec->part_count; i++) {
            if (spec->set != set || spec->parts[i].pmu != pmu)
                continue;
            done[counter] |= 1 << i;
            if (!counting->carried[counter].error)
                leader = add(counting, leader, counter, i);
        }
    }
}

void ppw_groups_open(struct ppw_counting *counting)
{
    uint8_t done[PPW_MAX_COUNTERS] = { 0 };

    for (uint32_t counter = 0; counter < counting->plan->count; counter++) {
        const struct ppw_counter_spec *spec = &counting->plan->counters[counter];

        for (uint32_t i = 0; spec->source == PPW_SOURCE_PERF && i < spec->part_count; i++)
            if (!(done[counter] & 1 << i))
                open_alike(counting, spec->set, spec->parts[i].pmu, done);
    }
}

bool ppw_event_is_ours(const struct ppw_counting_part *event)
{
    uint64_t identity = 0;

    return PPW_SYSCALL(SYS_ioctl, event->descriptor, PERF_EVENT_IOC_ID, &identity) == 0 &&
           identity == event->identity;
}

bool ppw_group_switch(const struct ppw_counting *counting, const struct ppw_counting_part *leader,
                      bool is_on)
{
    return (!counting->options.is_guest || ppw_event_is_ours(leader)) &&
           PPW_SYSCALL(SYS_ioctl, leader->descriptor,
                       is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) == 0;
}

/* As linux/perf_event.h describes. False unless the event is in a register that we may read. */
static bool read_register(struct ppw_counting_part *event)
{
#ifdef __x86_64__
    const volatile struct perf_event_mmap_page *page = event->page;
    uint32_t sequence;

    do {
        if (!page)
            return false;
        sequence = page->lock;

        uint32_t index = page->index;

        if (!index || !page->cap_user_rdpmc || !page->cap_user_time)
            return false;

        unsigned unused_bits = 64 - page->pmc_width;
        int64_t count = (int64_t)(__builtin_ia32_rdpmc((int)index - 1) << unused_bits);
        uint64_t since_ns =
            page->time_offset +
            (uint64_t)((unsigned __int128)__builtin_ia32_rdtsc() * page->time_mult >>
                       page->time_shift);

        event->value = (uint64_t)(page->offset + (count >> unused_bits));
        event->enabled_ns = page->time_enabled + since_ns;
        event->running_ns = page->time_running + since_ns;
    } while (page->lock != sequence);
    return true;
#else
    (void)event;
    return false;
#endif
}

bool ppw_group_read(struct ppw_counting *counting, struct ppw_counting_part *leader)
{
    struct ppw_group_values *group = &counting->group;
    unsigned done = 0;

    if (!is_software(leader->part) && is_own_thread(&counting->options))
        while (done < leader->members && read_register(leader + done))
            done++;
    if (done == leader->members)
        return true;
    group->count = 0;
    if ((counting->options.is_guest && !ppw_event_is_ours(leader)) ||
        PPW_SYSCALL(SYS_read, leader->descriptor, group, sizeof *group) < 0)
        return false;
    ppw_group_take(leader, group);
    return true;
}

void ppw_group_take(struct ppw_counting_part *leader, const struct ppw_group_values *group)
{
    for (unsigned i = 0; i < leader->members && i < group->count; i++) {
        leader[i].value = group->values[i];
        leader[i].enabled_ns = group->enabled_ns;
        leader[i].running_ns = group->running_ns;
    }
}
