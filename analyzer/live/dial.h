/* Starts a machine's agent, here or through ssh or adb, and waits for its first words. */
#pragma once

#include "analyzer/live/machine.h"

/* Login scripts may print this much before the agent does. */
#define PPW_MAX_LOGIN_NOISE (1 << 20)
#define PPW_DIAL_SECONDS 60

typedef struct ppw_channel {
    GSubprocess *process;
    int stream;           /* a socket that is its standard input and output */
    int complaints;       /* its standard error, or -1 once that has ended */
    GByteArray *received; /* from the agent's first byte on */
    GString *complained;  /* the end of what it wrote to `complaints` */
} ppw_channel;

/* It blocks, so it is for a thread of its own. */
ppw_channel *ppw_dial(const struct ppw_address *machine, const struct ppw_credentials *credentials,
                      GCancellable *cancellable, GError **error);
/* Takes some of what waits on `complaints`. False if there was nothing. */
bool ppw_channel_hear_complaints(ppw_channel *channel);
/* The last line of them, for g_free(); "" if there is none. */
char *ppw_channel_last_complaint(const ppw_channel *channel);
/* The process ends by itself, once it has passed on what was written. */
void ppw_channel_free(ppw_channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_channel, ppw_channel_free)

/* Ctrl-C is for the client alone, which then needs these processes to end and save the run. */
GSubprocessLauncher *ppw_launcher_off_terminal(GSubprocessFlags flags);

/* The first match of a pattern's first group, with ^ and $ at each line. For g_free(), or NULL. */
char *ppw_find_in_lines(const char *text, const char *pattern);
