/* One step's start and end: hands out its acts, and works out how long it waited and for whom. */
#include "analyzer/sync/matcher.h"

static inline double *gains_of(const struct ppw_matcher *matcher)
{
    return matcher->gains + (size_t)matcher->location * matcher->replay_count;
}

static inline void be_busy(struct ppw_matcher *matcher, int64_t from_ns, int64_t to_ns,
                           const struct ppw_work *works, uint32_t count)
{
    if (matcher->histories)
        ppw_histories_add(matcher->histories, matcher->location, from_ns, to_ns, works, count);
    if (matcher->hooks.busy)
        matcher->hooks.busy(matcher->hooks.data, matcher->location, from_ns, to_ns, works, count);
    for (uint32_t i = 0; matcher->replay_count && i < count; i++)
        for (uint64_t left = matcher->replays_by_region[works[i].region]; left; left &= left - 1) {
            int replay = __builtin_ctzll(left);
            uint32_t only = matcher->replays[replay].location;

            if (only == PPW_NO_ID || only == matcher->location)
                gains_of(matcher)[replay] += (double)works[i].ns;
        }
}

static struct ppw_key3 split_key(const struct ppw_matcher *matcher, enum ppw_hold hold)
{
    return (struct ppw_key3){ matcher->step->depth, hold, matcher->location, PPW_KEY_SPLIT };
}

/* What a call holds is put aside while other calls run inside it. */
static void put_aside(struct ppw_matcher *matcher)
{
    struct ppw_party *party = matcher->party;
    uint32_t collective = party->held[PPW_HOLD_COLLECTIVE];

    if (collective && ppw_tie(matcher, collective)->collective.kind == PPW_COLLECTIVE_TEAM_BARRIER)
        party->barrier = collective;
    for (int hold = 0; hold < PPW_HOLDS; party->held[hold++] = 0)
        if (party->held[hold])
            ppw_map3_get(&matcher->state.map, split_key(matcher, hold))->value = party->held[hold];
}

static void take_back(struct ppw_matcher *matcher)
{
    struct ppw_party *party = matcher->party;

    for (int hold = 0; hold < PPW_HOLDS; hold++)
        party->held[hold] = ppw_map3_take(&matcher->state.map, split_key(matcher, hold));
    if (party->held[PPW_HOLD_COLLECTIVE] == party->barrier)
        party->barrier = 0;
}

void ppw_match_start(struct ppw_matcher *matcher, const struct ppw_act *acts,
                     const struct ppw_work *works)
{
    const struct ppw_step *step = matcher->step;
    struct ppw_party *party = matcher->party;

    if (step->start_ns > party->done_ns) {
        be_busy(matcher, party->done_ns, step->start_ns, works, step->works);
        party->busy_ns = step->start_ns;
    }
    if (G_UNLIKELY(step->flags & PPW_STEP_RESUMED))
        take_back(matcher);
    for (const struct ppw_act *act = acts; act < acts + step->acts; act++)
        switch (act->kind) {
        case PPW_ACT_SEND:
            ppw_message_send(matcher, act);
            break;
        case PPW_ACT_RECEIVE:
        case PPW_ACT_POST:
            if ((act->kind == PPW_ACT_POST) == (act->request != 0))
                ppw_message_post(matcher, act);
            break;
        case PPW_ACT_COLLECTIVE:
            ppw_collective_arrive(matcher, act);
            break;
        case PPW_ACT_AWAIT:
        case PPW_ACT_ACQUIRE:
            ppw_watch_begin(matcher, act);
            break;
        case PPW_ACT_WRITE:
        case PPW_ACT_RELEASE:
            ppw_watch_signal(matcher, act);
            break;
        case PPW_ACT_FORK:
        case PPW_ACT_END:
            ppw_subject_signal(matcher, act);
            break;
        case PPW_ACT_NOTIFY:
            ppw_notification_give(matcher, act);
            break;
        default:
            break;
        }
}

static uint32_t lack_of(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    if (act->kind == PPW_ACT_RECEIVE)
        return ppw_message_is_sent(matcher, act) ? 0 : UINT32_MAX;
    if (act->kind == PPW_ACT_BEGIN || act->kind == PPW_ACT_JOIN)
        return ppw_subject_is_due(matcher, act) ? 0 : UINT32_MAX;
    if (act->kind == PPW_ACT_HEED)
        return ppw_notification_due(matcher, act) ? 0 : UINT32_MAX;
    if (act->kind != PPW_ACT_COMPLETE)
        return 0;

    const struct ppw_entry *entry =
        ppw_map3_find(&matcher->state.map, ppw_request_key(matcher, act->request));

    return entry && entry->more == PPW_HOLD_COLLECTIVE ? ppw_collective_lack(matcher, entry->value)
                                                       : 0;
}

