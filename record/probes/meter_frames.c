/* Reads a thread's counters as calls begin and end.
 *
 * A reading costs fifty times an event, so a thread has an allowance of them. While it is beyond
 * that, functions whose calls are brief become "unread": they are still timed, their counts go to
 * the nearest frame that is read, and samples share those out. */
#include "record/probes/meters.h"

#define FREE_READS 16000
#define READS_A_MS 6
#define CALLS_TO_JUDGE_BY 8
#define BRIEF_CALLS_A_MS 10
#define ROTATION_MS 4
#define FIRST_ROOM 256

static bool is_over_allowance(const struct ppw_lane *lane)
{
    return lane->meter->reads > FREE_READS && ppw_process.settings.throttle_count &&
           lane->meter->reads - FREE_READS > (lane->thread.last_ticks - lane->thread.start_ticks) /
                                                 ppw_process.long_ticks * READS_A_MS;
}

static void find_rings(struct ppw_meter *meter)
{
    meter->ring_count = 0;
    for (uint32_t i = 0; i < meter->counting.part_count; i++)
        if (meter->counting.parts[i].is_sampled)
            meter->rings[meter->ring_count++] = &meter->counting.parts[i];
}

/* A difference of events may dip, and then counts nothing until it has made that up. */
static void read_counters(struct ppw_meter *meter, bool is_programs)
{
    if (!meter->open)
        return;
    meter->is_reading = true;
    PPW_ORDER();
    meter->reads++;
    ppw_counting_read(&meter->counting, meter->readings);
    PPW_EACH_BIT(i, meter->open)
    {
        uint64_t value = meter->readings[i].value;

        if (meter->readings[i].has_gap) /* so its events have been opened again */
            find_rings(meter);
        if (value <= meter->seen[i])
            continue;

        uint64_t *sum = &(is_programs ? meter->pending : meter->dropped)[i];

        PPW_STORE(*sum, *sum + value - meter->seen[i]);
        PPW_STORE(meter->seen[i], value);
    }
    PPW_ORDER();
    meter->is_reading = false;
}

/* A vfork child has our memory but not our descriptors. */
void ppw_meter_hold(struct ppw_lane *lane)
{
    struct ppw_meter *meter = lane->meter;

    PPW_STORE(meter->is_held, !meter->is_reading && !(PPW_LOAD(lane->detour) & PPW_DETOUR_VFORK) &&
                                  !is_over_allowance(lane));
    if (meter->is_held)
        read_counters(meter, true);
}

void ppw_meter_release(struct ppw_lane *lane)
{
    if (lane->meter->is_held)
        read_counters(lane->meter, false);
    PPW_STORE(lane->meter->is_held, false);
}

static void place_samples(struct ppw_lane *lane)
{
    const struct ppw_meter *meter = lane->meter;

    for (uint32_t i = 0; i < meter->ring_count; i++) {
        const volatile struct perf_event_mmap_page *page = meter->rings[i]->page;

        if (page->data_head != page->data_tail) {
            ppw_aside(lane, ppw_meter_drain, NULL);
            return;
        }
    }
}

static void charge(struct ppw_lane *lane, uint32_t counter, uint64_t now)
{
    struct ppw_meter *meter = lane->meter;
    const struct ppw_counter_reading *reading = &meter->readings[counter];
    bool is_partial = ppw_reading_is_partial(reading);
    uint32_t depth = ppw_meter_depth(lane);
    uint64_t rise = meter->pending[counter];

    meter->pending[counter] = 0;
    meter->totals[counter] += rise;
    if (ppw_meters.plan->counters[counter].parts->pmu != PERF_TYPE_SOFTWARE || is_partial ||
        reading->has_gap || reading->error)
        ppw_meter_note_state(lane, ppw_meters.ids[counter], reading);
    if (rise || lane->ops || ppw_process.settings.interval_ns)
        ppw_meter_note(lane,
                       &(struct ppw_meter_note){
                           .id = ppw_meters.ids[counter],
                           .node = lane->frames[depth].node,
                           .amount = rise,
                           .total = meter->totals[counter],
                           .enabled_ns = is_partial ? reading->enabled_ns : 0,
                           .running_ns = is_partial ? reading->running_ns : 0,
                           .frames_out = lane->thread.depth - depth,
                       },
                       now);
}

static void settle(struct ppw_lane *lane, uint64_t now, bool is_last)
{
    struct ppw_meter *meter = lane->meter;

    if (!meter->is_held)
        read_counters(meter, true);
    PPW_EACH_BIT(i, meter->open)
    {
        charge(lane, i, now);
    }
    if (ppw_meters.virtuals)
        ppw_virtuals_settle(lane, now, is_last);
    if (meter->counting.set_count > 1 &&
        (int64_t)(now - meter->rotated_ticks) > (int64_t)(ROTATION_MS * ppw_process.long_ticks)) {
        ppw_counting_rotate(&meter->counting);
        meter->rotated_ticks = now;
    }
}

