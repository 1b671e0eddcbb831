/* Puts a snapshot into a file that the compiler has finished. */
#pragma once

#include "record/compile/compiler.h"

/* `strings` are from unit_describe(). An output without line tables, or of a kind that no linker
 * would carry a snapshot from, is left alone. */
bool attach_snapshot(const struct command *command, const struct compiler *compiler,
                     const char *output, const GPtrArray *strings, GError **error);
