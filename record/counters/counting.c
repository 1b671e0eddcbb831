/* Opens a plan's parts, switches them, and puts their values together. */
#include "record/counters/parts.h"

#include <errno.h>
#include <sys/syscall.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable */
#define EACH_PART(part, counting)                            \
    for (struct ppw_counting_part *part = (counting)->parts; \
         (part) < (counting)->parts + (counting)->part_count; (part)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static enum ppw_counter_source source_of(const struct ppw_counting *counting,
                                         const struct ppw_counting_part *part)
{
    return ppw_part_spec(counting, part)->source;
}

static int refusal_of(const struct ppw_counting_options *options, enum ppw_counter_source source)
{
    if (source == PPW_SOURCE_NONE ||
        options->choice == (ppw_source_is_virtual(source) ? PPW_COUNT_EVENTS : PPW_COUNT_VIRTUAL))
        return ENOENT;
    return source == PPW_SOURCE_RUSAGE &&
                   (options->tid || options->is_cpu_wide || options->inherits)
               ? EACCES
               : 0;
}

static int open_other(struct ppw_counting *counting, uint32_t counter, uint32_t index)
{
    struct ppw_counting_part *part = ppw_part_prepare(counting, counter, index);

    if (!part)
        return E2BIG;

    bool is_file = ppw_source_is_virtual(source_of(counting, part));
    int error = is_file ? ppw_gauge_open(counting, part) : 0;

    counting->has_rusage |= !is_file;
    counting->part_count += !error;
    return error;
}

static void open_parts(struct ppw_counting *counting)
{
    counting->part_count = 0;
    counting->is_started = false;
    ppw_groups_open(counting);
    for (uint32_t counter = 0; counter < counting->plan->count; counter++) {
        const struct ppw_counter_spec *spec = &counting->plan->counters[counter];
        int *error = &counting->carried[counter].error;

        for (uint32_t i = 0; spec->source != PPW_SOURCE_PERF && i < spec->part_count && !*error;
             i++)
            *error = open_other(counting, counter, i);
    }
}

void ppw_counting_open(struct ppw_counting *counting, const struct ppw_counter_plan *plan,
                       const struct ppw_counting_options *options)
{
    counting->plan = plan;
    counting->options = *options;
    counting->has_rusage = false;
    counting->active_set = options->first_set ? options->first_set : 1;
    counting->set_count = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct ppw_counter_spec *spec = &plan->counters[i];

        counting->carried[i] =
            (struct ppw_counter_reading){ .error = refusal_of(options, spec->source) };
        if (spec->set > counting->set_count)
            counting->set_count = spec->set;
    }
    open_parts(counting);
    counting->is_started = options->starts_on_exec;
}

void ppw_counting_abandon(struct ppw_counting *counting)
{
    EACH_PART(part, counting)
    {
        if (part->descriptor >= 0 &&
            (source_of(counting, part) == PPW_SOURCE_PERF ? ppw_event_is_ours(part)
                                                          : ppw_gauge_is_ours(part)))
            PPW_SYSCALL(SYS_close, part->descriptor);
    }
    counting->part_count = 0;
}

void ppw_counting_close(struct ppw_counting *counting)
{
    EACH_PART(part, counting)
    {
        ppw_memory_unmap(part->page, part->mapped_bytes);
    }
    ppw_counting_abandon(counting);
}

static void switch_set(struct ppw_counting *counting, uint32_t set, bool is_on)
{
    EACH_PART(part, counting)
    {
        if (part->members && ppw_part_spec(counting, part)->set == set)
            ppw_group_switch(counting, part, is_on);
    }
}

static void read_others(struct ppw_counting *counting)
{
    if (counting->has_rusage)
        ppw_rusage_read(counting);
    EACH_PART(part, counting)
    {
        if (ppw_source_is_virtual(source_of(counting, part)))
            ppw_gauge_read(counting, part);
    }
}

static void switch_all(struct ppw_counting *counting, bool is_on)
{
    if (counting->is_started == is_on)
        return;
    read_others(counting);
    switch_set(counting, 0, is_on);
    if (counting->set_count)
        switch_set(counting, counting->active_set, is_on);
    counting->is_started = is_on;
}

void ppw_counting_start(struct ppw_counting *counting)
{
    switch_all(counting, true);
}

void ppw_counting_stop(struct ppw_counting *counting)
{
    switch_all(counting, false);
}

