/* Files and folders that must not outlive a process which Ctrl-C, SIGTERM or SIGHUP ends. */
#pragma once

#include <signal.h>
#include <sys/types.h>

/* `path` is not copied, so a template can be given before mkstemp() fills it in. It must stay until
 * it is forgotten. Only signals that have their default action are caught. */
void ppw_temporary_add(const char *path);
void ppw_temporary_forget(const char *path);
/* Removes it, with all that is in it, and forgets it. */
void ppw_temporary_remove(const char *path);
/* A child that writes temporaries, and is to be ended before they go; 0 for none. */
void ppw_temporaries_set_writer(pid_t child);
/* Blocks those signals in this thread, and gives the mask to put back. */
sigset_t ppw_hold_endings(void);
/* For a signal handler: removes them all, and ends the process by that signal. */
void ppw_temporaries_abandon(int number);
