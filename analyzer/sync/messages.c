/* Messages with the same ends, group and tag are received in the order in which they were sent,
 * by the receives in the order in which they were posted. */
#include "analyzer/sync/matcher.h"

enum end {
    SENT,
    POSTED
};

static inline struct ppw_key3 channel_of(uint32_t own, const struct ppw_act *act, enum end end)
{
    return (struct ppw_key3){ end == SENT ? ppw_pair(own, act->peer) : ppw_pair(act->peer, own),
                              act->key, act->group, PPW_KEY_CHANNEL };
}

static inline struct ppw_key3 channel(const struct ppw_matcher *matcher, const struct ppw_act *act,
                                      enum end end)
{
    return channel_of(matcher->party->address, act, end);
}

void ppw_message_prefetch(const struct ppw_matcher *matcher, const struct ppw_party *party,
                          const struct ppw_act *act)
{
    const struct ppw_map3 *map = &matcher->state.map;
    struct ppw_key3 request = { act->request, 0, party->node, PPW_KEY_REQUEST };
    enum end end = act->kind == PPW_ACT_SEND ? SENT : POSTED;

    if (act->kind == PPW_ACT_SEND || act->kind == PPW_ACT_POST)
        __builtin_prefetch(
            &map->entries[ppw_key3_hash(channel_of(party->address, act, end)) & map->mask]);
    if (act->request)
        __builtin_prefetch(&map->entries[ppw_key3_hash(request) & map->mask]);
}

static inline uint32_t new_message(struct ppw_matcher *matcher)
{
    uint32_t id = ppw_tie_new(matcher);
    struct ppw_tie *tie = ppw_tie(matcher, id);

    tie->message.received.location = PPW_NO_ID;
    tie->message.is_cancelled = tie->message.is_ignorant = false;
    return id;
}

/* The message that this end belongs to, held for the caller; or 0 if lost events hide that. A
 * channel's queue holds the messages that have one end, which is the same for all. */
static inline uint32_t take_turn(struct ppw_matcher *matcher, const struct ppw_act *act,
                                 enum end end)
{
    struct ppw_map3 *map = &matcher->state.map;

    if (ppw_node_is_broken(matcher, matcher->party->address))
        return 0;

    struct ppw_entry *queue = ppw_map3_get(map, channel(matcher, act, end));
    uint32_t id;

    while ((id = queue->value) && ppw_tie(matcher, id)->message.is_cancelled) {
        queue->value = ppw_tie(matcher, id)->next;
        ppw_tie_release(matcher, id);
    }
    if (id && !ppw_tie_has(matcher, id, end)) {
        if (!(queue->value = ppw_tie(matcher, id)->next))
            ppw_map3_remove(map, queue);
        return id;
    }
    if (ppw_node_is_broken(matcher, act->peer)) {
        if (!id)
            ppw_map3_remove(map, queue);
        return 0;
    }

    uint32_t added = new_message(matcher);

    *(id ? &ppw_tie(matcher, queue->more)->next : &queue->value) = added;
    queue->more = added;
    ppw_tie(matcher, added)->holders++;
    return added;
}

static void list(struct ppw_matcher *matcher, const struct ppw_unmatched *end)
{
    if (matcher->has_cut_ends || end->at.time_ns < matcher->from_ns ||
        end->at.time_ns >= matcher->to_ns)
        return;
    ++*(end->is_send ? &matcher->report.unmatched_sends : &matcher->report.unmatched_receives);
    if (matcher->visitor.unmatched)
        matcher->visitor.unmatched(matcher->visitor.data, end);
}

/* With a peer that the run lacks, the end is unmatched. With one that lost events, it is unknown.
 */
static void leave_out(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    const struct ppw_step *step = matcher->step;
    bool is_send = act->kind == PPW_ACT_SEND;

    if (matcher->report.broken_nodes)
        matcher->party->is_left_out = true;
    else
        list(matcher, &(struct ppw_unmatched){ is_send,
                                               { matcher->location, step->site,
                                                 is_send ? step->start_ns : step->end_ns },
                                               act->peer,
                                               act->bytes,
                                               act->key });
}

