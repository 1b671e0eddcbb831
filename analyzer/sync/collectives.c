/* Each node makes a group's collectives in the same order, so counting matches them. A barrier of
 * threads needs no count: all have arrived when the first one leaves. */
#include "analyzer/sync/matcher.h"

enum point {
    LAST,
    ROOT
};

static struct ppw_key3 team_key(const struct ppw_party *party)
{
    return (struct ppw_key3){ party->team, PPW_COLLECTIVE_TEAM_BARRIER, party->process,
                              PPW_KEY_BARRIER };
}

static uint64_t set_of(struct ppw_key3 key)
{
    return key.kind == PPW_KEY_COLLECTIVE ? 1 + (uint64_t)key.c
                                          : ppw_key3_hash(key) | UINT64_C(1) << 40;
}

uint64_t ppw_team_set(const struct ppw_party *party)
{
    return set_of(team_key(party));
}

static bool gathers_all(uint8_t kind)
{
    return kind == PPW_COLLECTIVE_BARRIER || kind == PPW_COLLECTIVE_ALL_TO_ALL ||
           kind >= PPW_COLLECTIVE_THREAD_BARRIER;
}

/* Its value counts the node's collectives in the group; `more` is 1 more than the node's place. */
static struct ppw_entry *turn_of(struct ppw_matcher *matcher, uint32_t id)
{
    const struct ppw_group *group = &matcher->records->groups[id];
    uint32_t node = matcher->party->node;
    struct ppw_entry *turn =
        ppw_map3_get(&matcher->state.map, (struct ppw_key3){ node, 0, id, PPW_KEY_TURN });

    for (uint32_t i = 0; !turn->more && i < group->node_count; i++)
        if (group->nodes[i] == node)
            turn->more = 1 + i;
    if (!turn->more)
        turn->more = 1 + node;
    return turn;
}

/* The key's kind is 0 if lost events leave no way to match the call. */
static struct ppw_key3 key_of(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    const struct ppw_party *party = matcher->party;
    bool is_ring = matcher->whole_ns != PPW_TIME_MIN;

    if (act->detail >= PPW_COLLECTIVE_THREAD_BARRIER) {
        if (matcher->state.processes[party->process].is_broken)
            return (struct ppw_key3){ 0 };
        return act->detail == PPW_COLLECTIVE_TEAM_BARRIER
                   ? team_key(party)
                   : (struct ppw_key3){ act->request, act->detail, party->process,
                                        PPW_KEY_BARRIER };
    }
    /* Where counts cannot be trusted, what brings all together is matched as for threads. */
    if ((is_ring || matcher->report.has_pauses) && gathers_all(act->detail) && !act->request)
        return (struct ppw_key3){ 0, 0, act->group, PPW_KEY_BARRIER };
    if (!ppw_group_is_broken(matcher, act->group))
        return (struct ppw_key3){ turn_of(matcher, act->group)->value++, 0, act->group,
                                  PPW_KEY_COLLECTIVE };
    return (struct ppw_key3){ 0 };
}

/* The list runs from the latest arrival to ever earlier ones in ever lower places. A replay
 * needs all arrivals, since any may be the latest there. */
static void arrive_at_scan(struct ppw_matcher *matcher, uint32_t id, uint32_t group)
{
    uint32_t place = turn_of(matcher, group)->more, arrival = ppw_tie_new(matcher);
    uint32_t lower = ppw_tie(matcher, id)->next;

    while (lower && ppw_tie(matcher, lower)->place > place && !matcher->replay_count) {
        uint32_t outdone = lower;

        lower = ppw_tie(matcher, outdone)->next;
        ppw_tie_release(matcher, outdone);
    }
    ppw_tie_mark(matcher, arrival, LAST);
    ppw_tie(matcher, arrival)->place = place;
    ppw_tie(matcher, arrival)->next = lower;
    ppw_tie(matcher, id)->next = arrival;
}

void ppw_collective_arrive(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    bool of_nodes = act->detail < PPW_COLLECTIVE_THREAD_BARRIER;

    if (act->detail > PPW_COLLECTIVE_TEAM_BARRIER ||
        (of_nodes && act->group >= matcher->records->group_count) ||
        (act->detail == PPW_COLLECTIVE_TEAM_BARRIER && !matcher->party->team &&
         matcher->whole_ns == PPW_TIME_MIN))
        return;

    struct ppw_key3 key = key_of(matcher, act);

    if (!key.kind) {
        matcher->party->is_left_out = true;
        return;
    }

    struct ppw_entry *entry = ppw_map3_get(&matcher->state.map, key);

    if (!entry->value) {
        entry->value = ppw_tie_new(matcher);
        ppw_tie(matcher, entry->value)->collective = (struct ppw_gathering){
            .key = key,
            .size = !of_nodes    ? 0
                    : act->group ? matcher->records->groups[act->group].node_count
                                 : matcher->world_size,
            .root = PPW_NO_ID,
            .kind = act->detail,
            .is_open = true,
        };
    }

    uint32_t id = entry->value;
    struct ppw_tie *tie = ppw_tie(matcher, id);

    tie->holders++;
    tie->collective.arrived++;
    tie->collective.is_mixed |= tie->collective.kind != act->detail;
    ppw_tie_mark(matcher, id, LAST);
    if (act->peer == matcher->party->node) {
        tie->collective.root = act->peer;
        ppw_tie_mark(matcher, id, ROOT);
    }
    if (key.kind == PPW_KEY_COLLECTIVE && tie->collective.arrived == tie->collective.size) {
        ppw_map3_remove(&matcher->state.map, entry);
        tie->collective.is_open = false;
        tie->holders--;
    }
    if (act->detail == PPW_COLLECTIVE_SCAN)
        arrive_at_scan(matcher, id, act->group);
    ppw_tie_hand_over(matcher, id, of_nodes ? act->request : 0, PPW_HOLD_COLLECTIVE);
}

