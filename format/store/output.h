/* A stream to standard output, to a device or, whole or not at all, to a file. */
#pragma once

#include "format/store/staging.h"

#include <stdio.h>

struct ppw_output {
    FILE *file;
    const char *name;
    bool staged;
    struct ppw_staging staging;
};

/* NULL and "-" stand for standard output. */
bool ppw_is_standard_output(const char *path);
bool ppw_is_same_file(const char *one, const char *other);
/* Needs ppw_output_close() even when it fails. */
bool ppw_output_open(struct ppw_output *output, const char *path, GError **error);
/* Keeps the file if all is `done`. A reader that has seen enough and closed its pipe is no failure.
 */
bool ppw_output_close(struct ppw_output *output, bool done, GError **error);
