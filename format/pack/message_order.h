/* Mends hosts' clocks so that no message arrives before it leaves. */
#pragma once

#include "format/pack/clocks.h"
#include "format/pack/messages.h"

/* Moves the origins of hosts that only the calendar had placed, and gives hosts their shifts. */
void ppw_message_order_repair(struct ppw_clocks *clocks, ppw_messages *messages);
