/* AArch64 code that has no unwinding data and is known by its instructions: the linker's PLT stubs,
 * and the kernel's trampoline that a signal handler returns to. */
#pragma once

#include "record/runtime/frame_rules.h"

/* Sets the rules if `address` is in such code. The trampoline's have only `is_signal`: the
 * interrupted registers lie in the signal's context, on the stack. */
void ppw_bare_frame_rules(uintptr_t address, struct ppw_frame_rules *rules);
