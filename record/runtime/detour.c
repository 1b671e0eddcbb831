/* The ways into a lane that the fast path leaves out. */
#include "record/runtime/events.h"
#include "record/runtime/life.h"
#include "record/runtime/modules.h"
#include "record/runtime/pause.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"
#include "record/runtime/tree.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#define BLOCK_EVENTS 4096
#define BLOCK_BYTES (BLOCK_EVENTS * sizeof(struct ppw_hook_event))

void ppw_lanes_alert(enum ppw_detour reason)
{
    for (struct ppw_lane *lane = __atomic_load_n(&ppw_process.lanes, __ATOMIC_ACQUIRE); lane;
         lane = lane->next)
        __atomic_or_fetch(&lane->detour, reason, __ATOMIC_SEQ_CST);
}

/* Another handler may interrupt this too, so blocks never move. */
static void defer(struct ppw_lane *lane, const struct ppw_hook_event *event)
{
    uint32_t place = __atomic_fetch_add(&lane->deferred_count, 1, __ATOMIC_RELAXED);

    __atomic_or_fetch(&lane->detour, PPW_DETOUR_DEFERRED, __ATOMIC_RELAXED);
    if (place / BLOCK_EVENTS >= PPW_DEFERRED_BLOCKS)
        return;

    struct ppw_hook_event *volatile *block = &lane->scratch->deferred[place / BLOCK_EVENTS];

    if (!*block) {
        uint64_t mask = ppw_signals_block();

        if (!*block)
            *block = ppw_memory_map(BLOCK_BYTES);
        ppw_signals_restore(mask);
    }
    if (!*block)
        return;

    struct ppw_hook_event *kept = *block + place % BLOCK_EVENTS, unfinished = *event;

    unfinished.handle = NULL; /* which is how it stays if that handler jumps away */
    *kept = unfinished;
    PPW_ORDER();
    kept->handle = event->handle;
}

/* Returns how many of the events were there to handle. */
static uint32_t handle_deferred(struct ppw_lane *lane)
{
    struct ppw_hook_event **blocks = lane->scratch->deferred;
    uint32_t handled = 0;

    for (uint32_t i = 0; i < lane->deferred_count && i / BLOCK_EVENTS < PPW_DEFERRED_BLOCKS; i++) {
        struct ppw_hook_event *block = blocks[i / BLOCK_EVENTS];
        struct ppw_hook_event *event = block ? block + i % BLOCK_EVENTS : NULL;

        if (event && event->handle) {
            event->handle(lane, event);
            event->handle = NULL;
            handled++;
        }
    }
    for (uint32_t i = 1; i < PPW_DEFERRED_BLOCKS && blocks[i]; i++) {
        ppw_memory_unmap(blocks[i], BLOCK_BYTES);
        blocks[i] = NULL;
    }
    return handled;
}

/* The handlers have finished, wherever their stack was, so their frames stand on a floor. */
static void replay(struct ppw_lane *lane)
{
    uint32_t base = lane->thread.depth;
    uintptr_t base_stack = lane->frames[base].stack;
    uintptr_t jump_site = lane->jump_site, jump_target = lane->jump_target;

    lane->is_replaying = true;
    lane->frames[base].stack = PPW_STACK_FLOOR;

    uint32_t count = handle_deferred(lane);

    ppw_stack_cut(lane, base, 0);
    lane->frames[base].stack = base_stack;
    lane->is_replaying = false;
    lane->jump_site = jump_site;
    lane->jump_target = jump_target;
    if (count < lane->deferred_count) {
        uint64_t loss[] = { PPW_LOSS_REENTRY, lane->deferred_count - count };

        __atomic_add_fetch(&ppw_process.head->troubles[PPW_TROUBLE_REENTRY], loss[1],
                           __ATOMIC_RELAXED);
        ppw_lane_note(lane, PPW_EVENT_LOSS, loss, PPW_LENGTH(loss), NULL, 0);
    }
    lane->deferred_count = 0;
}

static void forget_unloaded(struct ppw_lane *lane)
{
    const struct ppw_module *newest = ppw_modules_unloaded();

    for (const struct ppw_module *module = newest; module != lane->unloaded_seen;
         module = module->next)
        ppw_tree_forget(lane, module->begin, module->end);
    lane->unloaded_seen = newest;
    ppw_map_clear(&lane->silent);
    memset(&lane->scratch->rules, 0, sizeof lane->scratch->rules);
}

