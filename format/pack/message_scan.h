/* Reads a process's trace for what involves other hosts, on whichever rank has its spool. */
#pragma once

#include "format/pack/roster.h"

enum ppw_sighting_kind {
    PPW_SIGHTED_SEND,
    PPW_SIGHTED_RECEIVE,
    PPW_SIGHTED_COLLECTIVE, /* its channel has only `from` and `group` */
};

struct ppw_channel {
    uint32_t from, to;
    uint64_t group, tag;
};

/* One end of a message, or a rank's part in a collective. Times are since its host's origin. */
struct ppw_sighting {
    struct ppw_channel channel;
    int64_t turn_ns; /* when a receive was posted or a collective entered; else `ns` */
    int64_t ns;
    uint32_t member; /* left to whoever has the list of them */
    uint8_t kind;
    bool gives, gets; /* in a collective */
};

/* A scan never looks into a host, so these may be another rank's. */
struct ppw_rank_host {
    int32_t rank;
    struct ppw_host *host;
};

typedef struct ppw_message_scan ppw_message_scan;

/* `failure` is as for a sorter. */
ppw_message_scan *ppw_message_scan_new(const GArray *hosts, GError **failure);
void ppw_message_scan_free(ppw_message_scan *scan);
/* Turns to a member, whose spool is attached for this call. */
void ppw_message_scan_read(ppw_message_scan *scan, const struct ppw_member *member);
/* False after that member's last. */
bool ppw_message_scan_next(ppw_message_scan *scan, struct ppw_sighting *sighting);
