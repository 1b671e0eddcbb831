/* The server: one process and one thread for all of a user's clients and recordings. */
#pragma once

#include "record/agent/recording.h"

struct ppw_server {
    struct ppw_home *home;
    GPtrArray *clients, *recordings;
    bool stays;      /* when it has nothing to do */
    bool is_leaving; /* it was told to terminate */
    guint listener_watch;
};

/* Serves on the home's listener until nothing runs and nobody is connected, or with `stays` until
 * SIGTERM, SIGINT or SIGHUP. */
void ppw_serve(struct ppw_home *home, bool stays);

void ppw_server_add(struct ppw_server *server, struct ppw_recording *recording);
uint32_t ppw_server_followers(const struct ppw_server *server,
                              const struct ppw_recording *recording);
/* Sends each client what is new for it. It frees nothing, so anything may call it. */
void ppw_server_publish(void *server);
