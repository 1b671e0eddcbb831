/* Finds what the traces of different hosts say about the order of their events. */
#pragma once

#include "format/crew/crew.h"
#include "format/pack/roster.h"

struct ppw_message_end {
    struct ppw_host *host;
    int64_t ns; /* since the host's origin */
};

/* Every send came before every receive. A collective has several of them, on different hosts. */
struct ppw_message {
    unsigned first, sends, receives; /* among the ends, where the sends come first */
};

struct ppw_messages {
    GArray *list; /* struct ppw_message */
    GArray *ends; /* struct ppw_message_end */
};

struct ppw_messages ppw_messages_new(void);
void ppw_messages_clear(struct ppw_messages *messages);
void ppw_messages_add(struct ppw_messages *messages, const struct ppw_message_end *sends,
                      unsigned send_count, const struct ppw_message_end *receives,
                      unsigned receive_count);

/* The members have their clocks, with no shifts yet. */
struct ppw_messages ppw_messages_between_hosts(const GPtrArray *members);

/* The part of that which reads traces, on whichever rank has them. It never looks into a host. */
typedef struct ppw_message_scan ppw_message_scan;

struct ppw_rank_host {
    int32_t rank;
    struct ppw_host *host;
};

ppw_message_scan *ppw_message_scan_new(const GArray *hosts);
void ppw_message_scan_free(ppw_message_scan *scan);
/* The member's spool is attached. */
void ppw_message_scan_read(ppw_message_scan *scan, const struct ppw_member *member);
/* Move what one scan has found to another. */
void ppw_message_scan_send(ppw_message_scan *scan, GString *message);
void ppw_message_scan_receive(ppw_message_scan *scan, struct ppw_parcel *message);

/* The same in each process of an event's group, and in no other. */
uint64_t ppw_messages_group_identity(const struct ppw_spool *spool, uint64_t group);
