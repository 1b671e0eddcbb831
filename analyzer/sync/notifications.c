/* Word from one node to another that moves no data of its own, as at the ends of a window's epoch
 * and between neighbours in a collective. Between two nodes, it is heeded in the order given. */
#include "analyzer/sync/matcher.h"

static struct ppw_key3 channel(const struct ppw_matcher *matcher, const struct ppw_act *act)
{
    uint32_t own = matcher->party->address;

    return (struct ppw_key3){ act->kind == PPW_ACT_NOTIFY ? ppw_pair(own, act->peer)
                                                          : ppw_pair(act->peer, own),
                              act->key, act->group, PPW_KEY_NOTIFICATION };
}

static bool is_hidden(const struct ppw_matcher *matcher, const struct ppw_act *act)
{
    return ppw_node_is_broken(matcher, matcher->party->address) ||
           ppw_node_is_broken(matcher, act->peer);
}

/* A channel's queue has the ends that came first: marked ties for word given, or unmarked ones for
 * calls that ended without it. Returns the other end, held for the caller, or 0. */
static uint32_t take_turn(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    struct ppw_entry *queue = ppw_map3_get(&matcher->state.map, channel(matcher, act));
    bool gives = act->kind == PPW_ACT_NOTIFY;
    uint32_t first = queue->value;

    if (first && ppw_tie_has(matcher, first, 0) != gives) {
        if (!(queue->value = ppw_tie(matcher, first)->next))
            ppw_map3_remove(&matcher->state.map, queue);
        return first;
    }

    uint32_t added = ppw_tie_new(matcher);

    *(first ? &ppw_tie(matcher, queue->more)->next : &queue->value) = added;
    queue->more = added;
    if (gives)
        ppw_tie_mark(matcher, added, 0);
    return 0;
}

void ppw_notification_give(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    uint32_t missed = is_hidden(matcher, act) ? 0 : take_turn(matcher, act);

    if (missed)
        ppw_tie_release(matcher, missed);
}

uint32_t ppw_notification_due(const struct ppw_matcher *matcher, const struct ppw_act *act)
{
    const struct ppw_entry *queue = ppw_map3_find(&matcher->state.map, channel(matcher, act));

    return queue && ppw_tie_has(matcher, queue->value, 0) ? queue->value : 0;
}

void ppw_notification_heed(struct ppw_matcher *matcher, const struct ppw_act *act)
{
    enum ppw_dependency_kind kind =
        act->key == PPW_WORD_NEIGHBOUR ? PPW_DEPENDS_COLLECTIVE : PPW_DEPENDS_EPOCH;
    uint32_t id;

    if (is_hidden(matcher, act)) {
        matcher->party->is_left_out = true;
    } else if (act->kind == PPW_ACT_EXPECT) {
        if ((id = ppw_notification_due(matcher, act)) && ppw_tie_is_late(matcher, id, 0))
            ppw_depend(matcher, kind, id, 0);
    } else if ((id = take_turn(matcher, act))) {
        ppw_depend(matcher, kind, id, 0);
        ppw_tie_release(matcher, id);
    }
}
