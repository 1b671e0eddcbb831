/* dlsym: see lookups.c. It ends in a jump, since RTLD_NEXT and RTLD_DEFAULT go by who calls. */
#include "record/runtime/branch_protection.h"

    .text
    .globl dlsym
    .type dlsym, %function
dlsym:
    .cfi_startproc
#ifdef __x86_64__
    endbr64
    mov (%rsp), %rdx
    push %rsi
    .cfi_adjust_cfa_offset 8
    call ppw_lookup_handle
    pop %rsi
    .cfi_adjust_cfa_offset -8
    mov %rax, %rdi
    jmp *ppw_real_dlsym(%rip)
#else
    PPW_NOTE_BRANCH_PROTECTION
    PPW_BTI_C
    stp x1, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -8
    mov x2, x30
    bl ppw_lookup_handle
    ldp x1, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    adrp x16, ppw_real_dlsym
    ldr x16, [x16, :lo12:ppw_real_dlsym]
    br x16
#endif
    .cfi_endproc
    .size dlsym, . - dlsym

    .section .note.GNU-stack, "", %progbits
