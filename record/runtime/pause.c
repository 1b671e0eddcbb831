#include "record/runtime/pause.h"

#include "record/runtime/stack.h"
#include "record/runtime/worker.h"

static const struct ppw_label paused_label =
    PPW_LABEL("(paused)", PPW_REGION_OPERATION, PPW_CLASS_RECORDER);

static void pause_lane(struct ppw_lane *lane, uint64_t now)
{
    const struct ppw_call paused = { .key = (uintptr_t)&paused_label, .label = &paused_label };

    lane->parked_by_pause = ppw_stack_suspend(lane, 0, lane->parked, lane->last_frame, now);
    ppw_stack_enter(lane, &paused, now);
    lane->is_paused = true;
    __atomic_or_fetch(&lane->detour, PPW_DETOUR_PAUSED, __ATOMIC_RELAXED);
}

/* Functions that returned during the pause stay closed. */
static void resume_lane(struct ppw_lane *lane, uintptr_t stack, uint64_t now)
{
    if (lane->thread.depth)
        ppw_stack_remove(lane, 1, PPW_EVENT_LEAVE, false, now);
    for (struct ppw_call *call = lane->parked; call < lane->parked + lane->parked_by_pause;
         call++) {
        bool is_comparable =
            ppw_lane_owns_stack(lane, call->stack) == ppw_lane_owns_stack(lane, stack);

        if (!(call->flags & PPW_FRAME_PHASE) &&
            ((is_comparable && call->stack < stack) ||
             !ppw_stack_may_hold(lane, call->stack, call->return_address, call->flags)))
            call->key = 0;
    }
    ppw_stack_resume(lane, lane->parked, lane->parked_by_pause, now);
    lane->is_paused = false;
    __atomic_and_fetch(&lane->detour, ~PPW_DETOUR_PAUSED, __ATOMIC_RELAXED);
}

void ppw_pause_catch_up(struct ppw_lane *lane, uintptr_t stack)
{
    ppw_mutex_lock(&ppw_process.lock);

    struct ppw_pause pause = ppw_process.pause;

    ppw_mutex_unlock(&ppw_process.lock);

    /* A thread that slept through several pauses gets them as one. */
    uint64_t missed = pause.total_ticks - lane->pause_seen_ticks;

    ppw_worker_catch_up(lane, ppw_ticks());
    lane->pause_seen_ticks = pause.total_ticks;
    if (missed) {
        if (!lane->is_paused)
            pause_lane(lane, pause.resumed_ticks - missed);

        uint64_t end = lane->thread.last_ticks + missed;

        resume_lane(lane, stack, end < pause.resumed_ticks ? end : pause.resumed_ticks);
    }
    if (pause.is_paused && !lane->is_paused)
        pause_lane(lane, pause.paused_ticks);
}

static void change(struct ppw_lane *lane, void *argument)
{
    struct ppw_pause *pause = &ppw_process.pause;
    bool *record = argument, was_recording;

    (void)lane;
    ppw_mutex_lock(&ppw_process.lock);
    was_recording = !pause->is_paused;
    if (*record != was_recording) {
        *(*record ? &pause->resumed_ticks : &pause->paused_ticks) = ppw_ticks();
        pause->total_ticks += *record ? pause->resumed_ticks - pause->paused_ticks : 0;
        pause->is_paused = !*record;
        ppw_lanes_alert(PPW_DETOUR_CONTROL);
    }
    ppw_mutex_unlock(&ppw_process.lock);
    *record = was_recording;
}

bool ppw_pause_control(bool record, uintptr_t stack)
{
    if (!*ppw_process.is_recording)
        return true;
    ppw_aside(ppw_current_lane, change, &record);

    struct ppw_lane *lane = ppw_lane_open(stack);

    if (lane)
        ppw_lane_close(lane);
    return record;
}
