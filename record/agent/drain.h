/* A process that waits beside a command, and reads its output once the server no longer does. So
 * neither the command nor what it leaves running gets SIGPIPE, however the server ends. */
#pragma once

/* Takes copies of the two pipes' reading ends. It begins to read when the descriptor returned is
 * closed, and ends with the last writer. Returns -1, with errno set, if it cannot be started. */
int ppw_drain_start(const int outputs[2]);
