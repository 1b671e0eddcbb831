/* The agent's folder, which only its owner may enter: the socket, a lock, and a folder for each
 * recording. */
#pragma once

#include "record/agent/system.h"

#define PPW_ENV_AGENT_DIR "PPW_AGENT_DIR"
#define PPW_HOME_SOCKET "socket"

struct ppw_home {
    char *path;
    int folder;
    int lock, listener; /* a server's; else -1 */
};

/* Makes the folder if need be, and refuses one that others could have touched. */
bool ppw_home_open(struct ppw_home *home, GError **error);
void ppw_home_close(struct ppw_home *home);

/* A connection to the server; or -1, without an error if there is no server. */
int ppw_home_connect(const struct ppw_home *home, GError **error);
/* Takes the lock and listens. False without an error if another server has the lock. */
bool ppw_home_listen(struct ppw_home *home, GError **error);
void ppw_home_stop_listening(struct ppw_home *home);

/* The process at a connection's other end, if it is this user's; else -1. */
int ppw_trusted_peer(int connection, GError **error);

char *ppw_home_recording_path(const struct ppw_home *home, uint32_t id);
/* Makes a folder under an id that no server here has given out, and returns the id, or 0. */
uint32_t ppw_home_add_recording(const struct ppw_home *home, GError **error);
void ppw_remove_recording_folder(const char *path);
