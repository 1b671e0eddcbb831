#include "record/runtime/route.h"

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
            *++step = (struct ppw_route_step){ link->slot - call->stack,
                                               ppw_return_address((const uintptr_t *)link->slot) };
    *head = (struct ppw_route_step){ ppw_lane_top(lane)->stack - call->stack, step - head };
    lane->route_steps += 1 + (uint32_t)head->value;
    return first + 1;
}
