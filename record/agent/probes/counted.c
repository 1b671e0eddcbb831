#include "record/agent/probes/counted.h"

#include "record/agent/probes/files.h"
#include "record/agent/probes/rings.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SAMPLE_RING_BYTES 32768
#define BIT(counter) ((ppw_counter_mask)1 << (counter))

enum task_file {
    SCHEDSTAT,
    STAT,
    STATUS
};

static const char *const task_files[PPW_TASK_FILES] = { "schedstat", "stat", "status" };

static enum task_file file_for(const struct ppw_counter_spec *spec)
{
    uint64_t event = spec->parts->config[0];

    return event <= PERF_COUNT_SW_TASK_CLOCK         ? SCHEDSTAT
           : event == PERF_COUNT_SW_CONTEXT_SWITCHES ? STATUS
                                                     : STAT;
}

/* The engine's own stand-in, getrusage(), serves only the thread that calls it. */
const char *ppw_stand_in_for(const struct ppw_counter_spec *spec)
{
    return spec->source == PPW_SOURCE_RUSAGE ? task_files[file_for(spec)] : NULL;
}

static bool take_number(const struct ppw_counter_spec *spec, const char *text, uint64_t *number)
{
    enum {
        MINOR_FAULTS = 6,
        MAJOR_FAULTS = 8,
        FIELDS
    };
    uint64_t fields[FIELDS] = { 0 }, event = spec->parts->config[0];
    bool is_there;

    if (file_for(spec) == SCHEDSTAT)
        return ppw_text_numbers(text, number, 1);
    if (file_for(spec) == STATUS) {
        is_there = ppw_text_labelled(text, "voluntary_ctxt_switches:", &fields[0]) &&
                   ppw_text_labelled(text, "nonvoluntary_ctxt_switches:", &fields[1]);
        *number = fields[0] + fields[1];
        return is_there;
    }
    is_there = ppw_text_numbers(ppw_stat_fields(text), fields, FIELDS);
    *number = (event == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? 0 : fields[MINOR_FAULTS]) +
              (event == PERF_COUNT_SW_PAGE_FAULTS_MIN ? 0 : fields[MAJOR_FAULTS]);
    return is_there;
}

static void read_stand_ins(struct ppw_counted *counted, const struct ppw_counter_plan *plan,
                           bool counts)
{
    uint64_t number;

    for (uint32_t i = 0; i < plan->count; i++) {
        const struct ppw_counter_spec *spec = &plan->counters[i];

        if (!ppw_stand_in_for(spec) ||
            !take_number(spec, ppw_file_reread(counted->files[file_for(spec)]), &number))
            continue;
        if (counts && number > counted->origins[i])
            counted->values[i].value += number - counted->origins[i];
        counted->origins[i] = number;
        counted->known |= BIT(i);
    }
}

static int open_stand_ins(struct ppw_counted *counted, const struct ppw_counter_plan *plan,
                          int32_t pid, int32_t tid)
{
    int error = 0;

    for (unsigned i = 0; i < PPW_TASK_FILES; i++)
        counted->files[i] = -1;
    for (uint32_t i = 0; i < plan->count; i++) {
        const char *name = ppw_stand_in_for(&plan->counters[i]);
        int *file = &counted->files[file_for(&plan->counters[i])];

        if (name && *file < 0 && (*file = ppw_file_open("/proc/%d/task/%d/%s", pid, tid, name)) < 0)
            error = errno == ENOENT ? ESRCH : errno;
    }
    return error;
}

static bool leads_samples(const struct ppw_counting_part *part)
{
    return part->is_sampled && part->members;
}

static void watch_samples(struct ppw_counted *counted, struct ppw_census *census)
{
    const struct ppw_counting *counting = counted->counting;

    for (const struct ppw_counting_part *part = counting->parts;
         part < counting->parts + counting->part_count; part++) {
        if (leads_samples(part))
            census->host->watch(census->host, part->descriptor);
        if (counting->parts[part->leader].is_sampled)
            counted->sampled |= BIT(part->counter);
    }
    if (!counted->sampled && !counting->carried[0].error &&
        ppw_census_should_tell(census, PPW_TOLD_UNSAMPLED))
        census->host->notice(census->host,
                             "some readings go by the period: %s cannot interrupt, or `ulimit -l` "
                             "allows no more buffers.",
                             census->plan.counters->name);
}

int ppw_counted_open(struct ppw_counted *counted, struct ppw_census *census,
                     struct ppw_counting_options options, int32_t pid, bool is_new)
{
    int error = open_stand_ins(counted, &census->plan, pid, options.tid);

    options.choice = PPW_COUNT_EVENTS;
    options.switches_often = true; /* which spares the memory that a user may lock */
    options.first_set = census->set;
    options.sampling = census->sampling.sample_period ? &census->sampling : NULL;
    options.samples_first_only = true;
    options.ring_bytes = MAX(SAMPLE_RING_BYTES, (size_t)getpagesize());
    counted->counting = g_new(struct ppw_counting, 1);
    ppw_counting_open(counted->counting, &census->plan, &options);
    for (uint32_t i = 0; i < census->plan.count; i++)
        if (census->plan.counters[i].source == PPW_SOURCE_PERF && !error)
            error = counted->counting->carried[i].error;
    if (options.sampling)
        watch_samples(counted, census);
    if (census->is_running)
        ppw_counting_start(counted->counting);
    read_stand_ins(counted, &census->plan, is_new && census->is_running);
    return error;
}

