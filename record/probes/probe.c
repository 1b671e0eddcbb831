/* Operations and their events. */
#include "record/probes/probe.h"

#include "record/probes/attempt.h"
#include "record/probes/operation.h"
#include "record/runtime/counters.h"
#include "record/runtime/events.h"
#include "record/runtime/route.h"
#include "record/runtime/stack.h"
#include "record/runtime/tree.h"
#include "record/runtime/triggers.h"

#define INLINE static inline __attribute__((always_inline))

INLINE struct ppw_lane *claim(const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)slot);

    return PPW_LIKELY(lane) ? lane : ppw_lane_open((uintptr_t)slot);
}

/* A child that was forked amid an operation has another spool and another tree. */
INLINE struct ppw_lane *claim_for(const struct ppw_operation *operation)
{
    if (!operation)
        return claim(__builtin_frame_address(0));
    return operation->spool == ppw_process.head ? claim(operation->slot) : NULL;
}

/* Whether the innermost frame is plainly one that a call at `slot` is inside. */
INLINE bool is_settled(const struct ppw_lane *lane, const uintptr_t *slot)
{
    const struct ppw_spool_frame *top = ppw_lane_top(lane);

    return top->stack == PPW_STACK_FLOOR ||
           (top->stack > (uintptr_t)slot && !top->flags && ppw_lane_owns_stack(lane, top->stack) &&
            ppw_return_address((const uintptr_t *)top->stack) == top->return_address);
}

/* The lane, claimed, if nothing has to be settled first. */
INLINE struct ppw_lane *try_plainly(const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)slot);

    if (PPW_LIKELY(!lane || is_settled(lane, slot)))
        return lane;
    ppw_lane_close(lane);
    return NULL;
}

/* An attempt that a jump or an exception has left no longer has its return address in place. */
INLINE bool is_nested(const struct ppw_lane *lane, const uintptr_t *slot)
{
    uint32_t depth = lane->thread.depth;

    if (lane->attempt.stack > (uintptr_t)slot && lane->attempt.depth == depth &&
        ppw_stack_may_hold(lane, lane->attempt.stack, lane->attempt.return_address, 0))
        return true;
    if (!depth)
        return lane->thread.is_helper;

    const struct ppw_label *label = &ppw_frame_tally(lane, depth)->callee->label;

    return label->kind == PPW_REGION_OPERATION && !label->runs_program;
}

/* The node of a plain call from the innermost frame by the first route known, or 0. */
INLINE uint32_t find_quickly(struct ppw_lane *lane, uintptr_t key, const uintptr_t *slot)
{
    uint32_t scope = lane->nodes[ppw_lane_top(lane)->node].scope;
    uintptr_t caller = ppw_return_address(slot);
    uint32_t id = ppw_lane_recent(lane, caller);

    if (PPW_UNLIKELY(!ppw_node_is(&lane->nodes[id], scope, key, caller)))
        id = lane->recent[ppw_return_place(caller, PPW_RECENT_SITES)] =
            ppw_tree_find(lane, scope, key, caller);

    uint32_t route = lane->nodes[id].route;

    return !route || ppw_route_holds(lane, route, (uintptr_t)slot) ? id : 0;
}

static __attribute__((noinline)) uint32_t find(struct ppw_lane *lane, const struct ppw_label *label,
                                               const uintptr_t *slot)
{
    struct ppw_call call = ppw_operation_call(lane, ppw_label_key(label), label, slot);

    return ppw_tree_node(lane, &call, lane->thread.last_ticks);
}

INLINE void reset(struct ppw_operation *operation, const struct ppw_label *label,
                  const uintptr_t *slot)
{
    /* One by one: without vector registers, clearing it whole takes a slow string instruction. */
    operation->label = label;
    operation->slot = slot;
    operation->spool = NULL;
    operation->node = operation->site = operation->thread = 0;
    operation->has_returned = false;
    operation->begin_ticks = operation->ticks = 0;
}

INLINE void assign(struct ppw_operation *operation, const struct ppw_lane *lane, uint32_t id)
{
    operation->spool = ppw_process.head;
    operation->node = id;
    operation->site = lane->nodes[id].site;
    operation->thread = lane->thread.number;
}

/* Starts the operation, finds its call path, and leaves the lane claimed if it is to be recorded.
 */
INLINE enum ppw_probe_status place(struct ppw_operation *operation, const struct ppw_label *label,
                                   const uintptr_t *slot, struct ppw_lane **claimed)
{
    struct ppw_lane *lane = try_plainly(slot);
    bool is_plain = lane;

    reset(operation, label, slot);
    if (PPW_UNLIKELY(!is_plain) && !(lane = ppw_operation_open(slot)))
        return PPW_UNRECORDED;
    if (!label->runs_program && is_nested(lane, slot)) {
        ppw_lane_close(lane);
        return PPW_NESTED;
    }

    uint32_t id = PPW_LIKELY(is_plain) ? find_quickly(lane, ppw_label_key(label), slot) : 0;

    if (PPW_UNLIKELY(!id) && !(id = find(lane, label, slot))) {
        ppw_lane_close(lane);
        return PPW_UNRECORDED;
    }
    lane->recent[ppw_return_place(ppw_return_address(slot), PPW_RECENT_SITES)] = id;
    assign(operation, lane, id);
    *claimed = lane;
    return PPW_RECORDED;
}

