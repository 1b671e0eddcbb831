#include "record/probes/brackets.h"

#include "record/probes/operation.h"
#include "record/runtime/events.h"
#include "record/runtime/stack.h"
#include "record/runtime/tree.h"

struct ppw_bracket ppw_bracket_named(const char *name, size_t length, enum ppw_region_kind kind,
                                     const uintptr_t *slot)
{
    length = length < PPW_EVENT_MAX_TEXT ? length : PPW_EVENT_MAX_TEXT;
    return (struct ppw_bracket){
        .label = { .name = name, .length = length, .kind = kind },
        .key = (ppw_text_hash(name, length) + kind) | UINT64_C(1) << 63, /* as no address is */
        .caller = PPW_CALLER_OF_PROBE,
        .slot = slot,
    };
}

static struct ppw_call call_of(const struct ppw_lane *lane, const struct ppw_bracket *bracket)
{
    struct ppw_call call = ppw_operation_call(lane, bracket->key, &bracket->label, bracket->slot);

    if (bracket->caller != PPW_CALLER_OF_PROBE) {
        call.caller = bracket->caller;
        call.flags = PPW_FRAME_PHASE; /* there is nothing to unwind from */
    }
    return call;
}

/* A function that ends in a call of the probe has now returned. */
static void finish(struct ppw_lane *lane, const uintptr_t *slot)
{
    uint32_t depth = ppw_stack_settle_on(lane, (uintptr_t)slot, lane->thread.last_ticks);

    if (depth)
        ppw_stack_return(lane, depth, lane->thread.last_ticks);
    ppw_lane_close(lane);
}

void ppw_bracket_open(const struct ppw_bracket *bracket)
{
    struct ppw_lane *lane = ppw_operation_open(bracket->slot);

    if (!lane)
        return;

    struct ppw_call call = call_of(lane, bracket);

    call.flags = PPW_FRAME_PHASE;
    lane->thread.is_instrumented |= bracket->label.kind == PPW_REGION_FUNCTION;
    ppw_stack_enter(lane, &call, ppw_ticks());
    finish(lane, bracket->slot);
}

static uint32_t depth_of(const struct ppw_lane *lane, uintptr_t key)
{
    uint32_t depth = lane->thread.depth;

    while (depth && lane->nodes[lane->frames[depth].node].key != key)
        depth--;
    return depth;
}

bool ppw_bracket_find(const struct ppw_bracket *bracket, struct ppw_operation *operation)
{
    struct ppw_lane *lane = ppw_lane_open((uintptr_t)bracket->slot);
    uint32_t depth = lane ? depth_of(lane, bracket->key) : 0;

    if (depth) {
        const struct ppw_spool_frame *frame = &lane->frames[depth];

        *operation = (struct ppw_operation){ .label = &bracket->label,
                                             .slot = bracket->slot,
                                             .spool = ppw_process.head,
                                             .node = frame->node,
                                             .site = lane->nodes[frame->node].site,
                                             .thread = lane->thread.number,
                                             .begin_ticks = frame->enter_ticks,
                                             .ticks = frame->enter_ticks };
    }
    if (lane)
        ppw_lane_close(lane);
    return depth;
}

/* One that ends during a pause must not come back with the other frames. */
static void close_while_paused(uintptr_t key)
{
    struct ppw_lane *lane = ppw_lane_peek();

    for (uint32_t i = lane && lane->is_paused ? lane->parked_by_pause : 0; i-- > 0;)
        if (lane->parked[i].key == key) {
            lane->parked[i].key = 0;
            return;
        }
}

bool ppw_bracket_close(const struct ppw_bracket *bracket, uint64_t now)
{
    struct ppw_lane *lane = ppw_operation_open(bracket->slot);

    if (!lane) {
        close_while_paused(bracket->key);
        return true;
    }

    uint32_t depth = depth_of(lane, bracket->key);

    if (depth)
        ppw_stack_remove(lane, depth, PPW_EVENT_LEAVE, false, now);
    finish(lane, bracket->slot);
    return depth || lane->pause_seen_ticks;
}

void ppw_bracket_mark(const struct ppw_bracket *bracket, const char *text)
{
    struct ppw_lane *lane = ppw_operation_open(bracket->slot);

    if (!lane)
        return;

    struct ppw_call call = call_of(lane, bracket);
    uint64_t now = ppw_ticks();
    uint32_t id = ppw_tree_node(lane, &call, now);

    if (id) {
        uint64_t site = lane->nodes[id].site;

        lane->nodes[id].calls++;
        lane->nodes[id].min = 0;
        ppw_lane_note(lane, PPW_EVENT_MARK, &site, 1, text, now);
    }
    finish(lane, bracket->slot);
}
