#include "record/runtime/sample.h"

#include "record/runtime/events.h"
#include "record/runtime/locate.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"
#include "record/runtime/tree.h"
#include "record/runtime/worker.h"

/* Of a deeper shadow stack, a sample looks at this many frames at each end. */
#define FRAMES_AT_EACH_END 256

/* An untimed function's inclusive time: one period for each sample that finds it on the stack. */
static void count_inclusive(struct ppw_lane *lane, uint32_t id, uint64_t period_ns)
{
    struct ppw_spool_node *node = &lane->nodes[id];
    struct ppw_tally *tally = &lane->tallies[node->tally];

    if (node->kind == PPW_NODE_UNTIMED && !tally->active && tally->stamp != lane->sample_stamp) {
        tally->stamp = lane->sample_stamp;
        node->outer += (int64_t)period_ns;
    }
}

static void count_between_timed(struct ppw_lane *lane, uint32_t live, uint64_t period_ns)
{
    for (uint32_t depth = 1; depth <= live; depth++) {
        const struct ppw_spool_node *timed = &lane->nodes[lane->frames[depth].node];

        for (uint32_t id = timed->parent;
             id != timed->key_scope && lane->nodes[id].kind == PPW_NODE_UNTIMED;
             id = lane->nodes[id].parent)
            count_inclusive(lane, id, period_ns);
        if (depth == FRAMES_AT_EACH_END && live > 2 * FRAMES_AT_EACH_END)
            depth = live - FRAMES_AT_EACH_END;
    }
}

/* Frames can end unseen: by a tail call into code without hooks, a longjmp or an exception. They
 * are charged until the next event. Taking one period back for each sample that finds them so is
 * right on average however brief they are; a second sample shows that it is time to close them. */
static void correct_ended(struct ppw_lane *lane, uint32_t live, uint64_t period_ns, uint64_t now)
{
    uint64_t period = ppw_ticks_from_ns(period_ns);

    if (lane->suspect_ticks == lane->frames[live + 1].enter_ticks) {
        ppw_stack_cut(lane, live, now - period);
        return;
    }
    lane->suspect_ticks = lane->frames[live + 1].enter_ticks;
    for (uint32_t depth = live + 1; depth <= lane->thread.depth; depth++) {
        struct ppw_spool_node *node = &lane->nodes[lane->frames[depth].node];

        if (lane->tallies[node->tally].active == 1 &&
            !(lane->frames[depth].flags & PPW_FRAME_PHASE))
            node->outer -= (int64_t)period;
        node->has_ended_unseen = true;
    }
}

/* A timed function with no frame is just outside its hooks, unless it was entered unseen. Taking
 * such a sample for an estimate would only blur exact times. */
static bool is_at_a_hook(const struct ppw_lane *lane, struct ppw_location place)
{
    const struct ppw_tally *tally =
        place.count ? ppw_tally_find(lane, lane->scratch->chain[place.count - 1].function) : NULL;

    return tally && tally->is_timed && !ppw_callee_is_throttled(tally->callee) &&
           !lane->pause_seen_ticks && !lane->fiber_floor && !lane->is_tree_frozen;
}

/* An attempt, such as a poll, has no frame. Samples give its node the time. */
static uint32_t find_attempt(const struct ppw_lane *lane, uint32_t parent, uintptr_t caller)
{
    uint32_t id = ppw_lane_recent(lane, caller);
    const struct ppw_spool_node *node = &lane->nodes[id];

    return caller && node->caller == caller && node->kind == PPW_NODE_TIMED &&
                   node->parent == lane->nodes[parent].scope &&
                   lane->tallies[node->tally].callee->label.kind == PPW_REGION_OPERATION
               ? id
               : 0;
}

static void count(struct ppw_lane *lane, uint32_t id, uint64_t period_ns)
{
    if (id) {
        lane->nodes[id].calls++;
        lane->nodes[id].self += (int64_t)period_ns;
    }
}

static bool is_operation(const struct ppw_lane *lane, uint32_t id)
{
    const struct ppw_label *label = &lane->tallies[lane->nodes[id].tally].callee->label;

    return label->kind == PPW_REGION_OPERATION && !label->runs_program;
}

/* Goes from the timed frame to the chain's link `innermost`, and gives each node on the way the
 * weight as inclusive time. What a runtime does inside a call is that call. */
static void descend(struct ppw_lane *lane, struct ppw_location place, unsigned innermost,
                    uint64_t weight_ns, struct ppw_descent *descent)
{
    uint32_t id = lane->frames[place.depth].node;

    descent->args[0] = weight_ns;
    descent->args[1] = lane->thread.depth - place.depth;
    descent->arg_count = 2;
    lane->sample_stamp = (lane->sample_stamp + 1) & INT32_MAX;
    count_between_timed(lane, place.depth, weight_ns);
    while (place.count > innermost && !is_operation(lane, id)) {
        struct ppw_chain_link link = lane->scratch->chain[--place.count];
        uint32_t attempt = find_attempt(lane, id, link.caller);

        id = attempt ? attempt : ppw_tree_untimed(lane, id, link);
        if (attempt)
            lane->nodes[id].outer += (int64_t)ppw_ticks_from_ns(weight_ns);
        count_inclusive(lane, id, weight_ns);
        descent->args[descent->arg_count++] = lane->nodes[id].site;
    }
    descent->id = id;
}

