/* Runs the compiler, and takes the snapshots meanwhile. */
#pragma once

#include "record/compile/compiler.h"

/* Runs `words`, the user's command with our flags. Returns its status as waitpid() gives it, or -1
 * if it could not be started. Where there is nothing to do afterwards, it replaces this process. */
int build_run(GPtrArray *words, const struct command *command, const struct compiler *compiler,
              GError **error);