static void note_skew(struct ppw_matcher *matcher, const struct ppw_tie *tie)
{
    struct ppw_dependency dependency = { .kind = PPW_DEPENDS_MESSAGE,
                                         .waiter = tie->message.received,
                                         .cause = tie->points[SENT],
                                         .start_ns = tie->message.received_from_ns,
                                         .bytes = tie->message.bytes,
                                         .tag = tie->message.tag,
                                         .skewed = true };

    matcher->early_messages -= dependency.start_ns < matcher->to_ns;
    matcher->report.skewed++;
    matcher->report.worst_skew_ns =
        MAX(matcher->report.worst_skew_ns, dependency.cause.time_ns - dependency.waiter.time_ns);
    ppw_visit_dependency(matcher, &dependency);
}

void ppw_message_send(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    uint32_t id = take_turn(matcher, act, SENT);
    struct ppw_tie *tie = ppw_tie(matcher, id);

    if (G_UNLIKELY(!id)) {
        leave_out(matcher, act);
        return;
    }
    ppw_tie_mark(matcher, id, SENT);
    tie->message.bytes = act->bytes;
    tie->message.tag = act->key;
    tie->message.peer = act->peer;
    if (G_UNLIKELY(tie->message.received.location != PPW_NO_ID))
        note_skew(matcher, tie);
    else
        matcher->early_messages += matcher->step->start_ns < matcher->to_ns;
    ppw_tie_hand_over(matcher, id, act->request, PPW_HOLD_SEND);
}

/* While some post is ignorant, remembers when channels were last posted on. Returns the time that
 * it replaces. */
static int64_t note_post(struct ppw_matcher *matcher, const struct ppw_act *act, int64_t time_ns)
{
    size_t hash = ppw_key3_hash(channel(matcher, act, POSTED));
    struct ppw_recent_post *recent = &matcher->recent[hash % PPW_RECENT_CHANNELS];
    int64_t before_ns = recent->hash == hash ? recent->posted_ns : PPW_TIME_MIN;

    *recent = (struct ppw_recent_post){ hash, MAX(time_ns, before_ns) };
    return before_ns;
}

void ppw_message_post(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    bool is_ignorant = act->kind == PPW_ACT_POST && act->peer == PPW_NO_ID;
    uint32_t id;

    if (!act->request && matcher->party->held[PPW_HOLD_RECEIVE])
        return; /* a second receive of one call takes its turn at the end */
    if (!(id = is_ignorant ? new_message(matcher) : take_turn(matcher, act, POSTED)))
        return;
    if (G_UNLIKELY(matcher->state.ignorant_posts) && !is_ignorant)
        note_post(matcher, act, matcher->step->start_ns);
    matcher->state.ignorant_posts += is_ignorant;
    ppw_tie(matcher, id)->message.is_ignorant = is_ignorant;
    ppw_tie_mark(matcher, id, POSTED);
    ppw_tie_hand_over(matcher, id, act->request, PPW_HOLD_RECEIVE);
}

static uint32_t posted_for(const struct ppw_matcher *matcher, const struct ppw_act *act)
{
    if (!act->request)
        return matcher->party->held[PPW_HOLD_RECEIVE];

    struct ppw_entry *entry =
        ppw_map3_find(&matcher->state.map, ppw_request_key(matcher, act->request));

    return entry && entry->more == PPW_HOLD_RECEIVE ? entry->value : 0;
}

bool ppw_message_is_sent(const struct ppw_matcher *matcher, const struct ppw_act *receive)
{
    uint32_t id = posted_for(matcher, receive);

    return id && ppw_tie_has(matcher, id, SENT);
}

/* For a receive that did not take its turn when it was posted. */
static uint32_t take_late_turn(struct ppw_matcher *matcher, const struct ppw_act *act,
                               uint32_t post)
{
    uint32_t id = take_turn(matcher, act, POSTED);

    if (id)
        ppw_tie_mark(matcher, id, POSTED);
    if (post && id) {
        struct ppw_sync_point posted = ppw_tie(matcher, post)->points[POSTED];

        ppw_tie(matcher, id)->points[POSTED] = posted;
        matcher->report.out_of_turn += note_post(matcher, act, posted.time_ns) > posted.time_ns;
    }
    if (post) {
        matcher->state.ignorant_posts--;
        ppw_tie_release(matcher, post);
    }
    return id;
}

