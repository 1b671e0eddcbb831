/* One connection to the server. Nothing here waits, and what is queued for a client is bounded, so
 * one that reads slowly only falls behind. */
#pragma once

#include "record/agent/server.h"

struct ppw_client {
    struct ppw_server *server;
    int pid;
    struct ppw_origin *origin;
    int input, output; /* the socket, or the streams that a relay handed over */
    int relay;         /* then the socket; else -1 */
    guint input_watch, output_watch, relay_watch;
    ppw_inbox *inbox;
    bool has_spoken;
    GByteArray *queued;
    GArray *follows;
    GList *errands;        /* requests that wait for a helper */
    GHashTable *snapshots; /* the descriptor of the latest, by the recording's id */

    bool is_departing; /* it asks for nothing more, and goes once it has had its replies */
    bool is_deaf;      /* nothing can reach it */
    bool has_let_go;   /* its pauses have been ended */
    char *complaint;   /* why the server sent it away, or NULL */
};

struct ppw_client *ppw_client_new(struct ppw_server *server, int connection);
bool ppw_client_is_done(const struct ppw_client *client);
void ppw_client_free(struct ppw_client *client);

/* Queues the reply to request `id`. With NULL, it says that the reply is too large. */
void ppw_client_reply(struct ppw_client *client, uint32_t id, const ppw_message *reply);
void ppw_client_refuse(struct ppw_client *client, uint32_t id, const GError *error);

/* Queues the reply too, if it succeeds. */
bool ppw_client_follow(struct ppw_client *client, struct ppw_recording *recording, int64_t offset,
                       const ppw_message *reply, GError **error);
void ppw_client_unfollow(struct ppw_client *client, const struct ppw_recording *recording);
bool ppw_client_follows(const struct ppw_client *client, const struct ppw_recording *recording);

/* Sends what is queued, and what is new in the journals that it follows, as far as it will go. */
void ppw_client_pump(struct ppw_client *client);

/* requests.c */
void ppw_client_serve(struct ppw_client *client, const ppw_message *request);
void ppw_client_cancel_errands(struct ppw_client *client);
