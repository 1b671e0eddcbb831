/* Finds and reads the files that one source is made of. */
#pragma once

#include "record/compile/compiler.h"

struct scanned_file {
    char *path; /* as the compiler spells it */
    GBytes *contents;
};

/* Returns scanned_files: the source, then its headers but for the system's. Empty when the source
 * cannot be read without taking it from the compiler, as with a pipe. `input` is what standard
 * input held, if a source is read from there. */
GArray *scan_source(const struct command *command, const struct compiler *compiler,
                    const struct source *source, GBytes *input);
