/* A cause never comes after the end of the call that waits for it. So in order of time, all that
 * a step depends on is known when it ends, and nothing need be kept but what is in flight. */
#include "analyzer/sync/sweep.h"

#include "analyzer/sync/history.h"
#include "format/wire/compare.h"

#define NEVER INT64_MAX
#define STEPS_BETWEEN_LOOKS 8192 /* at progress, cancelling and the window's end */
#define STEPS_A_TICK 4096        /* what a tick's events cost to decode */
#define STARTS_AHEAD 16
#define MANY_LOCATIONS 128
#define PREFETCHED_ACTS 8

struct ppw_due {
    int64_t order;
    uint64_t location;
};

struct ppw_runner {
    const struct ppw_step *step, *end; /* NULL before its first block and after its last */
    const struct ppw_act *acts;
    const struct ppw_work *works;
    int64_t finished_ns; /* the start of the last step that it finished */
    uint32_t finished;   /* and how many had that start */
    bool has_started, is_last_block, is_forced;
    struct ppw_bookmark from;
};

static inline void set_due(struct ppw_sweep *sweep, uint32_t location, int64_t order)
{
    struct ppw_due *tree = sweep->tree;
    uint64_t winner = location;
    size_t at = sweep->leaves + location;

    for (tree[at].order = order; at > 1; at /= 2) {
        struct ppw_due rival = tree[at ^ 1];
        /* Without a branch, which would be a toss-up. Of equals the lower location wins. */
        int64_t loses = -(int64_t)(rival.order - (int64_t)(at & 1) < order);

        order ^= (order ^ rival.order) & loses;
        winner ^= (winner ^ rival.location) & loses;
        tree[at / 2] = (struct ppw_due){ order, winner };
    }
}

/* At one time, starts come before ends. A step with nothing to start does both at its end. */
static inline int64_t order_of(const struct ppw_runner *runner)
{
    if (!runner->step)
        return NEVER;
    return !runner->has_started && runner->step->flags & PPW_STEP_SIGNALS
               ? 2 * runner->step->start_ns
               : 2 * runner->step->end_ns + 1;
}

static bool next_block(struct ppw_sweep *sweep, uint32_t location, GError **error)
{
    struct ppw_runner *runner = &sweep->runners[location];

    if (runner->is_last_block) {
        runner->step = NULL;
        runner->from = (struct ppw_bookmark){ PPW_TIME_MAX, NEVER, 0, false };
        ppw_feed_finish(sweep->feed, location);
        if (sweep->matcher.histories)
            ppw_histories_retire(sweep->matcher.histories, location);
        return true;
    }

    const struct ppw_block *block = ppw_feed_next(sweep->feed, location, error);

    if (!block)
        return false;
    runner->step = block->steps.items;
    runner->end = runner->step + block->ready;
    runner->acts = block->acts.items;
    runner->works = block->works.items;
    runner->is_last_block = block->is_last;
    sweep->matcher.report.events += block->events;
    return true;
}

static inline bool next_step(struct ppw_sweep *sweep, uint32_t location, GError **error)
{
    struct ppw_runner *runner = &sweep->runners[location];
    const struct ppw_step *step = runner->step++;

    if (!(step->flags & PPW_STEP_TICK)) {
        runner->finished = step->start_ns == runner->finished_ns ? runner->finished + 1 : 1;
        runner->finished_ns = step->start_ns;
    }
    runner->acts += step->acts;
    runner->works += step->works;
    runner->has_started = runner->is_forced = false;
    /* Another core wrote them. */
    __builtin_prefetch(runner->step + 4);
    __builtin_prefetch(runner->acts + 4);
    __builtin_prefetch(runner->works + 8);
    return G_LIKELY(runner->step != runner->end) || next_block(sweep, location, error);
}

