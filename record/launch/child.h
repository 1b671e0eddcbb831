/* Runs the program as a child that cannot tell it from being run directly. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct ppw_child {
    /* As ppwrun was started, for the program to inherit. */
    sigset_t mask;
    bool ignores_children;

    pid_t pid, witness;
    int witness_socket;
    bool asked_to_stop; /* by job control, since it last stopped */
    bool asked_to_end;  /* by a signal that is fatal unless handled */
};

/* Call before opening any file. From here on no catchable signal can end or stop ppwrun. */
void ppw_child_prepare(struct ppw_child *child);

/* Returns 0, or the errno of the failure. */
int ppw_child_start(struct ppw_child *child, const char *program, char **arguments,
                    char **environment);

/* Passes signals on for up to `timeout_ms`. True once the program has ended with `status`. */
bool ppw_child_wait(struct ppw_child *child, int timeout_ms, int *status);

/* Ends ppwrun in the way that waitpid()'s `status` describes. */
G_GNUC_NORETURN void ppw_exit_like(int status);

/* Lets go of all but standard error, so that a pipe's other end sees the program close it. */
void ppw_release_inherited_descriptors(void);
