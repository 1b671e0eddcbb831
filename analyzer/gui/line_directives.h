/* Recovers a file that exists only inside another, under #line directives, as in an amalgamation.
 */
#pragma once

#include "format/store/reader.h"

#include <gio/gio.h>

/* The text of a file that has no snapshot, with each line at its own number, and in `host` the
 * file that holds it. NULL if no snapshot has any of it, or if two passages disagree. */
GBytes *ppw_recover_source(ppw_reader *reader, uint32_t file, uint32_t *host,
                           GCancellable *cancellable);