static bool open_location(struct ppw_sweep *sweep, uint32_t location, GError **error)
{
    struct ppw_runner *runner = &sweep->runners[location];
    const struct ppw_bookmark from = runner->from;
    uint32_t count = sweep->decoding.records->location_count;

    ppw_feed_start(sweep->feed, location, from.start_ns);
    sweep->opened++;
    for (; sweep->started < MIN(count, sweep->opened + STARTS_AHEAD); sweep->started++) {
        uint32_t next = sweep->by_start[sweep->started];

        if (sweep->runners[next].from.order / 2 < sweep->stop_ns &&
            sweep->runners[next].from.order != NEVER)
            ppw_feed_start(sweep->feed, next, sweep->runners[next].from.start_ns);
    }
    if (!next_block(sweep, location, error))
        return false;
    while (runner->step &&
           (runner->step->start_ns < from.start_ns ||
            (runner->step->start_ns == from.start_ns && from.skipped &&
             (runner->finished_ns != from.start_ns || runner->finished < from.skipped))))
        if (!next_step(sweep, location, error))
            return false;
    runner->has_started = from.has_started;
    return true;
}

struct ppw_bookmark ppw_sweep_bookmark(const struct ppw_sweep *sweep, uint32_t location)
{
    const struct ppw_runner *runner = &sweep->runners[location];

    if (!runner->step)
        return runner->from;
    return (struct ppw_bookmark){ runner->step->start_ns, order_of(runner),
                                  runner->step->start_ns == runner->finished_ns ? runner->finished
                                                                                : 0,
                                  runner->has_started };
}

static inline struct ppw_runner *take_in_hand(struct ppw_sweep *sweep, uint32_t location)
{
    sweep->matcher.location = location;
    sweep->matcher.party = &sweep->matcher.state.parties[location];
    sweep->matcher.step = sweep->runners[location].step;
    return &sweep->runners[location];
}

static void force(struct ppw_sweep *sweep, uint32_t location)
{
    sweep->runners[location].is_forced = true;
    set_due(sweep, location, sweep->parked_order);
}

/* Nothing else happens at the time of the parked steps. Those whose causes have come go on; if
 * there are none, the one that is least sure to lack any. */
static void unpark(struct ppw_sweep *sweep)
{
    uint32_t *parked = sweep->parked.items, least = UINT32_MAX;
    size_t kept = 0, chosen = 0;

    for (size_t i = 0; i < sweep->parked.count; i++) {
        uint32_t lack = ppw_match_lack(&sweep->matcher, take_in_hand(sweep, parked[i])->acts);

        if (lack < least) {
            least = lack;
            chosen = kept;
        }
        if (lack)
            parked[kept++] = parked[i];
        else
            force(sweep, parked[i]);
    }
    if (least) {
        force(sweep, parked[chosen]);
        parked[chosen] = parked[--kept];
    }
    sweep->parked.count = kept;
}

/* Whether another location is due at the same time as the winner. */
static inline bool has_rival(const struct ppw_sweep *sweep, struct ppw_due due)
{
    bool is_tied = sweep->parked.count;

    for (size_t at = sweep->leaves + due.location; at > 1; at /= 2)
        is_tied |= sweep->tree[at ^ 1].order == due.order;
    return is_tied;
}

static inline bool advance(struct ppw_sweep *sweep, struct ppw_due due, GError **error)
{
    struct ppw_runner *runner = take_in_hand(sweep, due.location);
    struct ppw_matcher *matcher = &sweep->matcher;

    if (G_UNLIKELY(!runner->step))
        return open_location(sweep, due.location, error);
    if (!runner->has_started) {
        ppw_match_start(matcher, runner->acts, runner->works);
        runner->has_started = true;
        if (due.order % 2 == 0 && !(sweep->hurries && runner->step->flags == PPW_STEP_SIGNALS))
            return true;
    }
    if (G_UNLIKELY(due.order % 2 && has_rival(sweep, due) && !runner->is_forced &&
                   ppw_match_lack(matcher, runner->acts))) {
        *PPW_APPEND(sweep->parked) = due.location;
        sweep->parked_order = due.order;
        return true;
    }
    ppw_match_end(matcher, runner->acts);
    sweep->steps += runner->step->flags & PPW_STEP_TICK ? STEPS_A_TICK : 1;
    return next_step(sweep, due.location, error);
}

static bool has_left_window(const struct ppw_sweep *sweep, int64_t time_ns)
{
    if (sweep->scope->index || time_ns < sweep->scope->to_ns || sweep->matcher.early_messages)
        return false;
    for (uint32_t i = 0; i < sweep->decoding.records->location_count; i++)
        if (ppw_sweep_bookmark(sweep, i).start_ns < sweep->scope->to_ns)
            return false;
    return true;
}

