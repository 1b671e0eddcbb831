/* Decodes the instruction after an exit hook: a return, or the jump of a tail call. */
#include "record/probes/functions.h"

#define UNKNOWN_TARGET 1

typedef int32_t __attribute__((may_alias, aligned(1))) displacement;

/* A tail call has restored the preserved registers, so it can only use those that hooks save. */
static bool read_register(const uintptr_t *saved, unsigned number, uintptr_t *value)
{
    static const int8_t places[16] = { 0, 1, 2, -1, -1, -1, 3, 4, 5, 6, 7, 8, -1, -1, -1, -1 };

    if (places[number] >= 0)
        *value = saved[places[number]];
    return places[number] >= 0;
}

/* jmp r/m64, from its ModRM byte. Reading the operand is safe: the jump is about to. */
static uintptr_t indirect_target(const uint8_t *code, unsigned rex, const uintptr_t *saved)
{
    unsigned mode = code[0] >> 6, base = code[0] & 7;
    uintptr_t address = 0, scaled = 0;

    code++;
    if (mode == 0 && base == 5)
        return *(const uintptr_t *)(code + 4 + *(const displacement *)code);
    if (mode != 3 && base == 4) {
        unsigned index = (*code >> 3 & 7) | (rex & 2) << 2;

        if (index != 4 && !read_register(saved, index, &scaled))
            return UNKNOWN_TARGET;
        scaled <<= *code >> 6;
        base = *code++ & 7;
    }
    if (mode == 0 && base == 5)
        mode = 2; /* no base register */
    else if (!read_register(saved, base | (rex & 1) << 3, &address))
        return UNKNOWN_TARGET;
    if (mode == 3)
        return address;
    address += scaled + (mode == 1 ? (int8_t)*code : mode == 2 ? *(const displacement *)code : 0);
    return address ? *(const uintptr_t *)address : UNKNOWN_TARGET;
}

/* A PLT's slot may not be bound yet, so it is read only when the callee arrives. */
static uintptr_t direct_target(const uint8_t *target)
{
    const uint8_t *code = target;

    if (code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e) /* endbr64 */
        code += 4;
    code += code[0] == 0xf2;
    if (code[0] == 0xff && code[1] == 0x25)
        return (uintptr_t)(code + 6 + *(const displacement *)(code + 2)) | PPW_JUMP_THROUGH_SLOT;
    return (uintptr_t)target;
}

uintptr_t ppw_jump_target(const uint8_t *code, const uintptr_t *saved)
{
    unsigned rex = 0;

    while (*code == 0xf2 || *code == 0xf3 || *code == 0x3e || *code == 0x2e)
        code++; /* bnd, rep, notrack and padding */
    if (*code == 0xc3 || *code == 0xc2)
        return 0;
    if ((*code & 0xf0) == 0x40)
        rex = *code++;
    if (*code == 0xe9)
        return direct_target(code + 5 + *(const displacement *)(code + 1));
    if (*code == 0xeb || (*code & 0xf0) == 0x70)
        return direct_target(code + 2 + (int8_t)code[1]);
    if (*code == 0x0f && (code[1] & 0xf0) == 0x80)
        return direct_target(code + 6 + *(const displacement *)(code + 2));
    if (*code == 0xff && (code[1] >> 3 & 7) == 4)
        return (indirect_target(code + 1, rex, saved) & ~PPW_JUMP_THROUGH_SLOT) ?: UNKNOWN_TARGET;
    return UNKNOWN_TARGET;
}
