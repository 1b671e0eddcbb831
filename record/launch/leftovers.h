/* Finds the spool folders that runs have left, and sorts them by run. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The runs that have a folder in one of these places or are one of them, the latest first. Each is
 * an array of its spool folders, including those beside its output, with the leading one first. */
GPtrArray *ppw_leftovers_find(char **places);
/* The same in two steps, without a word. The second takes the folders. */
GPtrArray *ppw_leftovers_list(char **places);
GPtrArray *ppw_leftovers_group(GPtrArray *folders);

/* Whether this is a spool or meeting folder, as opposed to a folder that may hold some. */
bool ppw_leftovers_is_ours(const char *place);
