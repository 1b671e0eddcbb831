#include "record/runtime/throttle.h"

#include "record/runtime/selection.h"
#include "record/runtime/stack.h"
#include "record/runtime/tree.h"
#include "record/runtime/triggers.h"

#ifdef __x86_64__
#include "record/module/code_patch.h"
#endif

/* Threads report their calls to the shared count this many at a time. */
#define BATCH_CALLS 1024
/* More events than this a millisecond cost about 1%, once they miss the caches. */
#define CROWDED_EVENTS 200
#define PACE_MS 20

static struct ppw_callee *throttled; /* newest first; may be read without the lock */

static void throttle(struct ppw_callee *callee, uint64_t now)
{
    struct ppw_spool_region *region = ppw_definition(PPW_SPOOL_REGIONS, callee->region);

    if (ppw_selection_of(callee->identity) == PPW_VERDICT_EXCLUDE)
        region->is_excluded = true;
    else
        region->is_throttled = true;
    __atomic_store_n(&callee->throttled_ticks, now, __ATOMIC_RELAXED);
    callee->next_throttled = throttled;
    __atomic_store_n(&throttled, callee, __ATOMIC_RELEASE);
}

void ppw_throttle_arm(struct ppw_tally *tally)
{
    struct ppw_callee *callee = tally->callee;
    enum ppw_verdict verdict = ppw_selection_of(callee->identity);
    uint64_t count = ppw_process.settings.throttle_count;
    uint64_t left = callee->window_calls < count ? count - callee->window_calls : 0;

    callee->is_exempt |= verdict == PPW_VERDICT_INCLUDE;
    if (verdict == PPW_VERDICT_EXCLUDE && !callee->throttled_ticks) {
        throttle(callee, ppw_ticks());
        ppw_lanes_alert(PPW_DETOUR_THROTTLE);
    }
    if (callee->throttled_ticks || callee->triggers) /* so that no call takes the hot path */
        tally->batch = 0;
    else if (!count || callee->is_exempt)
        tally->batch = INT32_MAX;
    else
        tally->batch = left < BATCH_CALLS ? (uint32_t)left : BATCH_CALLS;
    tally->countdown = (int32_t)tally->batch;
}

static void report(struct ppw_tally *tally, uint64_t now)
{
    uint64_t open = tally->active ? now : 0;

    tally->callee->window_calls += tally->batch - (uint32_t)tally->countdown;
    tally->callee->window_ticks += tally->outer + open;
    tally->outer = -open;
}

void ppw_throttle_report_all(struct ppw_lane *lane)
{
    ppw_mutex_lock(&ppw_process.lock);
    for (uint32_t i = 0; i < lane->tally_count; i++)
        report(&lane->tallies[i], lane->thread.last_ticks);
    ppw_mutex_unlock(&ppw_process.lock);
}

static void silence(struct ppw_lane *lane, uintptr_t site, bool may_patch)
{
    ppw_map_set(&lane->silent, site, 0, PPW_SILENT_FOR_GOOD);
#ifdef __x86_64__
    if (may_patch) {
        ppw_mutex_lock(&ppw_process.lock);
        if (!ppw_code_silence_call(site)) {
            ppw_trouble(PPW_TROUBLE_READ_ONLY);
            *ppw_process.is_recording = PPW_RECORDING_WITHOUT_HOT_HOOKS;
        }
        ppw_mutex_unlock(&ppw_process.lock);
    }
#else
    (void)may_patch;
#endif
}

/* A compiler may merge several functions' portable hooks into one call, so those stay. */
void ppw_throttle_silence_entry(struct ppw_lane *lane, const struct ppw_call *call)
{
    silence(lane, call->key, !(call->flags & PPW_FRAME_INEXACT));
}

static uintptr_t not_yet_throttled(const struct ppw_lane *lane)
{
    return (uintptr_t)lane->throttled_seen | 2;
}

static void silence_exit(struct ppw_lane *lane, void *argument)
{
    uintptr_t site = (uintptr_t)argument;
    uintptr_t function = ppw_unwind_function(&lane->scratch->rules, site - 1);

    ppw_mutex_lock(&ppw_process.lock);

    const struct ppw_callee *callee = ppw_callee_find(function);

    ppw_mutex_unlock(&ppw_process.lock);
    if (callee && ppw_callee_is_throttled(callee))
        silence(lane, site, true);
    else
        ppw_map_set(&lane->silent, site, 0, not_yet_throttled(lane));
}