static void catch_up(struct ppw_lane *lane, void *stack)
{
    uint32_t reasons = __atomic_fetch_and(&lane->detour, PPW_DETOUR_PAUSED, __ATOMIC_SEQ_CST);

    if (reasons & PPW_DETOUR_UNLOAD)
        forget_unloaded(lane);
    if (reasons & PPW_DETOUR_DEFERRED)
        replay(lane);
    if (reasons & PPW_DETOUR_THROTTLE)
        ppw_throttle_catch_up(lane);
    if (reasons & PPW_DETOUR_CONTROL)
        ppw_pause_catch_up(lane, (uintptr_t)stack);
    if (ppw_lane_has_samples(lane))
        ppw_probes_add_samples(lane);
    if (reasons & PPW_DETOUR_TRACING)
        ppw_trace_follow(lane);
}

void ppw_lane_catch_up(struct ppw_lane *lane, uintptr_t stack)
{
    if (PPW_LOAD(lane->detour) & ~PPW_DETOUR_PAUSED || ppw_lane_has_samples(lane))
        ppw_aside(lane, catch_up, (void *)(stack & ~PPW_BY_HOOK));
}

/* A handler may leave by siglongjmp or exit, and the hook that it interrupted never finishes. */
static bool is_abandoned(const struct ppw_lane *lane, uintptr_t stack)
{
    stack_t handlers = { 0 };

    if (lane->is_aside ||
        stack + (lane->busy & PPW_BY_HOOK ? PPW_LEAST_SIGNAL_FRAME : 0) < lane->busy)
        return false;
    PPW_SYSCALL(SYS_sigaltstack, NULL, &handlers);
    return stack - (uintptr_t)handlers.ss_sp > handlers.ss_size;
}

/* Mends what a hook left half done. A new chunk states the stack afresh. */
static void repair(struct ppw_lane *lane, void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < lane->tally_count; i++) {
        lane->tallies[i].active = 0;
        lane->tallies[i].outer = 0;
    }
    for (uint32_t depth = 1; depth <= lane->thread.depth; depth++) {
        struct ppw_tally *tally = ppw_frame_tally(lane, depth);

        tally->outer -= tally->active++ ? 0 : lane->frames[depth].enter_ticks;
    }
    if (lane->ops)
        ppw_trace_mend(lane);
    if (lane->meter) /* it may have been left busy */
        ppw_meter_catch_up(lane, false);
}

void ppw_lane_abandon_hook(struct ppw_lane *lane)
{
    if (lane->busy)
        repair(lane, NULL);
    lane->busy = 0;
}

bool ppw_lane_claim(struct ppw_lane *lane, uintptr_t stack)
{
    uint32_t reasons = PPW_LOAD(lane->detour);

    if (lane->is_aside || reasons == PPW_DETOUR_PAUSED ||
        (reasons & PPW_DETOUR_VFORK && !ppw_process_is_ours()))
        return false;
    if (lane->busy) {
        if (!is_abandoned(lane, stack))
            return false;
        ppw_aside(lane, repair, NULL);
    }
    lane->busy = stack;
    PPW_ORDER();
    return true;
}

struct ppw_lane *ppw_lane_open(uintptr_t stack)
{
    if (!*ppw_process.is_recording)
        return NULL;

    struct ppw_lane *lane = ppw_current_lane ? ppw_current_lane : ppw_lane_begin(NULL);

    if (!lane || !ppw_lane_claim(lane, stack))
        return NULL;
    ppw_lane_catch_up(lane, stack);
    if (!lane->is_paused)
        return lane;
    ppw_lane_close(lane);
    return NULL;
}

void ppw_lane_submit(struct ppw_hook_event *event)
{
    struct ppw_lane *lane = ppw_lane_open(event->stack | PPW_BY_HOOK);

    if (lane) {
        event->ticks = ppw_ticks();
        event->handle(lane, event);
        /* At once, if this event throttled a function: its silent hooks may have been the last. */
        ppw_lane_catch_up(lane, event->stack);
        ppw_lane_close(lane);
    } else if ((lane = ppw_lane_peek()) && lane->busy && !lane->is_aside && !lane->is_paused) {
        event->ticks = ppw_ticks();
        defer(lane, event);
    }
}
