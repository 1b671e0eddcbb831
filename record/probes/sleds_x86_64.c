/* Patches Clang's XRay sleds into the calls that GCC would have made. Runs from the module's first
 * constructor, before any other thread can be in its code. */
#include "record/module/code_patch.h"
#include "record/probes/functions.h"

#include <string.h>

#define SLED_BYTES 11
#define CALL_BYTES 5
#define FIRST_RELATIVE_VERSION 2

/* Clang does not align their section. */
struct __attribute__((packed)) sled {
    int64_t address; /* from this field */
    int64_t function;
    uint8_t kind, always, version;
    uint8_t padding[13];
};

enum {
    SLED_ENTRY,
    SLED_RETURN,
    SLED_TAIL_CALL,
    SLED_ENTRY_WITH_ARGUMENT
};

/* NULL for a sled that is not ours, or whose function the linker dropped. */
static uint8_t *code_of(const struct sled *sled)
{
    bool is_usable = sled->version >= FIRST_RELATIVE_VERSION && sled->address &&
                     sled->kind <= SLED_ENTRY_WITH_ARGUMENT;

    return is_usable ? (uint8_t *)&sled->address + sled->address : NULL;
}

static void put_call(uint8_t *code, void (*stub)(void))
{
    int32_t distance = (int32_t)((uintptr_t)stub - (uintptr_t)(code + CALL_BYTES));

    code[0] = 0xe8;
    memcpy(code + 1, &distance, sizeof distance);
}

static void enable(const struct ppw_link_module *module, const struct sled *sled)
{
    static const uint8_t nop[SLED_BYTES - CALL_BYTES] = { 0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00 };
    uint8_t *code = code_of(sled), *after = code + SLED_BYTES;

    if (sled->kind == SLED_RETURN && code[0] == 0xc3) {
        put_call(code, module->leave);
        code[CALL_BYTES] = 0xc3;
    } else if (sled->kind != SLED_RETURN && code[0] == 0xeb && code[1] == SLED_BYTES - 2) {
        bool is_conditional =
            (after[0] & 0xf0) == 0x70 || (after[0] == 0x0f && (after[1] & 0xf0) == 0x80);

        memcpy(code, nop, sizeof nop);
        put_call(code + sizeof nop, sled->kind != SLED_TAIL_CALL ? module->enter
                                    : is_conditional             ? module->leave_keeping_flags
                                                                 : module->leave);
    }
}

bool ppw_sleds_enable(const struct ppw_link_module *module)
{
    const struct sled *first = module->sleds, *end = module->sleds_end;
    const uint8_t *lowest = NULL, *highest = NULL;

    for (const struct sled *sled = first; sled < end; sled++) {
        const uint8_t *code = code_of(sled);

        lowest = code && (!lowest || code < lowest) ? code : lowest;
        highest = code > highest ? code : highest;
    }
    if (!lowest)
        return first == end;

    size_t size = (size_t)(highest - lowest) + SLED_BYTES;

    if (!ppw_code_protect(lowest, size, true))
        return false;
    for (const struct sled *sled = first; sled < end; sled++)
        if (code_of(sled))
            enable(module, sled);
    ppw_code_protect(lowest, size, false);
    return true;
}
