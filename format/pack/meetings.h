/* Turns the collective calls of different hosts into messages that have many ends. */
#pragma once

#include "format/pack/message_scan.h"
#include "format/pack/messages.h"

typedef struct ppw_meetings ppw_meetings;

/* `failure` is as for a sorter. */
ppw_meetings *ppw_meetings_new(GError **failure);
void ppw_meetings_add(ppw_meetings *meetings, const struct ppw_sighting *call,
                      struct ppw_host *host);
/* Appends the messages, and frees `meetings`. */
void ppw_meetings_finish(ppw_meetings *meetings, ppw_messages *messages);