/* Returns whether to go on. */
static bool look_up(struct ppw_sweep *sweep, int64_t time_ns, GError **error)
{
    double span_ns = (double)sweep->end_ns - (double)sweep->begin_ns;
    double by_time = span_ns > 0 ? ((double)time_ns - (double)sweep->begin_ns) / span_ns : 1;
    bool is_whole = sweep->scope->to_ns == PPW_TIME_MAX && !sweep->scope->index;
    double by_events = is_whole ? (double)sweep->matcher.report.events / sweep->expected_events : 0;

    ppw_progress_report(&sweep->scope->progress, CLAMP(MAX(by_time * !is_whole, by_events), 0, 1));
    if (sweep->pause && sweep->steps >= sweep->next_pause) {
        sweep->pause(sweep->pause_data, sweep, time_ns);
        sweep->next_pause = sweep->steps + sweep->pause_steps;
    }
    return !g_cancellable_set_error_if_cancelled(sweep->scope->cancellable, error) &&
           !has_left_window(sweep, time_ns);
}

/* With many locations, each one's state has left the cache by its next turn, and one part of it
 * leads to the next. The winner of a 64th of the tournament is due in some 64 turns, that of a 16th
 * in 16, and so on. The parts that held the last winner have just got new ones. */
static inline void prefetch_next(const struct ppw_sweep *sweep, uint64_t last)
{
    const struct ppw_matcher *matcher = &sweep->matcher;
    const ppw_histories *histories = matcher->histories;
    size_t part = (sweep->leaves + last) >> (__builtin_ctzll(sweep->leaves) - 6);
    struct ppw_due later = sweep->tree[part], soon = sweep->tree[part / 4],
                   next = sweep->tree[part / 16];

    if (later.order == NEVER)
        return;
    __builtin_prefetch(&sweep->runners[later.location]);
    __builtin_prefetch(&sweep->runners[later.location].is_forced);
    __builtin_prefetch(&matcher->state.parties[later.location]);

    const struct ppw_runner *runner = &sweep->runners[soon.location];

    __builtin_prefetch(runner->step);
    __builtin_prefetch(runner->step + 1);
    __builtin_prefetch(runner->acts);
    __builtin_prefetch((void *)((uintptr_t)runner->acts + offsetof(struct ppw_act, kind)));
    __builtin_prefetch(runner->works);
    for (uint32_t i = 0; i < matcher->replay_count; i += 8)
        __builtin_prefetch(matcher->gains + soon.location * matcher->replay_count + i);
    if (histories) {
        const struct history *history = &histories->of[soon.location];

        __builtin_prefetch(&histories->of[later.location]);
        __builtin_prefetch(&histories->of[later.location].latest);
        __builtin_prefetch(history->spells.items + history->spells.count, true);
        __builtin_prefetch(history->spells.items + history->spells.count + 2, true);
    }
    runner = &sweep->runners[next.location];
    for (uint32_t i = 0; runner->step && i < MIN(runner->step->acts, PREFETCHED_ACTS); i++)
        ppw_message_prefetch(matcher, &matcher->state.parties[next.location], &runner->acts[i]);
}