uint32_t ppw_match_lack(struct ppw_matcher *matcher, const struct ppw_act *acts)
{
    uint32_t collective = matcher->party->held[PPW_HOLD_COLLECTIVE];
    uint32_t most = collective ? ppw_collective_lack(matcher, collective) : 0;

    for (const struct ppw_act *act = acts; act < acts + matcher->step->acts; act++) {
        uint32_t lack = lack_of(matcher, act);

        most = MAX(most, lack);
    }
    return most;
}

void ppw_depend_in_replays(struct ppw_matcher *matcher, uint32_t tie, int point)
{
    const double *restrict clocks = ppw_tie_clocks(matcher, tie, point);
    double *restrict ready = matcher->ready;

    for (uint32_t i = 0; i < matcher->replay_count; i++)
        ready[i] = !matcher->has_ready || clocks[i] > ready[i] ? clocks[i] : ready[i];
    matcher->has_ready = true;
}

struct ppw_dependency *ppw_depend(struct ppw_matcher *matcher, enum ppw_dependency_kind kind,
                                  uint32_t tie, int point)
{
    const struct ppw_step *step = matcher->step;
    struct ppw_sync_point cause = ppw_tie(matcher, tie)->points[point];

    if (matcher->replay_count && kind == PPW_DEPENDS_LOCK)
        memcpy(matcher->unlocked, ppw_tie_clocks(matcher, tie, point),
               matcher->replay_count * sizeof *matcher->unlocked);
    else if (matcher->replay_count)
        ppw_depend_in_replays(matcher, tie, point);
    if (cause.location == matcher->location && kind != PPW_DEPENDS_MESSAGE)
        return NULL;

    struct ppw_dependency *dependency = PPW_APPEND(matcher->found);

    dependency->kind = kind;
    dependency->waiter = (struct ppw_sync_point){ matcher->location, step->site, step->end_ns };
    dependency->cause = cause;
    dependency->start_ns = step->start_ns;
    dependency->wait_ns = dependency->bytes = 0;
    dependency->tag = dependency->blame_count = 0;
    dependency->skewed = false;
    dependency->blames = NULL;
    return dependency;
}

void ppw_visit_dependency(struct ppw_matcher *matcher, const struct ppw_dependency *dependency)
{
    if (matcher->visitor.dependency && ppw_dependency_from_ns(dependency) < matcher->to_ns &&
        dependency->waiter.time_ns >= matcher->from_ns)
        matcher->visitor.dependency(matcher->visitor.data, dependency);
}

static void end_request(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    struct ppw_entry *found =
        ppw_map3_find(&matcher->state.map, ppw_request_key(matcher, act->request));

    if (!found)
        return;

    struct ppw_entry entry = *found;

    ppw_map3_remove(&matcher->state.map, found);
    if (entry.more == PPW_HOLD_SEND) {
        ppw_message_complete(matcher, entry.value, act->kind == PPW_ACT_CANCEL);
    } else if (entry.more == PPW_HOLD_COLLECTIVE) {
        ppw_collective_depart(matcher, entry.value);
    } else {
        matcher->state.ignorant_posts -= ppw_tie(matcher, entry.value)->message.is_ignorant;
        ppw_tie_release(matcher, entry.value);
    }
}

static void end_held(struct ppw_matcher *matcher)
{
    uint32_t *held = matcher->party->held;

    if (held[PPW_HOLD_SEND])
        ppw_message_complete(matcher, held[PPW_HOLD_SEND], false);
    if (held[PPW_HOLD_COLLECTIVE])
        ppw_collective_depart(matcher, held[PPW_HOLD_COLLECTIVE]);
    held[PPW_HOLD_SEND] = held[PPW_HOLD_COLLECTIVE] = 0;
}

static inline void end_acts(struct ppw_matcher *matcher, const struct ppw_act *acts)
{
    for (const struct ppw_act *act = acts; act < acts + matcher->step->acts; act++)
        switch (act->kind) {
        case PPW_ACT_RECEIVE:
            ppw_message_receive(matcher, act);
            break;
        case PPW_ACT_POST:
        case PPW_ACT_PROBE:
            if (matcher->step->flags & PPW_STEP_PROBE)
                ppw_message_probe(matcher, act);
            break;
        case PPW_ACT_COMPLETE:
        case PPW_ACT_CANCEL:
            end_request(matcher, act);
            break;
        case PPW_ACT_AWAIT:
        case PPW_ACT_ACQUIRE:
            ppw_watch_end(matcher, act, acts);
            break;
        case PPW_ACT_EXPECT:
        case PPW_ACT_HEED:
            ppw_notification_heed(matcher, act);
            break;
        case PPW_ACT_BEGIN:
            ppw_subject_begin(matcher, act);
            break;
        case PPW_ACT_JOIN:
            ppw_subject_join(matcher, act);
            break;
        case PPW_ACT_BREAK:
            ppw_matcher_break(matcher, matcher->step->end_ns);
            break;
        default:
            break;
        }
}

