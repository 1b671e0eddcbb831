/* Puts a meter's readings into the thread's keyed sums and its trace. */
#include "record/probes/meters.h"
#include "record/runtime/counters.h"
#include "record/runtime/events.h"
#include "record/runtime/triggers.h"

#include <sys/syscall.h>

#define MOST_SITES (PPW_EVENT_MAX_ARGS - PPW_READING_SITES)

struct ppw_amounts *ppw_meter_amounts(struct ppw_lane *lane, enum ppw_counter_kind kind,
                                      uint32_t node, uint64_t key, uint64_t subkey)
{
    struct ppw_spool_counter *sums = ppw_counters_find(lane, kind, node, key, subkey);

    return sums ? &sums->amounts : NULL;
}

void ppw_meter_note_state(struct ppw_lane *lane, uint32_t id,
                          const struct ppw_counter_reading *reading)
{
    struct ppw_amounts *state = ppw_meter_amounts(lane, PPW_COUNTER_METER_STATE, 0, id, 0);
    bool is_partial = ppw_reading_is_partial(reading);

    if (!state)
        return;
    state->sums[0] = is_partial ? (int64_t)reading->enabled_ns : 0;
    state->sums[1] = is_partial ? (int64_t)reading->running_ns : 0;
    state->sums[2] = reading->error;
    state->most = reading->has_gap;
}

static void add(struct ppw_amounts *amounts, bool is_level, uint64_t amount)
{
    int64_t *sum = amounts ? &amounts->sums[0] : NULL, more = (int64_t)amount;

    if (sum && is_level)
        *sum = more > *sum ? more : *sum;
    else if (sum && __builtin_add_overflow(*sum, more, sum))
        *sum = INT64_MAX;
}

/* The interval of the present, counted from the process's start. The system's clock is asked only
 * when that may have changed. */
static uint64_t find_interval(struct ppw_lane *lane, uint64_t now)
{
    uint64_t length_ns = ppw_process.settings.interval_ns;
    struct timespec time = { 0, 0 };

    if (now < lane->interval_check_ticks)
        return lane->interval;
    PPW_SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC, &time);

    uint64_t age_ns =
        (uint64_t)(time.tv_sec * INT64_C(1000000000) + time.tv_nsec - ppw_process.head->start.ns);
    uint64_t left_us = (length_ns - age_ns % length_ns) / 1000;

    lane->interval_check_ticks =
        now + ppw_process.long_ticks * (left_us < 2000 ? left_us : 2000) / 2000;
    return lane->interval = age_ns / length_ns;
}

/* What the host did while no thread ran to read it is dealt evenly to the intervals passed. */
static void add_to_intervals(struct ppw_lane *lane, const struct ppw_meter_note *note, uint64_t now)
{
    uint64_t last = find_interval(lane, now), left = note->amount, count = 1;

    if (note->since_ticks && note->since_ticks < now && !note->is_level)
        count += (now - note->since_ticks) / ppw_process.long_ticks * 1000000 /
                 ppw_process.settings.interval_ns;
    for (count = count <= last ? count : last + 1; count; count--) {
        add(ppw_meter_amounts(lane, PPW_COUNTER_METER_INTERVAL, 0, note->id, last + 1 - count),
            note->is_level, left / count);
        left -= left / count;
    }
}

void ppw_meter_note(struct ppw_lane *lane, const struct ppw_meter_note *note, uint64_t now)
{
    if (note->amount || note->is_level)
        add(ppw_meter_amounts(lane, PPW_COUNTER_METER, note->node, note->id, 0), note->is_level,
            note->amount);
    if (PPW_UNLIKELY(ppw_process.settings.triggers))
        ppw_triggers_reading(note->id, note->is_level, note->is_level ? note->amount : note->total);
    if (ppw_process.settings.interval_ns)
        add_to_intervals(lane, note, now);
    if (!lane->ops)
        return;

    uint64_t *args = lane->scratch->reading;
    unsigned count = PPW_READING_SITES;

    args[PPW_READING_COUNTER] = note->id;
    args[PPW_READING_VALUE] = note->is_level ? note->amount : note->total;
    args[PPW_READING_ENABLED_NS] = note->enabled_ns;
    args[PPW_READING_RUNNING_NS] = note->running_ns;
    args[PPW_READING_RISE] = note->is_level ? 0 : note->amount;
    args[PPW_READING_FRAMES_OUT] = note->frames_out;
    for (uint32_t i = note->site_count > MOST_SITES ? note->site_count - MOST_SITES : 0;
         i < note->site_count; i++)
        args[count++] = note->sites[i];
    while (!note->site_count && count > 1 && !args[count - 1])
        count--;
    ppw_lane_note(lane, PPW_EVENT_COUNTER, args, count, NULL, now);
}
