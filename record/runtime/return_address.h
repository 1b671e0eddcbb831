/* Return addresses as they lie on the stack. On AArch64, code that was built with pointer
 * authentication keeps a signature in their upper bits. */
#pragma once

#include <stdint.h>

#ifdef __x86_64__
#define PPW_CODE_ALIGNMENT 1
#else
#define PPW_CODE_ALIGNMENT 4
#endif

static inline uintptr_t ppw_without_signature(uintptr_t return_address)
{
#ifdef __x86_64__
    return return_address;
#else
    register uintptr_t link __asm__("x30") = return_address;

    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors pass over */
    return link;
#endif
}

/* The only way to read a slot. */
static inline uintptr_t ppw_return_address(const uintptr_t *slot)
{
    return ppw_without_signature(*slot);
}

/* A return address's place in a small table. */
static inline uintptr_t ppw_return_place(uintptr_t return_address, uintptr_t places)
{
    return return_address / PPW_CODE_ALIGNMENT % places;
}