void ppw_throttle_stray_exit(struct ppw_lane *lane, uintptr_t site)
{
    uintptr_t known = ppw_map_get(&lane->silent, site, 0);

    if (known != PPW_SILENT_FOR_GOOD && known != not_yet_throttled(lane))
        ppw_aside(lane, silence_exit, (void *)site);
}

/* A function's open frames end, in every thread, at the moment of its throttling. So no thread
 * needs its exit hooks, and one that is blocked inside holds nobody up. */
void ppw_throttle_catch_up(struct ppw_lane *lane)
{
    const struct ppw_callee *newest = __atomic_load_n(&throttled, __ATOMIC_ACQUIRE);

    for (const struct ppw_callee *callee = newest; callee && callee != lane->throttled_seen;
         callee = callee->next_throttled) {
        struct ppw_tally *tally = ppw_tally_find(lane, callee->identity);
        uint32_t depth = 1;

        if (!tally || tally->callee != callee)
            continue;
        tally->countdown = 0;
        if (!tally->active)
            continue;
        while (depth <= lane->thread.depth && ppw_frame_tally(lane, depth) != tally)
            depth++;
        if (depth <= lane->thread.depth)
            ppw_stack_remove(lane, depth, PPW_EVENT_SUSPEND, true, callee->throttled_ticks);
    }
    lane->throttled_seen = newest;
}

struct review {
    uint32_t tally;
    const struct ppw_call *call;
    uint64_t now;
};

/* Functions that are each cheap to time add up, as when one only wraps another. */
static uint64_t tiny_ns(struct ppw_lane *lane, uint64_t now)
{
    if (lane->paced_ticks < lane->thread.start_ticks) {
        lane->paced_ticks = lane->thread.start_ticks;
        lane->paced_events = lane->is_crowded = 0;
    }

    uint64_t ms = (now - lane->paced_ticks) / ppw_process.long_ticks;

    if (ms >= PACE_MS) {
        lane->is_crowded = lane->thread.events - lane->paced_events > ms * CROWDED_EVENTS;
        lane->paced_events = lane->thread.events;
        lane->paced_ticks = now;
    }
    return lane->is_crowded ? ppw_process.settings.crowded_throttle_ns
                            : ppw_process.settings.throttle_ns;
}

/* A function is judged on each window of calls, so one that turns tiny later is still caught. */
static void review(struct ppw_lane *lane, void *argument)
{
    const struct review *review = argument;
    const struct ppw_settings *settings = &ppw_process.settings;
    struct ppw_tally *tally = &lane->tallies[review->tally];
    struct ppw_callee *callee = tally->callee;
    uint64_t now = review->now < lane->thread.last_ticks ? lane->thread.last_ticks : review->now;
    uint64_t longest_ns = tiny_ns(lane, now);

    ppw_mutex_lock(&ppw_process.lock);
    report(tally, now);
    if (settings->throttle_count && !callee->is_exempt && !callee->throttled_ticks &&
        callee->window_calls >= settings->throttle_count) {
        if (callee->window_ticks / callee->window_calls < ppw_ticks_from_ns(longest_ns)) {
            throttle(callee, now);
            ppw_lanes_alert(PPW_DETOUR_THROTTLE);
        }
        callee->window_calls = callee->window_ticks = 0;
    }
    ppw_throttle_arm(tally);
    ppw_mutex_unlock(&ppw_process.lock);
    if (ppw_callee_is_throttled(callee))
        ppw_throttle_silence_entry(lane, review->call);
}

bool ppw_throttle_admit(struct ppw_lane *lane, uint32_t tally_id, const struct ppw_call *call,
                        uint64_t now)
{
    struct ppw_tally *tally = &lane->tallies[tally_id];

    if (PPW_UNLIKELY(tally->callee->triggers)) {
        if (!call->is_resumed)
            ppw_triggers_call(lane, tally->callee->triggers, now);
        return true;
    }
    if (!call->is_resumed && tally->countdown <= 0)
        ppw_aside(lane, review, &(struct review){ tally_id, call, now });
    if (ppw_callee_is_throttled(tally->callee))
        return false;
    tally->countdown -= !call->is_resumed;
    return true;
}

void ppw_throttle_inherit(void)
{
    const struct ppw_callee *inherited = throttled;

    throttled = NULL;
    for (; inherited; inherited = inherited->next_throttled) {
        struct ppw_callee *callee =
            inherited->identity ? ppw_define_callee(inherited->identity, NULL) : NULL;

        if (callee && !callee->throttled_ticks)
            throttle(callee, ppw_ticks());
    }
}