/* The latest cause, or NULL. A condition's mutex counts only if it took longer than the signal. */
static inline struct ppw_dependency *decisive(const struct ppw_matcher *matcher)
{
    struct ppw_dependency *latest = NULL, *signal = NULL;

    for (size_t i = 0; i < matcher->found.count; i++) {
        struct ppw_dependency *each = &matcher->found.items[i];

        if (!latest || each->cause.time_ns > latest->cause.time_ns ||
            (each->cause.time_ns == latest->cause.time_ns && each->kind < latest->kind))
            latest = each;
        if (each->kind == PPW_DEPENDS_CONDITION)
            signal = each;
    }
    return signal && signal->cause.time_ns - signal->start_ns >=
                         latest->cause.time_ns - signal->cause.time_ns
               ? signal
               : latest;
}

/* A waiter that has gained on a lock's holder might now come first. Work that was dealt to a waiter
 * might go to another that is free sooner. */
static void replay_contest(struct ppw_matcher *matcher, bool is_for_lock, double wait)
{
    double *gains = gains_of(matcher), end = (double)matcher->step->start_ns + wait;

    for (uint32_t i = 0; i < matcher->replay_count; i++) {
        double gain = gains[i] + wait, holders = end - matcher->unlocked[i];

        if (matcher->has_ready)
            gain = matcher->may_reorder && matcher->is_dealt ? end - matcher->ready[i]
                                                             : MIN(gain, end - matcher->ready[i]);
        if (is_for_lock && (!matcher->may_reorder || holders >= gains[i]))
            gain = MIN(gain, holders);
        gains[i] = gain;
    }
}

/* The step ends when its causes allow, and then takes as long as it did after its wait. */
static void replay_wait(struct ppw_matcher *matcher, const struct ppw_dependency *cause,
                        int64_t wait_ns)
{
    const struct ppw_step *step = matcher->step;
    double *restrict gains = gains_of(matcher);
    const double *restrict ready = matcher->ready;
    double start = (double)step->start_ns, wait = (double)wait_ns;

    if (matcher->is_born && matcher->found.count)
        for (uint32_t i = 0; i < matcher->replay_count; i++)
            gains[i] = (double)matcher->found.items[0].cause.time_ns - ready[i];
    else if (wait_ns && (cause->kind == PPW_DEPENDS_LOCK || matcher->is_dealt))
        replay_contest(matcher, cause->kind == PPW_DEPENDS_LOCK, wait);
    else if (matcher->has_ready)
        for (uint32_t i = 0; i < matcher->replay_count; i++)
            gains[i] = wait + MIN(gains[i], start - ready[i]);
    matcher->has_ready = false;
    if (step->flags & PPW_STEP_UNWOUND && step->class < PPW_CLASS_IO)
        for (uint32_t i = 0; i < matcher->replay_count; i++)
            gains[i] += (double)(step->end_ns - step->start_ns - wait_ns);
    else if (matcher->replays->region == PPW_NO_ID && step->class < PPW_CLASS_IO &&
             (step->site == PPW_NO_ID || !matcher->decoding->roles[step->site].is_rim))
        gains[0] += (double)(step->end_ns - step->start_ns - wait_ns);
}

/* For a call that never returned. In a process that reached its exit, that is usual for a pool. */
static bool was_stuck(const struct ppw_matcher *matcher)
{
    const struct ppw_records *records = matcher->records;

    if (matcher->step->class == PPW_CLASS_INBOUND && !matcher->step->acts)
        return true;
    return !records->processes[matcher->party->process].complete &&
           records->locations[matcher->location].working &&
           (!matcher->found.count || matcher->found.items->kind == PPW_DEPENDS_RECEIVER);
}

