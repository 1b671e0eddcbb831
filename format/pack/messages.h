/* Pairs the sends and receives in the traces of different hosts. */
#pragma once

#include "format/pack/roster.h"

struct ppw_message {
    struct ppw_host *from, *to;
    int64_t sent_ns, received_ns; /* each since its host's origin */
};

/* An array of those. The members have their clocks, with no shifts yet. */
GArray *ppw_messages_between_hosts(const GPtrArray *members);
