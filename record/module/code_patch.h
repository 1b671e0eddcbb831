/* Rewrites x86-64 hook sites. Uses no library, so that a hook may call it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* Code stays executable throughout. Callers keep two patches of one page apart. */
static inline bool ppw_code_protect(const void *begin, size_t size, bool writable)
{
    uintptr_t page = (uintptr_t)begin & ~(uintptr_t)4095;
    long protection = PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0);
    long result = SYS_mprotect;

    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(page), "S"((uintptr_t)begin + size - page), "d"(protection)
                     : "rcx", "r11", "memory");
    return result == 0;
}

/* Turns the call that returns to `after` into a `test` of the same length, or into the return that
 * follows it. One byte changes, so other threads may be running the code. False if the site is of
 * no known form or is read-only.
 * TSan cannot watch it: its shadow of code is read-only. */
__attribute__((no_sanitize_thread)) static inline bool ppw_code_silence_call(uintptr_t after)
{
    volatile uint8_t *code = (volatile uint8_t *)after;
    bool is_near = (uint8_t)(code[-1] + 0x20) < 0x40; /* rules out the large model's call *%r10 */
    volatile uint8_t *opcode;
    uint8_t harmless;

    if (is_near && code[0] == 0xc3 && (code[-5] == 0xe8 || code[-5] == 0xc3)) {
        opcode = code - 5; /* call rel32; ret, to ret */
        harmless = 0xc3;
    } else if (is_near && (code[-5] == 0xe8 || code[-5] == 0xa9)) {
        opcode = code - 5; /* call rel32, perhaps prefixed, to test $imm32, %eax */
        harmless = 0xa9;
    } else if (is_near && code[-5] == 0x15 && (code[-6] == 0xff || code[-6] == 0x85)) {
        opcode = code - 6; /* call *rel32(%rip) to test %edx, rel32(%rip) */
        harmless = 0x85;
    } else {
        return false;
    }
    if (*opcode == harmless)
        return true;
    if (!ppw_code_protect((const void *)opcode, 1, true))
        return false;
    *opcode = harmless;
    ppw_code_protect((const void *)opcode, 1, false);
    return true;
}