void ppw_counted_close(struct ppw_counted *counted)
{
    if (!counted->counting)
        return;
    for (unsigned i = 0; i < PPW_TASK_FILES; i++)
        ppw_file_close(counted->files[i]);
    ppw_counting_close(counted->counting);
    g_clear_pointer(&counted->counting, g_free);
}

void ppw_counted_follow(struct ppw_counted *counted, const struct ppw_census *census)
{
    struct ppw_counting *counting = counted->counting;

    if (!counting)
        return;
    if (counting->is_started != census->is_running)
        read_stand_ins(counted, &census->plan, counting->is_started);
    if (census->is_running)
        ppw_counting_start(counting);
    else
        ppw_counting_stop(counting);
    if (counting->active_set != census->set)
        ppw_counting_rotate(counting);
}

void ppw_counted_resample(struct ppw_counted *counted, const struct ppw_census *census)
{
    for (uint32_t i = 0; counted->counting && i < counted->counting->part_count; i++)
        if (leads_samples(&counted->counting->parts[i]))
            ioctl(counted->counting->parts[i].descriptor, PERF_EVENT_IOC_PERIOD,
                  &census->sampling.sample_period);
}

static void take_readings(struct ppw_counted *counted, const struct ppw_counter_plan *plan,
                          const struct ppw_counter_reading *readings)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        if (plan->counters[i].source != PPW_SOURCE_PERF || !ppw_reading_is_known(&readings[i]))
            continue;
        counted->known |= BIT(i);
        counted->values[i].value = readings[i].value;
        counted->values[i].enabled_ns = readings[i].enabled_ns;
        counted->values[i].running_ns = readings[i].running_ns;
    }
}

void ppw_counted_read(struct ppw_counted *counted, const struct ppw_census *census)
{
    struct ppw_counter_reading readings[PPW_MAX_COUNTERS];

    if (!counted->counting)
        return;
    ppw_counting_read(counted->counting, readings);
    take_readings(counted, &census->plan, readings);
    read_stand_ins(counted, &census->plan, counted->counting->is_started);
}

static void report_some(struct ppw_counted *counted, const struct ppw_census *census,
                        ppw_counter_mask mask, uint32_t set, uint64_t time_ns)
{
    struct ppw_probe_value values[PPW_MAX_COUNTERS];
    uint32_t count = 0;

    for (uint32_t i = 0; i < census->plan.count; i++) {
        if (!(mask & counted->known & BIT(i)))
            continue;

        struct ppw_probe_value *value = &values[count++];
        struct ppw_counter_reading times = { .enabled_ns = counted->values[i].enabled_ns,
                                             .running_ns = counted->values[i].running_ns };

        *value = counted->values[i];
        value->counter = (int32_t)i;
        value->value = counted->reported[i] = MAX(value->value, counted->reported[i]);
        if (!census->plan.counters[i].set && !ppw_reading_is_partial(&times))
            value->enabled_ns = value->running_ns = 0;
    }
    census->host->report(census->host, &(struct ppw_probe_reading){ .stream = counted->stream,
                                                                    .count = count,
                                                                    .values = values,
                                                                    .time_ns = time_ns,
                                                                    .set = set });
}

static ppw_counter_mask members_of(const struct ppw_counter_plan *plan, uint32_t set)
{
    ppw_counter_mask mask = 0;

    for (uint32_t i = 0; i < plan->count; i++)
        mask |= plan->counters[i].set == set ? BIT(i) : 0;
    return mask;
}

void ppw_counted_report(struct ppw_counted *counted, const struct ppw_census *census, uint32_t set,
                        uint64_t time_ns, bool is_last)
{
    ppw_counter_mask risen = 0;
    ppw_counter_mask mask = members_of(&census->plan, 0) | members_of(&census->plan, set);

    report_some(counted, census, is_last ? mask : mask & ~counted->sampled, set, time_ns);
    for (uint32_t i = 0; is_last && i < census->plan.count; i++)
        risen |= counted->values[i].value > counted->reported[i] ? BIT(i) : 0;
    for (uint32_t other = 1; risen && other <= census->set_count; other++)
        if (risen & members_of(&census->plan, other))
            report_some(counted, census, members_of(&census->plan, other), other, time_ns);
}

static void take_sample(struct ppw_counted *counted, const struct ppw_census *census,
                        struct ppw_counting_part *leader, const struct perf_event_header *header)
{
    const uint64_t *time_ns = (const uint64_t *)(header + 1);
    struct ppw_counter_reading readings[PPW_MAX_COUNTERS];

    ppw_counting_take_sample(counted->counting, leader, (const void *)(time_ns + 1), readings);
    take_readings(counted, &census->plan, readings);
    report_some(counted, census, counted->sampled, 0, *time_ns);
}

void ppw_counted_drain(struct ppw_counted *counted, struct ppw_census *census)
{
    for (uint32_t i = 0; counted->sampled && i < counted->counting->part_count; i++) {
        struct ppw_counting_part *part = &counted->counting->parts[i];
        const struct perf_event_header *header;

        if (!leads_samples(part))
            continue;

        uint64_t position = part->page->data_tail;

        while ((header = ppw_ring_next(part->page, &position)))
            if (header->type == PERF_RECORD_SAMPLE)
                take_sample(counted, census, part, header);
            else if (ppw_census_should_tell(census, PPW_TOLD_MERGED))
                census->host->notice(census->host,
                                     "events came faster than readings could be taken, so some "
                                     "readings span more of them. Raise the number in `every`.");
        ppw_ring_release(part->page, position);
    }
}
