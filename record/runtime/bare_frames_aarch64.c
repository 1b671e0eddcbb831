#include "record/runtime/bare_frames.h"

#include "record/runtime/system.h"

#define MOV_X8_RT_SIGRETURN 0xd2801168
#define SVC_0 0xd4000001
#define BR_X17 0xd61f0220
#define ADD_X16_X16 0x91000210
#define ADD_OFFSET_BITS 0x003ffc00
#define PUSH_X16_X30 0xa9bf7bf0
#define LONGEST_STUB 5 /* instructions: [bti c]; adrp; ldr; add; br */

static uint32_t instruction(const uint32_t *at)
{
    return ppw_memory_is_readable((uintptr_t)at) ? *at : 0;
}

static bool starts_trampoline(const uint32_t *code)
{
    return instruction(code) == MOV_X8_RT_SIGRETURN && instruction(code + 1) == SVC_0;
}

/* Not the table's head, which ends alike but has pushed two registers. */
static bool is_in_stub(const uint32_t *code)
{
    for (const uint32_t *end = code; end < code + LONGEST_STUB; end++)
        if (instruction(end) == BR_X17)
            return (instruction(end - 1) & ~ADD_OFFSET_BITS) == ADD_X16_X16 &&
                   instruction(end - 4) != PUSH_X16_X30;
    return false;
}

void ppw_bare_frame_rules(uintptr_t address, struct ppw_frame_rules *rules)
{
    /* A caller's address is one byte short of an instruction. */
    const uint32_t *code = (const uint32_t *)((address + 1) & -sizeof *code);

    if (starts_trampoline(code) || starts_trampoline(code - 1))
        rules->is_signal = true;
    else if (address == (uintptr_t)code && is_in_stub(code))
        rules->frame = (struct ppw_rule){ PPW_RULE_REGISTER, PPW_REGISTER_STACK, 0 };
}
