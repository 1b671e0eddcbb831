/* The monitored program: one that the agent starts in a session of its own, or one that it attaches
 * to, which gets no signal but SIGSTOP and SIGCONT. */
#pragma once

#include "record/agent/binding.h"

struct ppw_program {
    int pid;
    char **command;
    bool is_attached;
    int ended;      /* readable once it has */
    int outputs[2]; /* its standard output and error, non-blocking; or -1 */

    int gate;  /* which it waits at before exec */
    int drain; /* from ppw_drain_start() */
    char *folder;
    struct ppw_binding *binding;
    GArray *holds; /* while it is paused */
};

/* Forks a child that waits for ppw_program_release(). */
struct ppw_program *ppw_program_fork(const struct ppw_agent_plan *plan, char **environment,
                                     const struct ppw_origin *origin, GError **error);
/* Returns once it has executed its program, or could not. */
bool ppw_program_release(struct ppw_program *program, GError **error);
struct ppw_program *ppw_program_attach(const struct ppw_agent_plan *plan, GError **error);

/* Stops it, with all that it started unless it is attached. The kernel itself resumes them should
 * the agent die. */
bool ppw_program_pause(struct ppw_program *program, GError **error);
void ppw_program_resume(struct ppw_program *program);
/* Of one that the agent started: signals each process of its session. */
void ppw_program_signal(const struct ppw_program *program, int number);

/* Resumes it, and lets go of it. One that the agent started must have ended or not been released.
 * Sets the ending and code of `state`, unless that is NULL. Accepts NULL. */
void ppw_program_close(struct ppw_program *program, struct ppw_entry_state *state);
