/* Has a helper resolve counters' names, so that neither ppwrun nor the program loads PAPI. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Refuses options that make no sense together. `environment` is what the program will get. */
bool ppw_counters_check(char **environment, GError **error);
/* Leaves the recorders a plan in the spool's folder, if the environment asks for counters. A
 * failure is said, and the run goes on. */
void ppw_counters_plan(char **environment, const char *folder);
/* Prints what this machine can count. It returns only if it fails. `word` may be NULL. */
void ppw_counters_list(char **environment, const char *word);
