/* The flags that the wrapper adds to the user's. */
#pragma once

#include "record/compile/compiler.h"

#define PPW_HEADER_FOLDER PPW_INCLUDEDIR "/ppw"

/* The folder of the API's headers. */
void flags_add_headers(GPtrArray *words, const struct command *command);
/* That folder and the feature macros. */
void flags_add_preprocessing(GPtrArray *words, const struct command *command, bool instrumenting);
/* Function hooks, line tables and unwind tables. */
void flags_add_code(GPtrArray *words, const struct command *command,
                    const struct compiler *compiler);
/* The stubs and a build id. */
bool flags_add_link(GPtrArray *words, const struct command *command,
                    const struct compiler *compiler, GError **error);

/* False after -g0, by which the user asks that the output say nothing about its source. */
bool flags_want_debug(const struct command *command);
