/* Finds what the traces of different hosts say about the order of their events. */
#pragma once

#include "format/pack/roster.h"

struct ppw_message_end {
    struct ppw_host *host;
    int64_t ns; /* since the host's origin */
};

/* Every send came before every receive. A collective has several of them, on different hosts. */
struct ppw_message {
    const struct ppw_message_end *ends; /* the sends come first */
    unsigned sends, receives;
};

/* A list that is used like a sorter, and takes as little memory. */
typedef struct ppw_messages ppw_messages;

ppw_messages *ppw_messages_new(GError **failure);
void ppw_messages_free(ppw_messages *messages);
void ppw_messages_add(ppw_messages *messages, const struct ppw_message_end *sends,
                      unsigned send_count, const struct ppw_message_end *receives,
                      unsigned receive_count);
void ppw_messages_rewind(ppw_messages *messages);
const struct ppw_message *ppw_messages_next(ppw_messages *messages);

/* The members have their clocks, with no shifts yet. */
ppw_messages *ppw_messages_between_hosts(const GPtrArray *members, GError **failure);