static bool run(struct ppw_sweep *sweep, GError **error)
{
    int64_t now_ns = PPW_TIME_MIN, next_look = 0;
    GError *failure = NULL;

    for (;;) {
        struct ppw_due due = sweep->tree[1];
        size_t parked = sweep->parked.count;

        if (G_UNLIKELY(parked) && due.order > sweep->parked_order) {
            unpark(sweep);
            continue;
        }
        if (G_UNLIKELY(due.order == NEVER)) {
            if (!sweep->scope->index)
                ppw_messages_list_unmatched(&sweep->matcher);
            return true;
        }
        if (G_UNLIKELY(due.order >> 1 >= sweep->stop_ns))
            return true;
        if (G_UNLIKELY(sweep->steps >= next_look) && due.order >> 1 > now_ns) {
            next_look = sweep->steps + MIN(STEPS_BETWEEN_LOOKS, sweep->pause_steps);
            if (!look_up(sweep, due.order >> 1, &failure))
                break;
        }
        now_ns = due.order >> 1;
        if (!advance(sweep, due, &failure))
            break;
        set_due(sweep, due.location,
                sweep->parked.count > parked ? NEVER : order_of(&sweep->runners[due.location]));
        if (sweep->leaves >= MANY_LOCATIONS)
            prefetch_next(sweep, due.location);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static int by_start(const void *a, const void *b, void *data)
{
    const struct ppw_runner *runners = data;
    int64_t left = runners[*(const uint32_t *)a].from.order;
    int64_t right = runners[*(const uint32_t *)b].from.order;

    return PPW_COMPARE(left, right);
}

static void line_up(struct ppw_sweep *sweep, const int64_t *first_ns)
{
    const struct ppw_records *records = sweep->decoding.records;
    const struct ppw_bookmark *marks = sweep->scope->index ? ppw_index_resume(sweep) : NULL;
    uint32_t count = records->location_count;

    for (sweep->leaves = 1; sweep->leaves < count;)
        sweep->leaves *= 2;
    sweep->tree = g_new(struct ppw_due, 2 * sweep->leaves);
    for (size_t i = 0; i < 2 * sweep->leaves; i++)
        sweep->tree[i] = (struct ppw_due){ NEVER, i - sweep->leaves };
    sweep->runners = g_new0(struct ppw_runner, count);
    sweep->by_start = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        struct ppw_runner *runner = &sweep->runners[i];

        runner->from =
            marks ? marks[i] : (struct ppw_bookmark){ first_ns[i], 2 * first_ns[i], 0, false };
        runner->finished_ns = PPW_TIME_MIN;
        set_due(sweep, i, records->summary.has_trace ? runner->from.order : NEVER);
        sweep->by_start[i] = i;
        sweep->end_ns = MAX(sweep->end_ns, records->locations[i].end_ns);
        sweep->expected_events += (double)records->locations[i].events;
    }
    sweep->expected_events = MAX(sweep->expected_events, 1);
    sweep->end_ns = MIN(sweep->end_ns, sweep->scope->index ? sweep->stop_ns : sweep->scope->to_ns);
    g_qsort_with_data(sweep->by_start, (int)count, sizeof *sweep->by_start, by_start,
                      sweep->runners);
}

bool ppw_sweep_run(struct ppw_sweep *sweep, struct ppw_sync_report *report, GError **error)
{
    const struct ppw_sync_scope *scope = sweep->scope;
    struct ppw_matcher *matcher = &sweep->matcher;
    struct ppw_decoding *decoding = &sweep->decoding;

    ppw_decoding_init(decoding, scope->reader, scope->cancellable);
    matcher->visitor.blame &= !scope->index;
    matcher->from_ns = scope->from_ns;
    matcher->to_ns = scope->to_ns;
    decoding->wants_work = matcher->visitor.blame || matcher->hooks.busy;
    if (matcher->hooks.busy) {
        decoding->cuts[0] = scope->from_ns;
        decoding->cuts[1] = scope->to_ns;
    }
    sweep->hurries = !matcher->visitor.call && !scope->index;
    sweep->stop_ns = PPW_TIME_MAX;
    sweep->pause_steps = sweep->pause ? sweep->pause_steps : STEPS_BETWEEN_LOOKS;

    g_autofree int64_t *first_ns = g_new(int64_t, decoding->records->location_count);

    if (!ppw_matcher_init(matcher, decoding, first_ns, error))
        return false;
    line_up(sweep, first_ns);
    if (!(sweep->feed = ppw_feed_new(decoding, error)))
        return false;

    bool is_done = run(sweep, error);

    g_clear_pointer(&sweep->feed, ppw_feed_free);
    if (is_done && scope->index)
        ppw_index_conclude(sweep);
    if (report)
        *report = matcher->report;
    return is_done;
}

void ppw_sweep_clear(struct ppw_sweep *sweep)
{
    ppw_matcher_clear(&sweep->matcher);
    ppw_decoding_clear(&sweep->decoding);
    g_free(sweep->runners);
    g_free(sweep->tree);
    g_free(sweep->by_start);
    g_free(sweep->parked.items);
}

bool ppw_sync_sweep(const struct ppw_sync_scope *scope, const struct ppw_sync_visitor *visitor,
                    struct ppw_sync_report *report, GError **error)
{
    g_auto(ppw_sweep) sweep = { .scope = scope, .matcher.visitor = *visitor };

    return ppw_sweep_run(&sweep, report, error);
}
