/* void ppw_call_on_stack(function, argument, stack_end): see aside.c. */
#include "record/runtime/branch_protection.h"

    .text
    .globl ppw_call_on_stack
    .hidden ppw_call_on_stack
    .type ppw_call_on_stack, %function
ppw_call_on_stack:
    .cfi_startproc
#ifdef __x86_64__
/* x87, SSE, AVX and AVX-512: all that can hold an argument or a result. */
#define COMPONENTS 0xe7
#define AREA_BYTES 2752
#define HEADER 512
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    test %rdx, %rdx
    cmovnz %rdx, %rsp
    sub $AREA_BYTES, %rsp
    and $-64, %rsp
    mov %rdi, %rcx
    mov %rsi, %rdi
    cmpb $0, ppw_has_xsave(%rip)
    je 1f
    xor %edx, %edx
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, HEADER + 8 * \word(%rsp)
    .endr
    mov $COMPONENTS, %eax
    xsave64 (%rsp)
    call *%rcx
    mov $COMPONENTS, %eax
    xor %edx, %edx
    xrstor64 (%rsp)
    jmp 2f
1:  fxsave64 (%rsp)
    call *%rcx
    fxrstor64 (%rsp)
2:  leave
    .cfi_def_cfa %rsp, 8
    ret
#else
/* Every hook here is an ordinary call, so the compiler has saved what is live. */
    PPW_NOTE_BRANCH_PROTECTION
    PPW_BTI_C
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    cbz x2, 1f
    mov sp, x2
1:  mov x3, x0
    mov x0, x1
    blr x3
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    ret
#endif
    .cfi_endproc
    .size ppw_call_on_stack, . - ppw_call_on_stack

    .section .note.GNU-stack, "", %progbits
