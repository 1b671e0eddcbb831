/* Turns the collective calls of different hosts into messages that have many ends. */
#pragma once

#include "format/pack/messages.h"

typedef struct ppw_meetings ppw_meetings;

/* One rank's blocking call, with the arguments of its event. */
struct ppw_collective_call {
    const struct ppw_member *member;
    uint32_t site;
    uint64_t kind, group, root, sent, received;
    int64_t entered_ns, left_ns; /* since its host's origin */
};

ppw_meetings *ppw_meetings_new(void);
void ppw_meetings_add(ppw_meetings *meetings, const struct ppw_collective_call *call);
/* What has been added, as plain records that another rank's may join. */
GArray *ppw_meetings_parts(ppw_meetings *meetings);
void ppw_meetings_free(ppw_meetings *meetings);
/* Appends the messages. */
void ppw_meetings_finish(ppw_meetings *meetings, struct ppw_messages *messages);
