/* A connection as the rest of the library uses it: requests, replies and journals. */
#pragma once

#include "analyzer/live/connection.h"
#include "format/protocol/codec.h"

/* Gets a reply of the type that was expected, or else an error: the agent's refusal, in the
 * protocol's domain, or PPW_LIVE_ERROR_LOST. */
typedef void ppw_reply_function(void *data, const ppw_message *reply, const GError *error);

/* The function, which may be NULL, is called once, and never from within this call. */
void ppw_link_ask(ppw_connection *connection, ppw_message request, enum ppw_message_type expected,
                  ppw_reply_function *function, void *data);
/* Replies for `data` will be dropped. */
void ppw_link_disown(ppw_connection *connection, const void *data);

struct ppw_watcher {
    void (*journal)(void *data, const struct ppw_journal_data *journal); /* of any recording */
    void (*link)(void *data, const GError *lost);                        /* NULL when it is back */
    bool (*follows)(const void *data, uint64_t recording);
};

void ppw_link_watch(ppw_connection *connection, const struct ppw_watcher *watcher, void *data);
void ppw_link_unwatch(ppw_connection *connection, const void *data);

/* The agent sends a connection each journal once, from one offset. */
bool ppw_link_follows(const ppw_connection *connection, uint64_t recording);

bool ppw_link_is_up(const ppw_connection *connection);
/* Does nothing while it is up, or on its way. */
void ppw_link_reconnect(ppw_connection *connection);
/* Frees `data` along with the connection. */
void ppw_link_keep(ppw_connection *connection, void *data, GDestroyNotify destroy);

static inline bool ppw_is_link_loss(const GError *error)
{
    return g_error_matches(error, PPW_LIVE_ERROR, PPW_LIVE_ERROR_LOST);
}

enum ppw_run_state ppw_run_state_of(enum ppw_recording_state state);
