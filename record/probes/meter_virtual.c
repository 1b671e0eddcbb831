/* Energy, temperature and memory belong to no thread. Whichever thread finds a reading due takes
 * it, and is charged with what it shows. */
#include "record/probes/meters.h"

/* A sensor may take milliseconds to answer. Reading it gets this share of the time at most. */
#define SHARE_OF_TIME 100

static struct {
    bool is_taken;
    uint64_t read_ticks, due_ticks;
    uint64_t seen[PPW_MAX_COUNTERS];
    struct ppw_counter_reading readings[PPW_MAX_COUNTERS];
    struct ppw_counting counting;
} shared;

void ppw_virtuals_open(void)
{
    const struct ppw_counter_plan *plan = ppw_meters.plan;

    ppw_counting_abandon(&shared.counting);
    shared.is_taken = false;
    shared.read_ticks = shared.due_ticks = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        ppw_meters.virtuals |= (uint32_t)ppw_source_is_virtual(plan->counters[i].source) << i;
        shared.seen[i] = 0;
    }
    ppw_counting_open(
        &shared.counting, plan,
        &(struct ppw_counting_options){ .choice = PPW_COUNT_VIRTUAL, .is_guest = true });
    ppw_counting_start(&shared.counting);
}

static void charge(struct ppw_lane *lane, uint32_t counter, uint64_t now)
{
    struct ppw_meter *meter = lane->meter;
    uint64_t value = shared.readings[counter].value;
    uint32_t depth = ppw_meter_depth(lane);
    struct ppw_meter_note note = {
        .id = ppw_meters.ids[counter],
        .node = lane->frames[depth].node,
        .is_level = ppw_source_is_level(ppw_meters.plan->counters[counter].source),
        .since_ticks = shared.read_ticks,
        .frames_out = lane->thread.depth - depth,
    };

    ppw_meter_note_state(lane, note.id, &shared.readings[counter]);
    if (shared.readings[counter].error)
        return;
    note.amount = note.is_level ? value : value - shared.seen[counter];
    note.total = meter->totals[counter] =
        note.amount + (note.is_level ? 0 : meter->totals[counter]);
    shared.seen[counter] = value;
    ppw_meter_note(lane, &note, now);
}

static void read_and_charge(struct ppw_lane *lane, void *now)
{
    if (__atomic_exchange_n(&shared.is_taken, true, __ATOMIC_ACQUIRE))
        return;

    uint64_t start = ppw_ticks();

    ppw_counting_read(&shared.counting, shared.readings);

    uint64_t rest = (ppw_ticks() - start) * SHARE_OF_TIME, least = ppw_process.long_ticks;

    /* Time without a processor is not the sensor's fault, hence the upper limit. */
    rest = rest < least ? least : rest > least * SHARE_OF_TIME ? least * SHARE_OF_TIME : rest;
    PPW_EACH_BIT(i, ppw_meters.virtuals)
    {
        charge(lane, i, *(uint64_t *)now);
    }
    shared.read_ticks = start;
    __atomic_store_n(&shared.due_ticks, start + rest, __ATOMIC_RELAXED);
    __atomic_store_n(&shared.is_taken, false, __ATOMIC_RELEASE);
}

void ppw_virtuals_settle(struct ppw_lane *lane, uint64_t now, bool is_last)
{
    if (is_last || now >= __atomic_load_n(&shared.due_ticks, __ATOMIC_RELAXED))
        ppw_aside(lane, read_and_charge, &now);
}
