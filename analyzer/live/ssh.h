/* The system's ssh: its command line, the answers to its questions, and why it failed. */
#pragma once

#include "analyzer/live/machine.h"

/* Tells the askpass program the name of the abstract socket where its questions are answered. */
#define PPW_ENV_ASKPASS "PPW_ASKPASS_SOCKET"

typedef struct ppw_ssh {
    const struct ppw_address *machine;
    const struct ppw_credentials *credentials;
    GSocket *listener; /* readable when there is a question */
    /* What the credentials' password has been given as. */
    char *unlocked_key;
    bool sent_password;
    GSocket *unanswered; /* kept open, so that ssh waits until it is ended */
} ppw_ssh;

/* Adds the words before the remote command, and the environment. */
bool ppw_ssh_prepare(ppw_ssh *ssh, GStrvBuilder *words, GSubprocessLauncher *launcher,
                     GError **error);
/* False if the credentials have no answer. ssh must then be ended, or it would try an empty one. */
bool ppw_ssh_answer(ppw_ssh *ssh, GError **error);
/* After it exited with 255. Sets nothing if the complaints name no cause that it knows. */
void ppw_ssh_explain(const ppw_ssh *ssh, const char *complaints, GError **error);
void ppw_ssh_clear(ppw_ssh *ssh);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_ssh, ppw_ssh_clear)
