#include "record/runtime/sample.h"

#include "record/runtime/events.h"
#include "record/runtime/locate.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"
#include "record/runtime/tree.h"

/* Of a deeper shadow stack, a sample looks at this many frames at each end. */
#define FRAMES_AT_EACH_END 256
#define NOTICEABLE_NS 1000000

struct sample {
    const mcontext_t *context;
    uint64_t period_ns;
};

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
        node->is_corrected = true;
    }
}

/* A timed function with no frame is just outside its hooks, unless it was entered unseen. Taking
 * such a sample for an estimate would only blur exact times. */
static bool is_at_a_hook(const struct ppw_lane *lane, struct ppw_location place)
{
    const struct ppw_tally *tally =
        place.count ? ppw_tally_find(lane, lane->scratch->chain[place.count - 1].function) : NULL;

    return tally && tally->is_timed && !ppw_callee_is_throttled(tally->callee) &&
           !lane->pause_seen_ticks && !lane->fiber_floor && !lane->is_tree_frozen &&
           ppw_lane_owns_stack(lane, lane->busy);
}

static void count(struct ppw_lane *lane, uint32_t id, uint64_t period_ns)
{
    if (id) {
        lane->nodes[id].calls++;
        lane->nodes[id].self += (int64_t)period_ns;
    }
}

static void take(struct ppw_lane *lane, void *argument)
{
    const struct sample *sample = argument;
    uint64_t now = ppw_ticks(), args[PPW_EVENT_MAX_ARGS] = { sample->period_ns };
    unsigned arg_count = 2;

    ppw_lane_catch_up(lane, ppw_context_stack(sample->context));
    if (lane->is_paused)
        return;

    struct ppw_location place = ppw_locate_context(lane, sample->context);

    if (place.depth < lane->thread.depth) {
        correct_ended(lane, place.depth, sample->period_ns, now);
        place = ppw_locate_context(lane, sample->context);
    }

    if (is_at_a_hook(lane, place))
        place.count = 0;

    uint32_t id = lane->frames[place.depth].node;
    bool is_operation =
        ppw_frame_tally(lane, place.depth)->callee->label.kind == PPW_REGION_OPERATION;

    lane->sample_stamp = (lane->sample_stamp + 1) & INT32_MAX;
    count_between_timed(lane, place.depth, sample->period_ns);
    while (place.count && !is_operation) { /* what a runtime does inside a call is that call */
        id = ppw_tree_untimed(lane, id, lane->scratch->chain[--place.count]);
        count_inclusive(lane, id, sample->period_ns);
        args[arg_count++] = lane->nodes[id].site;
    }
    count(lane, ppw_tree_hits(lane, id, ppw_lane_top(lane)->node), sample->period_ns);
    if (!is_operation)
        count(lane, ppw_tree_line(lane, ppw_context_address(sample->context)), sample->period_ns);
    args[1] = lane->thread.depth - place.depth;
    ppw_lane_note(lane, PPW_EVENT_SAMPLE, args, arg_count, NULL, now);
}

void ppw_sample(const mcontext_t *context, uint64_t period_ns)
{
    struct ppw_lane *lane = ppw_lane_peek();
    struct sample sample = { context, period_ns };

    if (!lane)
        return;
    if (!ppw_lane_claim(lane, ppw_context_stack(context)))
        return; /* a hook's time stays with the timed frame */
    ppw_aside(lane, take, &sample);
    ppw_lane_close(lane);
}

static void set_up(struct ppw_lane *lane, void *work)
{
    static const struct ppw_label label =
        PPW_LABEL("(starting to sample)", PPW_REGION_OPERATION, PPW_CLASS_RECORDER);
    uint64_t start = ppw_ticks();

    (*(ppw_lane_work **)work)(lane, NULL);
    /* The first perf event on an idle machine waits for the kernel, for some milliseconds. */
    if (ppw_ticks() - start > ppw_ticks_from_ns(NOTICEABLE_NS))
        ppw_stack_charge(lane, &label, start, ppw_ticks());
}

void ppw_sample_set_up(const mcontext_t *context, ppw_lane_work *work)
{
    struct ppw_lane *lane = ppw_lane_peek();

    if (lane && ppw_lane_claim(lane, ppw_context_stack(context))) {
        ppw_aside(lane, set_up, &work);
        ppw_lane_close(lane);
    }
}
