/* Which folders lie on a network, where a live spool's mappings would be slow and unsafe. */
#pragma once

#include <stdbool.h>

bool ppw_is_on_network(const char *path);

/* The output's folder if it is on a local disk, else a temporary folder that is. */
char *ppw_default_spool_dir(const char *output);
