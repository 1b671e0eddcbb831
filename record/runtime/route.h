/* A timed function may be reached from its timed caller through different untimed functions. A
 * route is the proof of one way: the return addresses on the stack between the two. */
#pragma once

#include "record/runtime/lane.h"

/* Aside: keeps the first `count` links of the lane's chain. Returns 0 if there is no room. */
uint32_t ppw_route_keep(struct ppw_lane *lane, const struct ppw_call *call, unsigned count);
/* Whether a call from the innermost frame came that way. */
bool ppw_route_holds(const struct ppw_lane *lane, uint32_t route, const struct ppw_call *call);
