#include "record/probes/origin.h"

#define MAX_STEPS 256

static void classify(struct ppw_lane *lane, void *address)
{
    struct ppw_rule_entry *entry = ppw_rule_cache_entry(&lane->scratch->rules, (uintptr_t)address);
    uintptr_t function = ppw_unwind_rules(&lane->scratch->rules, (uintptr_t)address)->function;

    ppw_mutex_lock(&ppw_process.lock);
    entry->code = ppw_function_code(ppw_module_at((uintptr_t)address), function);
    entry->classified = (uintptr_t)address;
    ppw_mutex_unlock(&ppw_process.lock);
}

/* It leaves the address's rules in the cache, so that a step from there need not go aside. */
static inline enum ppw_code code_at(struct ppw_lane *lane, uintptr_t address)
{
    const struct ppw_rule_entry *entry = ppw_rule_cache_entry(&lane->scratch->rules, address);

    if (PPW_UNLIKELY(entry->address != address || entry->classified != address))
        ppw_aside(lane, classify, (void *)address);
    return entry->code;
}

static __attribute__((noinline)) void walk(struct ppw_lane *lane, struct ppw_origin *origin,
                                           uintptr_t limit)
{
    struct ppw_unwinder unwinder;
    struct ppw_stack_frame frame;
    struct ppw_origin reached = *origin;
    bool is_past_wrapper = false;

    ppw_context_capture(&lane->scratch->context);

    struct ppw_unwind_start start = ppw_unwind_start_of(&lane->scratch->context);

    ppw_unwind_from(&unwinder, &lane->scratch->rules, &start, lane->stack_begin, lane->stack_end);
    for (unsigned step = 0; step < MAX_STEPS && unwinder.address; step++) {
        enum ppw_code code = code_at(lane, unwinder.address);

        if (!ppw_unwind_step(&unwinder, &frame) || frame.is_first || frame.is_signal)
            return;
        if (!is_past_wrapper) {
            is_past_wrapper = frame.return_slot >= (uintptr_t)origin->slot;
            continue;
        }
        if (code == PPW_CODE_PROGRAM || frame.return_slot >= limit) {
            *origin = reached;
            origin->is_found = true;
            return;
        }
        if (!frame.return_slot)
            return;
        reached.slot = (const uintptr_t *)frame.return_slot;
        reached.entry = frame.function;
        origin->deepest = reached.deepest = code > reached.deepest ? code : reached.deepest;
    }
}

struct ppw_origin ppw_origin_find(struct ppw_lane *lane, const uintptr_t *slot, uintptr_t limit)
{
    struct ppw_origin origin = {
        .slot = slot, .is_found = code_at(lane, ppw_return_address(slot) - 1) == PPW_CODE_PROGRAM
    };

    if (!origin.is_found)
        walk(lane, &origin, limit);
    return origin;
}

const uintptr_t *ppw_origin_programs_call(struct ppw_lane *lane, const uintptr_t *slot)
{
    const struct ppw_spool_frame *top = ppw_lane_top(lane);
    /* What a function jumped to shares its return address. */
    struct ppw_origin origin =
        ppw_origin_find(lane, slot, top->stack + !!(top->flags & PPW_FRAME_JUMPED));

    return origin.deepest == PPW_CODE_RUNTIME ? NULL : origin.slot;
}
