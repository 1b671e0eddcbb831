/* Assembler macros for hooks, which run amid live registers and on an unaligned stack.
 * What they call must be built with -mgeneral-regs-only. */
#pragma once

/* What the hook's C code sees of the stack: rax, rcx, rdx, rsi, rdi and r8 to r11, the hook's
 * return address, at an exit the spared words, then the hooked function's return address. */
#define PPW_SAVED_REGISTERS 9
#define PPW_SPARED_WORDS 6

#ifdef __ASSEMBLER__
/* clang-format off */
.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

/* For a hook that may run at an exit. The function's unwind rules still find the registers that it
 * has popped below the stack pointer, which the call of the hook has overwritten. So an unwinder,
 * such as a signal handler's backtrace(), is led straight to the function's caller. */
.macro skip_hooked_function
    .cfi_adjust_cfa_offset 8
.endm

/* Those rules apply again for the one instruction that follows the hook. So the hook works below
 * the six places that they may name, and puts rbp, by which an unwinder finds the caller's frame,
 * in the first, where the call left its return address. Flags stay as they are. */
.macro spare_popped_registers
    lea -8 * (PPW_SPARED_WORDS - 1)(%rsp), %rsp
    .cfi_adjust_cfa_offset 8 * (PPW_SPARED_WORDS - 1)
    push 8 * (PPW_SPARED_WORDS - 1)(%rsp)
    .cfi_adjust_cfa_offset 8
    mov %rbp, 8 * PPW_SPARED_WORDS(%rsp)
.endm

/* For code that such a hook jumps to. */
.macro registers_are_spared
    .cfi_adjust_cfa_offset 8 * (1 + PPW_SPARED_WORDS)
.endm

.macro return_past_spared
    ret $8 * PPW_SPARED_WORDS
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro call_keeping_registers target
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %rsp, %rdi
    call \target
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
.endm
/* clang-format on */
#endif
