/* Applies the selective file, and finds the triggers' functions. Runs aside, with the process's
 * lock. */
#pragma once

#include "format/wire/selection.h"
#include "record/runtime/modules.h"

void ppw_selection_load(const struct ppw_module *module);
enum ppw_verdict ppw_selection_of(uintptr_t function);
/* A bit for each trigger that names it. */
uint16_t ppw_selection_triggers(uintptr_t function);
/* The code in this range has gone. */
void ppw_selection_forget(uintptr_t begin, uintptr_t end);
