/* The short way through an attempt, such as a poll, that its thread has just made from the same
 * place: with no event in between, it has the same call path. */
#pragma once

#include "record/runtime/route.h"

static inline struct ppw_known_attempt *ppw_known_attempt(struct ppw_lane *lane, uintptr_t caller)
{
    return &lane->known_attempts[ppw_return_place(caller, PPW_KNOWN_ATTEMPTS)];
}

/* Starts the attempt and returns its node; or returns 0, having done nothing. */
static inline __attribute__((always_inline)) uint32_t
ppw_attempt_repeat(const struct ppw_label *label, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)slot);

    if (PPW_UNLIKELY(!lane))
        return 0;

    const struct ppw_known_attempt *known = ppw_known_attempt(lane, ppw_return_address(slot));
    uint32_t id = 0;

    if (PPW_LIKELY(known->label == label && known->slot == slot &&
                   known->events == lane->thread.events)) {
        const struct ppw_spool_node *node = &lane->nodes[known->node];

        if (PPW_LIKELY(node->caller == ppw_return_address(slot) && node->key &&
                       (!node->route || ppw_route_holds(lane, node->route, (uintptr_t)slot)))) {
            id = known->node;
            lane->attempt.return_address = ppw_return_address(slot);
            lane->attempt.stack = (uintptr_t)slot;
        }
    }
    ppw_lane_close(lane);
    return id;
}

static inline void ppw_attempt_end(void)
{
    struct ppw_lane *lane = ppw_lane_peek();

    if (lane)
        lane->attempt.stack = 0;
}

/* Ends the attempt of a claimed lane as one more call. It cost about half an event. */
static inline void ppw_attempt_count(struct ppw_lane *lane, uint32_t id)
{
    lane->attempt.stack = 0;
    lane->nodes[id].calls++;
    lane->nodes[id].min = 0;
    lane->nodes[id].has_untimed_calls = true;
    lane->thread.recorder_cost += ppw_process.head->event_cost / 2;
}
