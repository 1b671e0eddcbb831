/* Describes a compiled unit in the form of format/symbols/snapshot_layout.h. */
#pragma once

#include "record/compile/compiler.h"

/* The strings that stand for `files`, which scan_source() gave, and for how they were built. */
GPtrArray *unit_describe(const struct command *command, const struct compiler *compiler,
                         const GArray *files);
