/* Locks, conditions and remote values; and the starts and ends of threads, teams and tasks. */
#include "analyzer/sync/matcher.h"

#define TASK_PICKUP_NS 20000 /* within which a free thread takes a task that is ready */

/* Which kind of thing a watch is for, after those of enum ppw_lock. */
enum {
    VARIABLE = UINT8_MAX + 1,
    ANY_VARIABLE
};

/* A child that a shell started is indirect: its parent's fork and join name another pid, or none.
 * It is taken to begin after the latest fork or end of another such, and a join to wait for the
 * latest of those ends. */
enum relay_point {
    LATEST_CUE,
    LATEST_END
};

static struct ppw_key3 lock_key(const struct ppw_matcher *matcher, const struct ppw_act *act)
{
    return (struct ppw_key3){ act->key,
                              act->detail == PPW_LOCK_SHARED ? PPW_LOCK_EXCLUSIVE : act->detail,
                              act->detail == PPW_LOCK_GLOBAL ? 0 : matcher->party->process,
                              PPW_KEY_WATCH };
}

static struct ppw_key3 value_key(uint32_t node, uint64_t variable, unsigned kind)
{
    return (struct ppw_key3){ kind == VARIABLE ? variable : 0, kind, node, PPW_KEY_WATCH };
}

/* Only what some call is waiting for has a tie, so locks take no memory otherwise. */
static void watch(struct ppw_matcher *matcher, struct ppw_key3 key)
{
    struct ppw_entry *entry = ppw_map3_get(&matcher->state.map, key);

    if (entry->value)
        ppw_tie(matcher, entry->value)->holders++;
    else
        entry->value = ppw_tie_new(matcher);
}

/* Returns whether the step depends on it. */
static bool unwatch(struct ppw_matcher *matcher, struct ppw_key3 key, enum ppw_dependency_kind kind,
                    bool counts)
{
    struct ppw_entry *entry = ppw_map3_find(&matcher->state.map, key);
    uint32_t id = entry ? entry->value : 0;

    if (!id)
        return false;
    counts = counts && ppw_tie_is_late(matcher, id, 0) && ppw_depend(matcher, kind, id, 0);
    matcher->is_dealt |=
        counts && kind == PPW_DEPENDS_CONDITION && ppw_tie(matcher, id)->holders > 1;
    if (ppw_tie(matcher, id)->holders == 1)
        ppw_map3_remove(&matcher->state.map, entry);
    ppw_tie_release(matcher, id);
    return counts;
}

static void mark_if_watched(struct ppw_matcher *matcher, struct ppw_key3 key)
{
    const struct ppw_entry *entry = ppw_map3_find(&matcher->state.map, key);

    if (entry)
        ppw_tie_mark(matcher, entry->value, 0);
}

void ppw_watch_begin(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    uint32_t node = matcher->party->node;

    if (matcher->step->start_ns == matcher->step->end_ns)
        return;
    if (act->kind == PPW_ACT_ACQUIRE) {
        watch(matcher, lock_key(matcher, act));
        return;
    }
    matcher->state.nodes[node].awaiting++;
    watch(matcher, value_key(node, act->key, VARIABLE));
    watch(matcher, value_key(node, act->key, ANY_VARIABLE));
}

void ppw_watch_signal(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    if (act->kind == PPW_ACT_RELEASE) {
        mark_if_watched(matcher, lock_key(matcher, act));
    } else if (act->peer < matcher->node_count && matcher->state.nodes[act->peer].awaiting) {
        mark_if_watched(matcher, value_key(act->peer, act->key, VARIABLE));
        mark_if_watched(matcher, value_key(act->peer, act->key, ANY_VARIABLE));
    }
}

/* A wait on a condition that ran out of time took its mutex again without waiting for it. */
static bool has_timed_out(const struct ppw_step *step, const struct ppw_act *acts)
{
    bool releases = false;

    for (uint32_t i = 0; i < step->acts; i++) {
        if (acts[i].kind == PPW_ACT_ACQUIRE && acts[i].detail == PPW_LOCK_CONDITION)
            return false;
        releases |= acts[i].kind == PPW_ACT_RELEASE;
    }
    return releases;
}