void ppw_counting_rotate(struct ppw_counting *counting)
{
    if (counting->set_count < 2 || !counting->is_started)
        return;
    switch_set(counting, counting->active_set, false);
    counting->active_set = counting->active_set % counting->set_count + 1;
    switch_set(counting, counting->active_set, true);
}

/* The time for which any of the sets had its turn. */
static uint64_t rotation_ns(const struct ppw_counting *counting)
{
    uint64_t all_ns = 0;

    for (uint32_t set = 1; set <= counting->set_count; set++) {
        uint32_t i = 0;

        while (i < counting->part_count &&
               !(counting->parts[i].members &&
                 ppw_part_spec(counting, &counting->parts[i])->set == set))
            i++;
        all_ns += i < counting->part_count ? counting->parts[i].enabled_ns : 0;
    }
    return all_ns;
}

/* On a hybrid processor each kind of core counts for its share of the time, so the times of a
 * term's events add up. A derived counter goes by its first term. */
static void combine(struct ppw_counting *counting, struct ppw_counter_reading *readings)
{
    uint64_t turns_ns = rotation_ns(counting);

    for (uint32_t i = 0; i < counting->plan->count; i++)
        readings[i] = counting->carried[i];
    EACH_PART(part, counting)
    {
        const struct ppw_counter_spec *spec = ppw_part_spec(counting, part);
        struct ppw_counter_reading *reading = &readings[part->counter];
        uint64_t enabled_ns =
            counting->carried[part->counter].enabled_ns +
            (spec->set && spec->source == PPW_SOURCE_PERF ? turns_ns : part->enabled_ns);

        if (!ppw_source_is_level(spec->source))
            reading->value += part->value * (uint64_t)(int64_t)part->part->weight;
        else if (part->value > reading->value)
            reading->value = part->value;
        if (part->part->term)
            continue;
        reading->running_ns += part->running_ns;
        reading->enabled_ns = enabled_ns > reading->enabled_ns ? enabled_ns : reading->enabled_ns;
    }
    for (uint32_t i = 0; i < counting->plan->count; i++)
        if (readings[i].error || (int64_t)readings[i].value < 0)
            readings[i].value = 0;
}

static __attribute__((noinline)) void reopen(struct ppw_counting *counting,
                                             struct ppw_counter_reading *readings)
{
    bool was_started = counting->is_started;

    for (uint32_t i = 0; i < counting->plan->count; i++) {
        enum ppw_counter_source source = counting->plan->counters[i].source;

        readings[i].has_gap |= source == PPW_SOURCE_PERF;
        if (!ppw_source_is_level(source))
            counting->carried[i] = readings[i];
    }
    ppw_counting_close(counting);
    open_parts(counting);
    switch_all(counting, was_started);
}

void ppw_counting_read(struct ppw_counting *counting, struct ppw_counter_reading *readings)
{
    bool is_whole = true;

    EACH_PART(part, counting)
    {
        if (part->members)
            is_whole &= ppw_group_read(counting, part);
    }
    read_others(counting);
    combine(counting, readings);
    if (!is_whole)
        reopen(counting, readings);
}

void ppw_counting_take_sample(struct ppw_counting *counting, struct ppw_counting_part *leader,
                              const struct ppw_group_values *group,
                              struct ppw_counter_reading *readings)
{
    ppw_group_take(leader, group);
    combine(counting, readings);
}

void ppw_counting_peek(const struct ppw_counting *counting, struct ppw_counting *scratch,
                       struct ppw_counter_reading *readings)
{
    bool is_whole = true;

    /* Only what was settled at opening, and no page: its register is on another processor. */
    scratch->plan = counting->plan;
    scratch->options = counting->options;
    scratch->set_count = counting->set_count;
    scratch->part_count = counting->part_count;
    for (uint32_t i = 0; i < counting->plan->count; i++)
        scratch->carried[i] = counting->carried[i];
    for (uint32_t i = 0; i < scratch->part_count; i++) {
        const struct ppw_counting_part *part = &counting->parts[i];

        scratch->parts[i] = (struct ppw_counting_part){ .part = part->part,
                                                        .counter = part->counter,
                                                        .leader = part->leader,
                                                        .members = part->members,
                                                        .descriptor = part->descriptor,
                                                        .identity = part->identity };
    }
    EACH_PART(part, scratch)
    {
        if (part->members)
            is_whole &= ppw_group_read(scratch, part);
    }
    combine(scratch, readings);
    for (uint32_t i = 0; i < scratch->plan->count; i++)
        if (!is_whole || scratch->plan->counters[i].source != PPW_SOURCE_PERF)
            readings[i].error = EACCES;
}
