/* The selective file: lists of functions to leave out, and of those never to throttle. */
#pragma once

#include "format/wire/selection.h"

#include <glib.h>

/* Returns the rules, or NULL with an error that names the line. */
GPtrArray *ppw_selective_file_read(const char *path, GError **error);
/* The rules of a file that only includes this one line. */
GPtrArray *ppw_selective_rule(const char *text, size_t length);

/* `file` may be NULL. Inclusion wins over exclusion. */
enum ppw_verdict ppw_selective_file_judge(const GPtrArray *rules, const char *file,
                                          const char *function);