static bool has_all_needed(const struct ppw_matcher *matcher, uint32_t id)
{
    const struct ppw_gathering *gathering = &ppw_tie(matcher, id)->collective;

    if (gathering->kind == PPW_COLLECTIVE_ONE_TO_ALL)
        return gathering->root != PPW_NO_ID;
    return gathering->arrived >= gathering->size || (gathering->kind == PPW_COLLECTIVE_ALL_TO_ONE &&
                                                     gathering->root != matcher->party->node);
}

uint32_t ppw_collective_lack(struct ppw_matcher *matcher, uint32_t id)
{
    const struct ppw_gathering *gathering = &ppw_tie(matcher, id)->collective;

    if (has_all_needed(matcher, id))
        return 0;
    return gathering->kind == PPW_COLLECTIVE_SCAN ? turn_of(matcher, gathering->key.c)->more - 1
                                                  : UINT32_MAX;
}

static void depend_in_scan(struct ppw_matcher *matcher, uint32_t id)
{
    uint32_t place = turn_of(matcher, ppw_tie(matcher, id)->collective.key.c)->more;
    uint32_t lower = ppw_tie(matcher, id)->next;

    while (lower && ppw_tie(matcher, lower)->place >= place)
        lower = ppw_tie(matcher, lower)->next;
    if (lower)
        ppw_depend(matcher, PPW_DEPENDS_COLLECTIVE, lower, LAST);
    for (; lower && matcher->replay_count; lower = ppw_tie(matcher, lower)->next)
        if (ppw_tie(matcher, lower)->place < place)
            ppw_depend_in_replays(matcher, lower, LAST);
}

/* The side that gives data need not wait for the other. If it was still there when that came, it
 * did. */
static void depend_with_root(struct ppw_matcher *matcher, uint32_t id)
{
    const struct ppw_gathering *gathering = &ppw_tie(matcher, id)->collective;
    bool is_root = gathering->root == matcher->party->node;
    bool is_broadcast = gathering->kind == PPW_COLLECTIVE_ONE_TO_ALL;
    enum point other = is_root ? LAST : ROOT;

    if (is_root != is_broadcast && ppw_tie_has(matcher, id, other))
        ppw_depend(matcher, is_root ? PPW_DEPENDS_REDUCE : PPW_DEPENDS_BROADCAST, id, other);
    else if (ppw_tie_is_late(matcher, id, other))
        ppw_depend(matcher, PPW_DEPENDS_RECEIVER, id, other);
}

static void depend(struct ppw_matcher *matcher, uint32_t id)
{
    const struct ppw_tie *tie = ppw_tie(matcher, id);
    uint8_t kind = tie->collective.kind;
    bool is_whole = tie->collective.arrived >= tie->collective.size && gathers_all(kind);

    matcher->meeting = (struct ppw_meeting){ set_of(tie->collective.key), tie->collective.size,
                                             is_whole ? tie->points[LAST].time_ns : PPW_TIME_MIN };
    if (kind == PPW_COLLECTIVE_SCAN)
        depend_in_scan(matcher, id);
    else if (kind == PPW_COLLECTIVE_ONE_TO_ALL || kind == PPW_COLLECTIVE_ALL_TO_ONE)
        depend_with_root(matcher, id);
    else if (kind == PPW_COLLECTIVE_TEAM_BARRIER)
        ppw_depend(matcher, PPW_DEPENDS_TEAM, id, LAST);
    else if (kind == PPW_COLLECTIVE_BARRIER || kind == PPW_COLLECTIVE_THREAD_BARRIER)
        ppw_depend(matcher, PPW_DEPENDS_BARRIER, id, LAST);
    else if (kind != PPW_COLLECTIVE_NEIGHBOURS)
        ppw_depend(matcher, PPW_DEPENDS_COLLECTIVE, id, LAST);
}

void ppw_collective_depart(struct ppw_matcher *matcher, uint32_t id)
{
    struct ppw_tie *tie = ppw_tie(matcher, id);
    struct ppw_gathering *gathering = &tie->collective;
    bool is_due = has_all_needed(matcher, id);
    bool is_unwound = matcher->step->flags & PPW_STEP_UNWOUND;

    if (gathering->is_open && gathering->key.kind == PPW_KEY_BARRIER) {
        ppw_map3_take(&matcher->state.map, gathering->key);
        gathering->is_open = false;
        tie->holders--;
    }
    if (gathering->size ? !is_due && (gathering->key.kind == PPW_KEY_BARRIER ||
                                      ppw_group_is_broken(matcher, gathering->key.c))
                        : matcher->state.processes[matcher->party->process].is_broken)
        matcher->party->is_left_out = true;
    else if (gathering->is_mixed || (is_unwound && (!is_due || !gathering->size)))
        matcher->is_unresolved = true;
    else
        depend(matcher, id);
    while (tie->holders == 1 && tie->next) {
        uint32_t arrival = tie->next;

        tie->next = ppw_tie(matcher, arrival)->next;
        ppw_tie_release(matcher, arrival);
    }
    ppw_tie_release(matcher, id);
}
