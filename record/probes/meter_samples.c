/* Samples of counters, which say where the counts of a frame that was read really arose.
 *
 * An event samples itself as it overflows, so a function that misses the cache gets the misses
 * however little time it takes. No signal is sent: the kernel keeps the top of the stack in a ring,
 * which the thread's next event or tick empties. */
#include "record/probes/meters.h"
#include "record/probes/sample_event.h"
#include "record/runtime/events.h"

/* What all hardware events share, and what each software event has: those are mostly quiet. */
#define SAMPLES_A_SECOND 2000

const struct perf_event_attr *ppw_meter_sampling(void)
{
    static struct perf_event_attr attributes;
    unsigned sharers = 1;

    if (!ppw_process.settings.sample_period_ns)
        return NULL;
    if (attributes.freq) /* the process's first thread has been here */
        return &attributes;
    for (uint32_t i = 0; i < ppw_meters.plan->count; i++) {
        const struct ppw_counter_spec *spec = &ppw_meters.plan->counters[i];

        sharers += spec->source == PPW_SOURCE_PERF && spec->parts->pmu != PERF_TYPE_SOFTWARE;
    }
    ppw_sample_event_make_quiet(&attributes);
    attributes.sample_freq = SAMPLES_A_SECOND / sharers;
    attributes.freq = 1;
    return &attributes;
}

static void add_hit(struct ppw_lane *lane, uint32_t counter, const struct ppw_descent *descent,
                    uint64_t weight)
{
    uint32_t depth = ppw_meter_depth(lane), id = ppw_meters.ids[counter];
    struct ppw_amounts *hits =
        ppw_meter_amounts(lane, PPW_COUNTER_METER_HITS, lane->frames[depth].node, id, descent->id);
    uint64_t args[PPW_EVENT_MAX_ARGS];
    unsigned count = 0;

    if (hits)
        hits->sums[0] += (int64_t)weight;
    if (hits && descent->line &&
        (hits = ppw_meter_amounts(lane, PPW_COUNTER_METER_LINE, lane->frames[depth].node, id,
                                  descent->line)))
        hits->sums[0] += (int64_t)weight;
    if (!lane->ops)
        return;
    args[count++] = id;
    args[count++] = weight;
    args[count++] = lane->thread.depth - depth;
    for (unsigned i = 1; i < descent->arg_count && count < PPW_EVENT_MAX_ARGS; i++)
        args[count++] = descent->args[i];
    ppw_lane_note(lane, PPW_EVENT_COUNTER_SAMPLE, args, count, NULL, 0);
}

static void take(struct ppw_lane *lane, struct ppw_sample *sample, uint64_t period, void *argument)
{
    const struct ppw_counting_part *event = argument;
    struct ppw_descent descent;

    if (ppw_sample_place(lane, sample, &descent))
        add_hit(lane, event->counter, &descent, period * (uint64_t)event->part->weight);
}

void ppw_meter_drain(struct ppw_lane *lane, void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < lane->meter->ring_count; i++) {
        struct ppw_counting_part *event = lane->meter->rings[i];

        ppw_sample_ring_read(lane, event->page, event->mapped_bytes, take, event);
    }
}

void ppw_meter_sampled(struct ppw_lane *lane, const struct ppw_descent *descent, uint64_t weight_ns)
{
    const struct ppw_meter *meter = lane->meter;

    PPW_EACH_BIT(i, meter->by_time)
    {
        if (!ppw_source_is_level(ppw_meters.plan->counters[i].source))
            add_hit(lane, i, descent, weight_ns);
        else if (meter->totals[i])
            ppw_meter_note(lane,
                           &(struct ppw_meter_note){ .id = ppw_meters.ids[i],
                                                     .node = descent->id,
                                                     .amount = meter->totals[i],
                                                     .is_level = true,
                                                     .frames_out = (uint32_t)descent->args[1],
                                                     .sites = descent->args + 2,
                                                     .site_count = descent->arg_count - 2 },
                           lane->thread.last_ticks);
    }
}