INLINE void open_frame(struct ppw_lane *lane, struct ppw_operation *operation, uint64_t now)
{
    struct ppw_spool_node *node = &lane->nodes[operation->node];

    if (PPW_UNLIKELY(ppw_process.settings.triggers))
        ppw_triggers_call(lane, lane->tallies[node->tally].callee->triggers, now);
    node->calls++;
    operation->begin_ticks = operation->ticks = ppw_open_frame(
        lane, operation->node, node->op,
        (struct ppw_spool_frame){ .stack = (uintptr_t)operation->slot,
                                  .return_address = ppw_return_address(operation->slot),
                                  .enter_ticks = now });
    ppw_trace_check(lane);
}

/* `lane` is claimed, or NULL. `ticks` counts if it is after the lane's last event. */
static __attribute__((noinline)) enum ppw_probe_status
begin_anew(struct ppw_operation *operation, const struct ppw_label *label, const uintptr_t *slot,
           struct ppw_lane *lane, uint64_t ticks)
{
    if (lane)
        ppw_lane_close(lane);

    enum ppw_probe_status status = place(operation, label, slot, &lane);

    if (status != PPW_RECORDED)
        return status;
    if (lane->thread.depth < lane->last_frame || ppw_stack_make_room(lane)) {
        open_frame(lane, operation, ticks > lane->thread.last_ticks ? ticks : ppw_ticks());
    } else {
        operation->spool = NULL;
        status = PPW_UNRECORDED;
    }
    ppw_lane_close(lane);
    return status;
}

enum ppw_probe_status ppw_probe_begin(struct ppw_operation *operation,
                                      const struct ppw_label *label, const uintptr_t *slot)
{
    struct ppw_lane *lane = try_plainly(slot);
    /* First, so that the search runs beside it. A slow search is no part of the operation. */
    uint64_t now = lane ? ppw_ticks() : 0;
    uint32_t id =
        lane && !is_nested(lane, slot) ? find_quickly(lane, ppw_label_key(label), slot) : 0;

    if (PPW_UNLIKELY(!id || lane->thread.depth >= lane->last_frame))
        return begin_anew(operation, label, slot, lane, 0);
    reset(operation, label, slot);
    assign(operation, lane, id);
    open_frame(lane, operation, now);
    ppw_lane_close(lane);
    return PPW_RECORDED;
}

enum ppw_probe_status ppw_probe_begin_at(struct ppw_operation *operation,
                                         const struct ppw_label *label, const uintptr_t *slot,
                                         uint64_t ticks)
{
    return begin_anew(operation, label, slot, NULL, ticks);
}

INLINE bool is_innermost(const struct ppw_lane *lane, const struct ppw_operation *operation)
{
    return ppw_lane_top(lane)->stack == (uintptr_t)operation->slot;
}

void ppw_probe_returned(struct ppw_operation *operation)
{
    if (!operation->spool || operation->has_returned)
        return;
    operation->ticks = ppw_ticks();
    operation->has_returned = true;

    struct ppw_lane *lane = ppw_lane_peek();

    if (PPW_UNLIKELY(lane && !is_innermost(lane, operation)) && (lane = claim_for(operation))) {
        ppw_stack_settle_on(lane, (uintptr_t)operation->slot, operation->ticks);
        ppw_lane_close(lane);
    }
}

void ppw_probe_end(struct ppw_operation *operation)
{
    if (!operation->spool)
        return;
    if (!operation->has_returned)
        operation->ticks = ppw_ticks();

    struct ppw_lane *lane = claim(operation->slot);
    uint32_t depth;

    if (!lane)
        return;
    if (PPW_LIKELY(is_innermost(lane, operation) && !lane->fiber_floor &&
                   !(ppw_lane_top(lane)[-1].flags & PPW_FRAME_JUMPED))) {
        ppw_close_frame(lane, PPW_EVENT_LEAVE, operation->ticks);
        ppw_trace_check(lane);
    } else if ((depth = ppw_stack_settle_on(lane, (uintptr_t)operation->slot, operation->ticks))) {
        ppw_stack_return(lane, depth, operation->ticks);
    }
    ppw_lane_close(lane);
}

static __attribute__((noinline)) enum ppw_probe_status
attempt_anew(struct ppw_operation *operation, const struct ppw_label *label, const uintptr_t *slot)
{
    struct ppw_lane *lane;
    enum ppw_probe_status status = place(operation, label, slot, &lane);

    if (status == PPW_RECORDED) {
        lane->attempt =
            (struct ppw_attempt){ (uintptr_t)slot, ppw_return_address(slot), lane->thread.depth };
        if (!label->code)
            *ppw_known_attempt(lane, ppw_return_address(slot)) =
                (struct ppw_known_attempt){ label, slot, lane->thread.events, operation->node };
        ppw_lane_close(lane);
    }
    return status;
}

