/* The hooks that compilers call, one hidden copy in each module. A call through the PLT would
 * clobber r10. A null target is a plain return, so hooks are safe before relocation has ended. */
#include "record/module/registers_x86_64.h"

#include <cet.h>

.macro forward name, target, unwinding
function \name
    \unwinding
    _CET_ENDBR
    cmpq $0, \target(%rip)
    je 1f
    jmp *\target(%rip)
1:  ret
end_function \name
.endm

    .text
forward __fentry__, ppw_module_enter
forward __return__, ppw_module_leave, skip_hooked_function

/* Only a sled that the recorder has patched comes here. */
function __return_keeping_flags__
    skip_hooked_function
    jmp *ppw_module_leave_keeping_flags(%rip)
end_function __return_keeping_flags__

/* Where hooks lead in a program that is not recorded: now and then one switches its site off,
 * so the hot ones soon go. */
function ppw_module_idle_hook
    skip_hooked_function
    _CET_ENDBR
    spare_popped_registers
    decl ppw_module_idle_countdown(%rip)
    js 1f
    return_past_spared
1:  call_keeping_registers ppw_module_shed
    return_past_spared
end_function ppw_module_idle_hook

/* And where they lead when code cannot be made writable. */
function ppw_module_idle_return
    skip_hooked_function
    _CET_ENDBR
    spare_popped_registers
    return_past_spared
end_function ppw_module_idle_return

    .section .note.GNU-stack, "", @progbits
