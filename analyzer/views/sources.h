/* The text of a run's source files. A file with no snapshot may still lie inside another, under
 * #line directives, as in an amalgamation. */
#pragma once

#include "format/store/reader.h"

#include <gio/gio.h>

typedef struct ppw_sources ppw_sources;

/* For one thread. It searches the snapshots once, when the first file needs it. */
ppw_sources *ppw_sources_new(ppw_reader *reader, GCancellable *cancellable);
void ppw_sources_free(ppw_sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_sources, ppw_sources_free)

/* A file's text, followed by a NUL, with each line at its own number; and in `host`, unless that is
 * NULL, the file whose snapshot gave it. NULL with no error if no snapshot has any of it, or if two
 * passages disagree. */
GBytes *ppw_sources_load(ppw_sources *sources, uint32_t file, uint32_t *host, GError **error);