enum ppw_probe_status ppw_probe_attempt(struct ppw_operation *operation,
                                        const struct ppw_label *label, const uintptr_t *slot)
{
    uint32_t id = ppw_attempt_repeat(label, slot);

    if (!id)
        return attempt_anew(operation, label, slot);
    reset(operation, label, slot);
    operation->spool = ppw_process.head;
    operation->node = id;
    return PPW_RECORDED;
}

void ppw_probe_count(struct ppw_operation *operation)
{
    struct ppw_lane *lane = claim_for(operation);

    if (lane) {
        assign(operation, lane, operation->node);
        ppw_attempt_count(lane, operation->node);
        ppw_lane_close(lane);
    } else if (operation->spool) {
        ppw_attempt_end();
    }
}

void ppw_probe_commit(struct ppw_operation *operation, bool has_returned)
{
    if (operation->spool) {
        ppw_attempt_end();
        ppw_probe_begin(operation, operation->label, operation->slot);
    }
    operation->has_returned = has_returned;
}

/* ppw_lane_note() without text, for a lane that is tracing. Most notes share their operation's
 * time, and so have none to charge. */
INLINE void note_numbers(struct ppw_lane *lane, enum ppw_event_kind kind, const uint64_t *args,
                         unsigned count, uint64_t now)
{
    uint8_t *at = ppw_varint_put(lane->args + lane->thread.args_bytes, count * 2);

#pragma GCC unroll 6
    for (unsigned i = 0; i < count; i++)
        at = ppw_varint_put(at, args[i]);
    ppw_trace_arguments_end(lane, at);
    if (now <= lane->thread.last_ticks)
        ppw_emit(lane, PPW_OP(kind), 0);
    else
        ppw_emit(lane, PPW_OP(kind),
                 ppw_advance(lane, &lane->nodes[ppw_lane_top(lane)->node], &now));
    ppw_trace_check(lane);
}

INLINE void note(struct ppw_lane *lane, enum ppw_event_kind kind, const uint64_t *args,
                 unsigned count, const char *text, uint64_t now)
{
    if (!lane->ops) {
        lane->thread.events++;
        return;
    }
    if (text)
        ppw_lane_note(lane, kind, args, count, text, now);
    else
        note_numbers(lane, kind, args, count, now);
}

void ppw_probe_event(const struct ppw_operation *operation, enum ppw_event_kind kind,
                     const uint64_t *args, unsigned count, const char *text)
{
    struct ppw_lane *lane = claim_for(operation);

    while (count && !args[count - 1]) /* missing arguments read as 0 */
        count--;
    if (lane) {
        note(lane, kind, args, count, text,
             operation   ? operation->ticks
             : lane->ops ? ppw_ticks()
                         : 0);
        ppw_lane_close(lane);
    }
}

bool ppw_probe_is_tracing(void)
{
    return *ppw_process.is_recording && ppw_process.settings.trace;
}

void ppw_probe_transfer(const struct ppw_operation *operation,
                        const struct ppw_probe_transfer *transfer)
{
    struct ppw_lane *lane = claim_for(operation);
    const uint64_t args[] = { transfer->kind,  transfer->peer, transfer->bytes,
                              transfer->group, transfer->tag,  transfer->request };

    if (!lane)
        return;
    if (ppw_transfer_is_counted(transfer->kind))
        ppw_counters_add(lane, PPW_COUNTER_TRANSFER, operation->node, transfer->peer,
                         transfer->kind << 8 | ppw_size_range(transfer->bytes),
                         &(struct ppw_amounts){ .sums = { 1, (int64_t)transfer->bytes } });
    note(lane, PPW_EVENT_TRANSFER, args, PPW_LENGTH(args), NULL, operation->ticks);
    ppw_lane_close(lane);
}

struct ppw_spool_waiting *ppw_probe_waiting(const struct ppw_operation *operation)
{
    struct ppw_lane *lane = claim_for(operation);

    if (!lane)
        return NULL;

    struct ppw_spool_waiting *waiting = &lane->thread.waiting;

    waiting->count = 0;
    PPW_ORDER_STORES();
    waiting->node = operation->node;
    waiting->calls = lane->nodes[operation->node].calls;
    ppw_lane_close(lane);
    return waiting;
}

void ppw_probe_add(const struct ppw_operation *operation, enum ppw_counter_kind kind, uint64_t key,
                   uint64_t subkey, const struct ppw_amounts *amounts)
{
    struct ppw_lane *lane = claim_for(operation);

    if (lane) {
        ppw_counters_add(lane, kind, operation ? operation->node : 0, key, subkey, amounts);
        ppw_lane_close(lane);
    }
}

void ppw_probe_lock_wait(const struct ppw_operation *operation, uint64_t holder)
{
    int64_t ticks = (int64_t)(operation->ticks - operation->begin_ticks);

    ticks = ticks < 0 ? 0 : ticks;
    ppw_probe_add(operation, PPW_COUNTER_LOCK_WAIT, holder, 0,
                  &(struct ppw_amounts){ .sums = { 1, ticks }, .most = ticks });
}
