/* Applies the selective file. Runs aside, with the process's lock. */
#pragma once

#include "format/wire/selection.h"
#include "record/runtime/modules.h"

void ppw_selection_load(const struct ppw_module *module);
enum ppw_verdict ppw_selection_of(uintptr_t function);
/* The code in this range has gone. */
void ppw_selection_forget(uintptr_t begin, uintptr_t end);