void ppw_watch_end(struct ppw_matcher *matcher, const struct ppw_act *act,
                   const struct ppw_act *acts)
{
    const struct ppw_party *party = matcher->party;

    if (matcher->step->start_ns == matcher->step->end_ns)
        return;
    if (act->kind == PPW_ACT_ACQUIRE) {
        bool is_hidden = act->detail == PPW_LOCK_GLOBAL
                             ? matcher->report.broken_nodes && matcher->whole_ns == PPW_TIME_MIN
                             : matcher->state.processes[party->process].is_broken;

        matcher->party->is_left_out |= is_hidden;
        unwatch(matcher, lock_key(matcher, act),
                act->detail == PPW_LOCK_CONDITION ? PPW_DEPENDS_CONDITION : PPW_DEPENDS_LOCK,
                !is_hidden && !has_timed_out(matcher->step, acts));
        return;
    }

    /* A put of a whole array names only its first element. */
    bool is_named =
        unwatch(matcher, value_key(party->node, act->key, VARIABLE), PPW_DEPENDS_VALUE, true);

    unwatch(matcher, value_key(party->node, act->key, ANY_VARIABLE), PPW_DEPENDS_VALUE,
            !is_named && !matcher->report.broken_nodes);
    matcher->state.nodes[party->node].awaiting--;
}

/* A process's own begin and end belong to its parent. */
static struct ppw_key3 subject_key(const struct ppw_matcher *matcher, const struct ppw_act *act)
{
    uint32_t process = matcher->party->process;
    bool is_own = act->kind == PPW_ACT_BEGIN || act->kind == PPW_ACT_END;

    if (act->kind == PPW_ACT_END && act->detail == PPW_SUBJECT_PROCESS)
        process = matcher->decoding->descents[process].founder;
    if (is_own && act->detail == PPW_SUBJECT_PROCESS)
        process = matcher->records->processes[process].parent;
    return (struct ppw_key3){ act->key, act->detail, process,
                              act->kind == PPW_ACT_FORK || act->kind == PPW_ACT_BEGIN
                                  ? PPW_KEY_FORK
                                  : PPW_KEY_END };
}

static struct ppw_key3 outer_team_key(const struct ppw_matcher *matcher)
{
    return (struct ppw_key3){ matcher->party->team, 0, matcher->location, PPW_KEY_OUTER_TEAM };
}

static void enter_team(struct ppw_matcher *matcher, uint64_t id)
{
    uint64_t outer = matcher->party->team;

    matcher->party->team = 1 + id;
    if (outer) {
        struct ppw_entry *entry = ppw_map3_get(&matcher->state.map, outer_team_key(matcher));

        entry->more = outer >> 32;
        entry->value = (uint32_t)outer;
    }
}

static void leave_team(struct ppw_matcher *matcher)
{
    struct ppw_entry *entry = ppw_map3_find(&matcher->state.map, outer_team_key(matcher));

    matcher->party->team = entry ? ppw_pair(entry->more, entry->value) : 0;
    if (entry)
        ppw_map3_remove(&matcher->state.map, entry);
}

/* Forgets the earlier marks, for replays too. */
static void mark_anew(struct ppw_matcher *matcher, uint32_t *tie, int point)
{
    if (!*tie)
        *tie = ppw_tie_new(matcher);
    ppw_tie(matcher, *tie)->points[point].location = PPW_NO_ID;
    ppw_tie_mark(matcher, *tie, point);
}

static void mark_relay(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    struct ppw_process_state *processes = matcher->state.processes;
    uint32_t founder = matcher->decoding->descents[matcher->party->process].founder;
    uint32_t parent = matcher->records->processes[founder].parent;

    if (act->kind == PPW_ACT_FORK) {
        mark_anew(matcher, &processes[matcher->party->process].relay, LATEST_CUE);
    } else if (parent != PPW_NO_ID && processes[founder].is_indirect) {
        mark_anew(matcher, &processes[parent].relay, LATEST_CUE);
        mark_anew(matcher, &processes[parent].relay, LATEST_END);
    }
}

static void begin_indirectly(struct ppw_matcher *matcher)
{
    uint32_t parent = matcher->records->processes[matcher->party->process].parent;
    uint32_t relay = parent == PPW_NO_ID ? 0 : matcher->state.processes[parent].relay;

    matcher->state.processes[matcher->party->process].is_indirect = true;
    matcher->is_born = relay && ppw_depend(matcher, PPW_DEPENDS_FORK, relay, LATEST_CUE);
}

/* A call that goes on for longer after that end than before it was for something else. */
static void join_indirectly(struct ppw_matcher *matcher)
{
    const struct ppw_step *step = matcher->step;
    uint32_t relay = matcher->state.processes[matcher->party->process].relay;

    if (relay && ppw_tie_is_late(matcher, relay, LATEST_END) &&
        ppw_tie(matcher, relay)->points[LATEST_END].time_ns - step->start_ns >
            (step->end_ns - step->start_ns) / 2)
        ppw_depend(matcher, PPW_DEPENDS_JOIN, relay, LATEST_END);
}

