/* What the import and the export of OTF2 share outside ppw-otf2. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

#define PPW_OTF2_SUFFIX ".otf2"

extern const char ppw_otf2_helper_path[];

/* Whether the file starts as an archive's anchor does, or else as any of its files. */
bool ppw_otf2_starts_as(const char *path, bool is_anchor);
/* It reads `input` if that is a descriptor; else this thread's follower is told of its progress.
 * `output` gets what it prints. */
bool ppw_otf2_run_helper(const char *const *words, const char *subject, int input, char **output,
                         GCancellable *cancellable, GError **error);
/* Returns false. */
bool ppw_otf2_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
