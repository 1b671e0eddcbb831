/* Opens any file as a run: PPW's own, or another tool's, which is recognised by its content. */
#pragma once

#include "format/store/reader.h"

/* Like ppw_reader_open(). A foreign file is imported into a temporary one, which has no name once
 * this returns. */
ppw_reader *ppw_open_run(const char *path, GError **error);

bool ppw_is_foreign(const char *path);

/* Makes one run of files of one format. `paths` ends with NULL. It replaces `output` only once the
 * new file is whole. */
bool ppw_import(const char *const *paths, const char *output, GError **error);