void ppw_subject_signal(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    struct ppw_party *party = matcher->party;
    bool ends_task = act->kind == PPW_ACT_END && act->detail == PPW_SUBJECT_TASK;
    uint32_t *tie = ends_task
                        ? &matcher->state.processes[party->process].last_task
                        : &ppw_map3_get(&matcher->state.map, subject_key(matcher, act))->value;

    if (!*tie)
        *tie = ppw_tie_new(matcher);
    if (ends_task) /* a wait for tasks need not be for the earlier ones */
        mark_anew(matcher, tie, 0);
    else
        ppw_tie_mark(matcher, *tie, 0);
    if (act->detail == PPW_SUBJECT_PROCESS)
        mark_relay(matcher, act);
    if (ends_task && party->barrier)
        ppw_tie_mark(matcher, party->barrier, 0);
    if (act->kind == PPW_ACT_END && act->detail == PPW_SUBJECT_TEAM)
        leave_team(matcher);
}

bool ppw_subject_is_due(const struct ppw_matcher *matcher, const struct ppw_act *act)
{
    return ppw_map3_find(&matcher->state.map, subject_key(matcher, act));
}

/* The trace does not have a task's dependences. But if a thread had been free to run it for a
 * while, and does so just after another task's end, then that end is what released it. */
static void depend_on_predecessor(struct ppw_matcher *matcher, uint32_t fork)
{
    const struct ppw_step *step = matcher->step;
    uint32_t last = matcher->state.processes[matcher->party->process].last_task;

    if (!last || !ppw_tie_is_late(matcher, last, 0))
        return;

    int64_t free_ns = MAX(step->start_ns, ppw_tie(matcher, fork)->points[0].time_ns);
    int64_t released_ns = ppw_tie(matcher, last)->points[0].time_ns;

    if (released_ns - free_ns > MAX(step->end_ns - released_ns, TASK_PICKUP_NS))
        ppw_depend(matcher, PPW_DEPENDS_TASK, last, 0);
}

void ppw_subject_begin(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    struct ppw_entry *entry = ppw_map3_find(&matcher->state.map, subject_key(matcher, act));
    uint32_t fork = entry ? entry->value : 0;

    if (act->detail == PPW_SUBJECT_TEAM)
        enter_team(matcher, act->key);
    if (!fork && act->detail == PPW_SUBJECT_PROCESS)
        begin_indirectly(matcher);
    if (!fork)
        return;
    ppw_depend(matcher, act->detail == PPW_SUBJECT_TASK ? PPW_DEPENDS_TASK : PPW_DEPENDS_FORK, fork,
               0);
    if (act->detail == PPW_SUBJECT_TEAM) {
        matcher->meeting = (struct ppw_meeting){ ppw_team_set(matcher->party), 0,
                                                 ppw_tie(matcher, fork)->points[0].time_ns };
        return;
    }
    matcher->is_dealt = act->detail == PPW_SUBJECT_TASK;
    matcher->is_born = !matcher->is_dealt;
    if (matcher->is_dealt)
        depend_on_predecessor(matcher, fork);
    ppw_map3_remove(&matcher->state.map, entry);
    ppw_tie_release(matcher, fork);
}

void ppw_subject_join(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    struct ppw_key3 key = subject_key(matcher, act);
    uint32_t end = ppw_map3_take(&matcher->state.map, key), fork;
    bool is_team = act->detail == PPW_SUBJECT_TEAM;
    /* A runtime that shuts down joins its own helpers, which the run may have left out. */
    bool is_helper =
        act->detail == PPW_SUBJECT_THREAD && matcher->step->class == PPW_CLASS_GLOBAL_SYNC;

    if (act->detail == PPW_SUBJECT_TASK)
        ppw_tasks_await(matcher);
    /* A team's closing barrier says the same as its end. */
    if (end && !is_helper && !(is_team && matcher->meeting.set))
        ppw_depend(matcher, is_team ? PPW_DEPENDS_TEAM : PPW_DEPENDS_JOIN, end, 0);
    if (end)
        ppw_tie_release(matcher, end);
    else if (act->detail == PPW_SUBJECT_THREAD && !is_helper)
        matcher->is_unresolved = true;
    else if (act->detail == PPW_SUBJECT_PROCESS)
        join_indirectly(matcher);
    key.kind = PPW_KEY_FORK;
    if ((fork = ppw_map3_take(&matcher->state.map, key)))
        ppw_tie_release(matcher, fork);
}

/* The trace does not say which tasks a call waits for, but it ends with the last of them. */
void ppw_tasks_await(struct ppw_matcher *matcher)
{
    uint32_t last = matcher->state.processes[matcher->party->process].last_task;

    if (last && ppw_tie_is_late(matcher, last, 0))
        ppw_depend(matcher, PPW_DEPENDS_TASK, last, 0);
}
