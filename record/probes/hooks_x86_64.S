/* Where a module's hooks jump. The C code behind them touches no vector register. */
#include "record/module/registers_x86_64.h"

#include <cet.h>

    .text
function ppw_hook_enter
    _CET_ENDBR
    call_keeping_registers ppw_hooked_entry
    ret
end_function ppw_hook_enter

function ppw_hook_leave
    registers_are_spared
    call_keeping_registers ppw_hooked_exit
    return_past_spared
end_function ppw_hook_leave

/* Before a conditional tail call, the flags are live. */
function ppw_hook_leave_keeping_flags
    skip_hooked_function
    _CET_ENDBR
    spare_popped_registers
    pushfq
    .cfi_adjust_cfa_offset 8
    call_keeping_registers ppw_hooked_exit_with_flags
    popfq
    .cfi_adjust_cfa_offset -8
    return_past_spared
end_function ppw_hook_leave_keeping_flags

    .section .note.GNU-stack, "", @progbits
