/* What ppwupcc does beyond the other wrappers. */
#pragma once

#include "record/compile/compiler.h"

/* In place of flags_add_code() and flags_add_link(). For a link it compiles the GASP adapter, with
 * `c_compiler` if the UPC compiler is not a C compiler too, and sets the compiler's `scratch`. */
void upc_add_flags(GPtrArray *words, const struct command *command, struct compiler *compiler,
                   const GPtrArray *c_compiler, GError **error);

#define UPC_ERROR (upc_error_quark())
GQuark upc_error_quark(void);
