/* --trace-start and --trace-stop: their syntax, and those that wait for a time. */
#pragma once

#include "format/wire/triggers.h"

#include <glib.h>

/* Adds a trigger as the user wrote it to the recorder's settings. */
bool ppw_triggers_add(char ***settings, bool starts, const char *text, GError **error);

struct ppw_timers {
    struct ppw_trigger all[PPW_MAX_TRIGGERS];
    unsigned count; /* of those still to fire */
    int64_t launched_us;
};

/* Takes the triggers of time from a program's environment, as of now. */
void ppw_timers_start(struct ppw_timers *timers, char **environment);
/* Fires those that are due, and returns the milliseconds until the next, or `longest_ms`. */
int ppw_timers_fire(struct ppw_timers *timers, const char *spool_folder, int longest_ms);
