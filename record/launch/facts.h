/* What the launcher knows about a run and its machine. */
#pragma once

#include <glib.h>

/* Keys and values in turn, as UTF-8, ending in NULL. */
char **ppw_facts_gather(char *const *command);
