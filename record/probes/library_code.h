/* Tells the program's own code from that of the system's libraries and the standard templates. */
#pragma once

#include "record/runtime/modules.h"

enum ppw_code {
    PPW_CODE_PROGRAM,
    PPW_CODE_TEMPLATE, /* the C++ library's, compiled into the program */
    PPW_CODE_LIBRARY,
    PPW_CODE_LOADER,
    PPW_CODE_RUNTIME, /* MPI, OpenSHMEM and the libraries that they communicate through */
};

/* These need the process's lock. `module` may be NULL; `function` is a first byte. */
enum ppw_code ppw_module_code(const struct ppw_module *module);
enum ppw_code ppw_function_code(const struct ppw_module *module, uintptr_t function);