static inline void depend(struct ppw_matcher *matcher, enum ppw_dependency_kind kind, uint32_t id)
{
    struct ppw_dependency *dependency =
        ppw_depend(matcher, kind, id, kind == PPW_DEPENDS_MESSAGE ? SENT : POSTED);

    if (dependency) {
        dependency->bytes = ppw_tie(matcher, id)->message.bytes;
        dependency->tag = ppw_tie(matcher, id)->message.tag;
    }
}

void ppw_message_receive(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    const struct ppw_step *step = matcher->step;
    uint32_t id = matcher->party->held[PPW_HOLD_RECEIVE];

    if (act->request) {
        struct ppw_entry *entry =
            ppw_map3_find(&matcher->state.map, ppw_request_key(matcher, act->request));

        if ((id = entry && entry->more == PPW_HOLD_RECEIVE ? entry->value : 0))
            ppw_map3_remove(&matcher->state.map, entry);
    } else {
        matcher->party->held[PPW_HOLD_RECEIVE] = 0;
    }
    if (G_UNLIKELY(!id || ppw_tie(matcher, id)->message.is_ignorant) &&
        !(id = take_late_turn(matcher, act, id))) {
        leave_out(matcher, act);
        return;
    }

    struct ppw_tie *tie = ppw_tie(matcher, id);

    if (G_LIKELY(ppw_tie_has(matcher, id, SENT))) {
        matcher->early_messages -= tie->points[SENT].time_ns < matcher->to_ns;
        depend(matcher, PPW_DEPENDS_MESSAGE, id);
    } else {
        matcher->early_messages += step->start_ns < matcher->to_ns;
        matcher->party->is_left_out |= ppw_node_is_broken(matcher, act->peer);
        tie->message.received =
            (struct ppw_sync_point){ matcher->location, step->site, step->end_ns };
        tie->message.received_from_ns = step->start_ns;
        tie->message.bytes = act->bytes;
        tie->message.tag = act->key;
        tie->message.peer = act->peer;
    }
    ppw_tie_release(matcher, id);
}

void ppw_message_probe(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    const struct ppw_entry *queue =
        ppw_map3_find(&matcher->state.map, channel(matcher, act, POSTED));
    uint32_t id = act->kind == PPW_ACT_POST ? posted_for(matcher, act) : queue ? queue->value : 0;

    if (id && ppw_tie_is_late(matcher, id, SENT))
        depend(matcher, PPW_DEPENDS_MESSAGE, id);
}

void ppw_message_complete(struct ppw_matcher *matcher, uint32_t id, bool is_cancelled)
{
    if (is_cancelled && !ppw_tie_has(matcher, id, POSTED)) {
        ppw_tie(matcher, id)->message.is_cancelled = true;
        matcher->early_messages -= ppw_tie(matcher, id)->points[SENT].time_ns < matcher->to_ns;
    } else if (ppw_tie_is_late(matcher, id, POSTED)) {
        depend(matcher, PPW_DEPENDS_RECEIVER, id);
    } else if (!ppw_tie_has(matcher, id, POSTED) && matcher->step->flags & PPW_STEP_UNWOUND) {
        matcher->is_unresolved = true;
    }
    ppw_tie_release(matcher, id);
}

void ppw_messages_list_unmatched(struct ppw_matcher *matcher)
{
    const struct ppw_map3 *map = &matcher->state.map;

    for (size_t i = 0; i <= map->mask; i++) {
        const struct ppw_entry *queue = &map->entries[i];

        if (queue->key.kind != PPW_KEY_CHANNEL || ppw_node_is_broken(matcher, queue->key.a >> 32) ||
            ppw_node_is_broken(matcher, (uint32_t)queue->key.a))
            continue;
        for (uint32_t id = queue->value; id; id = ppw_tie(matcher, id)->next) {
            const struct ppw_tie *tie = ppw_tie(matcher, id);
            bool is_send = ppw_tie_has(matcher, id, SENT);
            struct ppw_sync_point at = is_send ? tie->points[SENT] : tie->message.received;

            if (at.location != PPW_NO_ID && !tie->message.is_cancelled)
                list(matcher, &(struct ppw_unmatched){ is_send, at, tie->message.peer,
                                                       tie->message.bytes, tie->message.tag });
        }
    }
}