/* Counts time that may have been waiting, but has no cause to name. */
static inline void note_doubts(struct ppw_matcher *matcher)
{
    const struct ppw_step *step = matcher->step;
    struct ppw_sync_report *report = &matcher->report;
    int64_t length_ns = step->end_ns - step->start_ns;

    if (matcher->party->is_left_out) {
        report->left_out++;
        report->left_out_ns += length_ns;
    } else if (matcher->is_unresolved || (step->flags & PPW_STEP_UNWOUND && was_stuck(matcher))) {
        report->unresolved++;
        report->unresolved_ns += length_ns;
    } else if (length_ns == 0 && step->site == matcher->party->last_poll &&
               step->site != PPW_NO_ID && matcher->found.count) {
        report->polled_ns += step->start_ns - matcher->party->done_ns;
    }
}

static inline void visit(struct ppw_matcher *matcher, int64_t wait_ns)
{
    const struct ppw_step *step = matcher->step;

    for (size_t i = 0; i < matcher->found.count; i++)
        ppw_visit_dependency(matcher, &matcher->found.items[i]);
    if (step->start_ns >= matcher->to_ns || step->end_ns < matcher->from_ns)
        return;
    note_doubts(matcher);
    if (matcher->visitor.call)
        matcher->visitor.call(matcher->visitor.data,
                              &(struct ppw_sync_call){ matcher->location, step->site,
                                                       step->start_ns, step->end_ns, wait_ns });
}

static inline void note_meetings(struct ppw_matcher *matcher, const struct ppw_dependency *cause)
{
    const struct ppw_step *step = matcher->step;

    if (matcher->is_born && cause)
        ppw_histories_adopt(matcher->histories, matcher->location, cause->cause.location);
    if (matcher->meeting.set && matcher->meeting.time_ns != PPW_TIME_MIN)
        ppw_histories_meet(matcher->histories, matcher->location, matcher->meeting.set,
                           matcher->meeting.size, matcher->meeting.time_ns);
    else if (step->class == PPW_CLASS_GLOBAL_SYNC && !step->acts && !step->flags)
        ppw_histories_settle(matcher->histories, matcher->location, step->end_ns);
}

static inline void conclude(struct ppw_matcher *matcher)
{
    const struct ppw_step *step = matcher->step;
    struct ppw_dependency *cause = decisive(matcher);
    struct ppw_blame blames[PPW_MAX_BLAMES];
    int64_t wait_ns =
        cause ? CLAMP(cause->cause.time_ns, step->start_ns, step->end_ns) - step->start_ns : 0;

    if (G_UNLIKELY(step->start_ns < matcher->whole_ns) && step->acts) {
        matcher->party->is_left_out = true;
        matcher->found.count = 0;
        cause = NULL;
        wait_ns = 0;
    }
    if (wait_ns) {
        cause->wait_ns = wait_ns;
        cause->blames = blames;
        if (matcher->histories)
            cause->blame_count =
                ppw_histories_blame(matcher->histories, cause, matcher->meeting.set, blames);
    }
    if (matcher->hooks.held_up && cause && (wait_ns || matcher->is_born))
        matcher->hooks.held_up(matcher->hooks.data, matcher->location, step->start_ns,
                               cause->cause);
    if (matcher->histories)
        note_meetings(matcher, cause);
    if (matcher->replay_count)
        replay_wait(matcher, cause, wait_ns);
    visit(matcher, wait_ns);
    if (step->start_ns + wait_ns < step->end_ns && matcher->decoding->wants_work)
        be_busy(matcher, step->start_ns + wait_ns, step->end_ns,
                &(struct ppw_work){ matcher->decoding->roles[step->site].region, false,
                                    step->end_ns - step->start_ns - wait_ns },
                1);
}

void ppw_match_end(struct ppw_matcher *matcher, const struct ppw_act *acts)
{
    const struct ppw_step *step = matcher->step;
    struct ppw_party *party = matcher->party;

    matcher->found.count = 0;
    matcher->meeting.set = 0;
    matcher->is_born = matcher->is_dealt = matcher->is_unresolved = false;
    if (G_UNLIKELY(step->flags & PPW_STEP_SPLIT))
        put_aside(matcher);
    else
        end_held(matcher);
    end_acts(matcher, acts);
    if (step->class == PPW_CLASS_PEER_SYNC && !step->acts && party->team &&
        !(step->flags & PPW_STEP_SPLIT))
        ppw_tasks_await(matcher);
    if (!(step->flags & PPW_STEP_TICK)) {
        conclude(matcher);
        party->last_poll = step->acts ? PPW_NO_ID : step->site;
    }
    if (step->end_ns > step->start_ns && !(step->flags & PPW_STEP_UNWOUND))
        party->busy_ns = step->end_ns;
    party->done_ns = step->end_ns;
    party->is_left_out = false;
}
