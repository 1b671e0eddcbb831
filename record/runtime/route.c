#include "record/runtime/route.h"

/* The first of a route's steps holds their number, and the distance between the two frames. */
struct ppw_route_step {
    uintptr_t distance; /* from the call's return address */
    uintptr_t value;
};

uint32_t ppw_route_keep(struct ppw_lane *lane, const struct ppw_call *call, unsigned count)
{
    uint32_t first = lane->route_steps, needed = first + count + 1;

    if (needed > lane->route_capacity) {
        if (!ppw_memory_grow(&lane->routes, lane->route_capacity * sizeof *lane->routes,
                             needed * sizeof *lane->routes * 2))
            return 0;
        lane->route_capacity = needed * 2;
    }

    struct ppw_route_step *head = &lane->routes[first], *step = head;

    for (const struct ppw_chain_link *link = lane->scratch->chain; count--; link++)
        if (link->caller && link->slot > call->stack)
            *++step =
                (struct ppw_route_step){ link->slot - call->stack, *(const uintptr_t *)link->slot };
    *head = (struct ppw_route_step){ ppw_lane_top(lane)->stack - call->stack, step - head };
    lane->route_steps += 1 + (uint32_t)head->value;
    return first + 1;
}

/* With the distance right, each step lies in a frame that the one before has proved. */
bool ppw_route_holds(const struct ppw_lane *lane, uint32_t route, const struct ppw_call *call)
{
    const struct ppw_route_step *head = &lane->routes[route - 1];

    if (head->distance != ppw_lane_top(lane)->stack - call->stack)
        return false;
    for (const struct ppw_route_step *step = head + 1; step <= head + head->value; step++)
        if (*(const uintptr_t *)(call->stack + step->distance) != step->value)
            return false;
    return true;
}
