/* Serving a client on the standard streams, by handing them to the server. */
#pragma once

#include "record/agent/home.h"

/* The server's last byte to a relay when it has finished with the streams. Any reason why it broke
 * off comes before. */
#define PPW_RELAY_FAREWELL '\0'

/* Starts a server if there is none, and returns when that has finished with the streams. */
bool ppw_relay(GError **error);