static void charge(struct ppw_lane *lane, const struct ppw_descent *descent, uint64_t weight_ns,
                   uint64_t now)
{
    count(lane, ppw_tree_hits(lane, descent->id, ppw_lane_top(lane)->node), weight_ns);
    lane->sampled_ns += weight_ns;
    ppw_lane_note(lane, PPW_EVENT_SAMPLE, descent->args, descent->arg_count, NULL, now);
}

static void note_sighting(struct ppw_lane *lane, uint32_t id, bool is_waiting)
{
    lane->thread.sighted_node = id;
    lane->thread.is_sighted_waiting = is_waiting;
    lane->thread.sighted_events = lane->thread.events;
}

/* A function that a runtime announced has no place on the stack to tell its callees by. */
static bool is_announced(const struct ppw_lane *lane, struct ppw_location place)
{
    const struct ppw_label *label = &ppw_frame_tally(lane, place.depth)->callee->label;

    return label->name && label->kind == PPW_REGION_FUNCTION;
}

static bool is_the_programs(const struct ppw_lane *lane, const struct ppw_sample *sample)
{
    return !lane->is_paused &&
           sample->start.registers[PPW_REGISTER_STACK] - (uintptr_t)lane->scratch->side_stack >=
               sizeof lane->scratch->side_stack;
}

static void descend_to_sample(struct ppw_lane *lane, const struct ppw_sample *sample,
                              struct ppw_location place, struct ppw_descent *descent)
{
    if (is_announced(lane, place) ||
        (ppw_lane_owns_stack(lane, sample->start.registers[PPW_REGISTER_STACK]) &&
         is_at_a_hook(lane, place)))
        place.count = 0;
    descend(lane, place, 0, sample->weight_ns, descent);
    descent->line = is_operation(lane, descent->id)
                        ? 0
                        : ppw_tree_line(lane, sample->start.registers[PPW_REGISTERS - 1]);
}

bool ppw_sample_place(struct ppw_lane *lane, const struct ppw_sample *sample,
                      struct ppw_descent *descent)
{
    if (!is_the_programs(lane, sample))
        return false;

    struct ppw_location place = ppw_locate_sample(lane, &sample->start);

    if (!place.is_partial)
        descend_to_sample(lane, sample, place, descent);
    return !place.is_partial;
}

bool ppw_sample_add(struct ppw_lane *lane, const struct ppw_sample *sample)
{
    struct ppw_descent descent;

    ppw_worker_catch_up(lane, sample->ticks);
    if (!is_the_programs(lane, sample)) /* that time stays with the timed frame */
        return true;

    struct ppw_location place = ppw_locate_sample(lane, &sample->start);

    if (place.is_partial)
        return false;
    if (place.depth < lane->thread.depth) {
        correct_ended(lane, place.depth, sample->weight_ns, sample->ticks);
        place = ppw_locate_sample(lane, &sample->start);
    }
    descend_to_sample(lane, sample, place, &descent);
    charge(lane, &descent, sample->weight_ns, sample->ticks);
    if (lane->meter)
        ppw_meter_sampled(lane, &descent, sample->weight_ns - sample->stalled_ns);
    count(lane, descent.line, sample->weight_ns - sample->stalled_ns);
    note_sighting(lane, descent.id, false);
    return true;
}

/* Returns the first link of the chain that is the program's. */
static unsigned locate_wait(struct ppw_lane *lane, uintptr_t slot, struct ppw_location *place)
{
    struct ppw_unwind_start start = ppw_unwind_start_of(&lane->scratch->context);
    unsigned first = 0;

    *place = ppw_locate_sample(lane, &start);
    while (first < place->count && lane->scratch->chain[first].slot &&
           lane->scratch->chain[first].slot <= slot)
        first++;
    return is_operation(lane, lane->frames[place->depth].node) ? place->count : first;
}

void ppw_sample_wait_begins(struct ppw_lane *lane, uintptr_t slot)
{
    struct ppw_descent descent;
    struct ppw_location place;

    if (lane->meter)
        ppw_meter_catch_up(lane, false);

    unsigned first = locate_wait(lane, slot, &place);

    descend(lane, place, first, 0, &descent);
    note_sighting(lane, descent.id, true);
}

void ppw_sample_wait_ended(struct ppw_lane *lane, uintptr_t slot, uint64_t waited_ns)
{
    struct ppw_descent descent;
    struct ppw_location place;
    unsigned first = locate_wait(lane, slot, &place);

    /* Below a timed call, only an attempt takes a wait over, or what would have been timed but for
     * throttling. */
    for (; place.depth && lane->attempt.stack <= slot && first < place.count; first++) {
        const struct ppw_tally *tally = ppw_tally_find(lane, lane->scratch->chain[first].function);

        if (tally && ppw_callee_is_throttled(tally->callee))
            break;
    }
    if (first >= place.count)
        return;
    descend(lane, place, first, waited_ns, &descent);
    charge(lane, &descent, waited_ns, ppw_ticks());
}
