/* A timed function may be reached from its timed caller through different untimed functions. A
 * route is the proof of one way: the return addresses on the stack between the two. */
#pragma once

#include "record/runtime/lane.h"

/* The first of a route's steps holds their number, and the distance between the two frames. */
struct ppw_route_step {
    uintptr_t distance; /* from the call's return address */
    uintptr_t value;
};

/* Aside: keeps the first `count` links of the lane's chain. Returns 0 if there is no room. */
uint32_t ppw_route_keep(struct ppw_lane *lane, const struct ppw_call *call, unsigned count);

/* Whether a call from the innermost frame, with its return address at `stack`, came that way. With
 * the distance right, each step lies in a frame that the one before has proved. */
static inline bool ppw_route_holds(const struct ppw_lane *lane, uint32_t route, uintptr_t stack)
{
    const struct ppw_route_step *head = &lane->routes[route - 1];

    if (head->distance != ppw_lane_top(lane)->stack - stack)
        return false;
    for (const struct ppw_route_step *step = head + 1; step <= head + head->value; step++)
        if (ppw_return_address((const uintptr_t *)(stack + step->distance)) != step->value)
            return false;
    return true;
}