/* Returns how many keyed sums the thread has, for finish(). */
static uint64_t begin(struct ppw_lane *lane)
{
    lane->meter->is_busy = true;
    place_samples(lane);
    return lane->thread.counters.count;
}

/* New sums may have touched a new page, whose fault is not the program's. */
static void finish(struct ppw_lane *lane, uint64_t sums_before)
{
    if (lane->thread.counters.count != sums_before && !lane->meter->is_held &&
        !is_over_allowance(lane))
        read_counters(lane->meter, false);
    lane->meter->is_busy = false;
}

void ppw_meter_catch_up(struct ppw_lane *lane, bool is_last)
{
    /* What a jump out of a signal handler left unfinished is over by now. */
    lane->meter->is_reading = false;

    uint64_t sums = begin(lane);

    settle(lane, ppw_ticks(), is_last);
    finish(lane, sums);
}

static bool make_room(void *array, uint32_t *capacity, uint32_t index, size_t bytes_each)
{
    uint32_t room = index < FIRST_ROOM ? FIRST_ROOM : index * 2;

    if (index < *capacity)
        return true;
    if (!ppw_memory_grow(array, *capacity * bytes_each, room * bytes_each))
        return false;
    *capacity = room;
    return true;
}

static bool is_to_be_read(struct ppw_lane *lane, uint32_t tally)
{
    struct ppw_meter *meter = lane->meter;

    if (!make_room(&meter->paces, &meter->pace_capacity, tally, sizeof *meter->paces))
        return false;

    struct ppw_pace *pace = &meter->paces[tally];

    if (pace->is_unread)
        return false;
    if (pace->calls >= CALLS_TO_JUDGE_BY && is_over_allowance(lane)) {
        bool is_brief = pace->ticks / pace->calls < ppw_process.long_ticks / BRIEF_CALLS_A_MS;

        *pace = (struct ppw_pace){ .is_unread = is_brief };
        if (is_brief) {
            ppw_meter_amounts(lane, PPW_COUNTER_METER_UNREAD, 0, tally, 0);
            return false;
        }
    }
    return make_room(&meter->frames, &meter->frame_capacity, meter->frame_count,
                     ppw_meters.frame_bytes);
}

void ppw_meter_enter(struct ppw_lane *lane, uint32_t id, uint64_t now)
{
    struct ppw_meter *meter = lane->meter;

    if (meter->is_busy)
        return;

    uint64_t sums = begin(lane);

    while (meter->frame_count &&
           ppw_meter_frame(meter, meter->frame_count - 1)->depth > lane->thread.depth)
        meter->frame_count--;
    if (is_to_be_read(lane, lane->nodes[id].tally)) {
        struct ppw_read_frame *frame = ppw_meter_frame(meter, meter->frame_count);

        frame->depth = lane->thread.depth + 1;
        frame->ticks = now;
        settle(lane, now, false);
        for (uint32_t i = 0; i < ppw_meters.plan->count; i++)
            frame->totals[i] = meter->totals[i];
        meter->frame_count++;
    }
    finish(lane, sums);
}

static void close_read_frame(struct ppw_lane *lane, uint64_t now)
{
    struct ppw_meter *meter = lane->meter;
    const struct ppw_read_frame *frame = ppw_meter_frame(meter, meter->frame_count - 1);
    uint32_t node = ppw_lane_top(lane)->node, tally = lane->nodes[node].tally;
    struct ppw_amounts *amounts;

    settle(lane, now, false);
    meter->frame_count--;
    meter->paces[tally].calls++;
    meter->paces[tally].ticks += now > frame->ticks ? now - frame->ticks : 0;
    PPW_EACH_BIT(i, lane->tallies[tally].active == 1 ? meter->open : 0)
    {
        if (meter->totals[i] != frame->totals[i] &&
            (amounts = ppw_meter_amounts(lane, PPW_COUNTER_METER, node, ppw_meters.ids[i], 0)))
            amounts->sums[1] += (int64_t)(meter->totals[i] - frame->totals[i]);
    }
}

/* A frame of the recorder's own is suspended amid work whose arrays must stay where they are. */
void ppw_meter_leave(struct ppw_lane *lane, enum ppw_event_kind how, uint64_t now)
{
    struct ppw_meter *meter = lane->meter;
    bool was_read = meter->frame_count &&
                    ppw_meter_frame(meter, meter->frame_count - 1)->depth == lane->thread.depth;

    if (meter->is_busy || (!was_read && how == PPW_EVENT_SUSPEND))
        return;

    uint64_t sums = begin(lane);

    if (was_read)
        close_read_frame(lane, now);
    finish(lane, sums);
}
