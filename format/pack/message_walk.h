/* Goes through each host's ends of messages, and puts its clock forward at each early receive. */
#pragma once

#include "format/pack/clocks.h"
#include "format/pack/messages.h"

typedef struct ppw_message_walk ppw_message_walk;

/* The hosts have their final origins. */
ppw_message_walk *ppw_message_walk_new(struct ppw_clocks *clocks);
void ppw_message_walk_add(ppw_message_walk *walk, const struct ppw_message *message);
/* Gives the hosts their shifts, counts what it could not repair, and frees the walk. */
void ppw_message_walk_finish(ppw_message_walk *walk);
