#include "record/runtime/unwind.h"

#include "record/runtime/bare_frames.h"
#include "record/runtime/map.h"
#include "record/runtime/modules.h"
#include "record/runtime/process.h"
#include "record/runtime/return_address.h"

#include <dwarf.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define EXPRESSION_DEPTH 8
#define SMALLEST_PAGE 4096

const struct ppw_frame_rules *ppw_unwind_rules(struct ppw_rule_cache *cache, uintptr_t address)
{
    struct ppw_rule_entry *entry = ppw_rule_cache_entry(cache, address);

    if (entry->address != address) {
        ppw_mutex_lock(&ppw_process.lock);

        const struct ppw_module *module = ppw_module_at(address);

        ppw_mutex_unlock(&ppw_process.lock);
        ppw_frame_rules_find(module ? module->frame_index : NULL, address, &entry->rules);
#ifdef __aarch64__
        if (!entry->rules.function)
            ppw_bare_frame_rules(address, &entry->rules);
#endif
        entry->address = address;
    }
    return &entry->rules;
}

/* On x86-64 one entry, which computes its frame from the address alone, covers all of a PLT's
 * stubs. On AArch64 such an entry is a function's that keeps SVE vectors on its stack. */
static uintptr_t function_of(const struct ppw_frame_rules *rules, uintptr_t address)
{
#ifdef __x86_64__
    if (rules->frame.kind == PPW_RULE_EXPRESSION && rules->followed[1].kind == PPW_RULE_SAME)
        return address;
#endif
    return rules->function ? rules->function : address;
}

uintptr_t ppw_unwind_function(struct ppw_rule_cache *cache, uintptr_t address)
{
    return function_of(ppw_unwind_rules(cache, address), address);
}

struct ppw_unwind_start ppw_unwind_start_of(const mcontext_t *context)
{
    struct ppw_unwind_start start = { .copy = NULL };
#ifdef __x86_64__
    static const uint8_t order[PPW_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
                                                  REG_RDI, REG_RBP, REG_RSP, REG_R8,  REG_R9,
                                                  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
                                                  REG_R15, REG_RIP };

    for (int i = 0; i < PPW_REGISTERS; i++)
        start.registers[i] = (uintptr_t)context->gregs[order[i]];
#else
    for (int i = 0; i < PPW_REGISTER_STACK; i++)
        start.registers[i] = context->regs[i];
    start.registers[PPW_REGISTER_STACK] = context->sp;
    start.registers[PPW_REGISTERS - 1] = context->pc;
#endif
    return start;
}

void ppw_unwind_from(struct ppw_unwinder *unwinder, struct ppw_rule_cache *cache,
                     const struct ppw_unwind_start *start, uintptr_t stack_begin,
                     uintptr_t stack_end)
{
    uintptr_t pointer = start->registers[PPW_REGISTER_STACK];
    bool is_known = pointer >= stack_begin && pointer < stack_end;

    *unwinder = (struct ppw_unwinder){
        .cache = cache,
        .address = start->registers[PPW_REGISTERS - 1],
        .readable_begin = pointer,
        .readable_end = start->copy ? pointer + start->copy_bytes
                        : is_known  ? stack_end
                                    : pointer,
        .copy = start->copy,
    };
    memcpy(unwinder->registers, start->registers, sizeof start->registers);
}

static bool load(struct ppw_unwinder *unwinder, uintptr_t address, uintptr_t *value)
{
    if (!address || address % sizeof *value)
        return false;
    if (unwinder->copy) {
        bool is_copied = address >= unwinder->readable_begin &&
                         address + sizeof *value <= unwinder->readable_end;

        if (is_copied)
            *value = *(const uintptr_t *)(unwinder->copy + (address - unwinder->readable_begin));
        unwinder->has_run_out |= !is_copied;
        return is_copied;
    }
    if (address < unwinder->readable_begin || address >= unwinder->readable_end) {
        if (!ppw_memory_is_readable(address))
            return false;
        if (address >= unwinder->readable_end) {
            unwinder->readable_begin = address & ~(uintptr_t)(SMALLEST_PAGE - 1);
            unwinder->readable_end = unwinder->readable_begin + SMALLEST_PAGE;
        }
    }
    *value = *(const uintptr_t *)address;
    return true;
}

static bool combine(uint8_t operation, uintptr_t *left, uintptr_t right)
{
    switch (operation) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return false;
    }
}

#ifdef __aarch64__
#define REGISTER_VECTOR_WORDS 46

static uintptr_t vector_words(void)
{
    long setting = PPW_SYSCALL(SYS_prctl, PR_SVE_GET_VL);

    return setting < 0 ? 0 : (setting & PR_SVE_VL_LEN_MASK) / sizeof(uint64_t);
}
#endif

/* Enough of DWARF's expressions for PLT stubs, signal frames, realigned stacks and SVE. */
static bool evaluate(struct ppw_unwinder *unwinder, const uint8_t *at, uintptr_t *value)
{
    uintptr_t stack[EXPRESSION_DEPTH] = { *value }, *top = stack;

    if (!ppw_memory_is_readable((uintptr_t)at))
        return false;

    uint64_t length = ppw_take_unsigned(&at);

    for (const uint8_t *end = at + length; at < end;) {
        uint8_t operation = *at++;

        if (top == stack + EXPRESSION_DEPTH - 1)
            return false;
        if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
            *++top = operation - DW_OP_lit0;
        } else if (operation >= DW_OP_breg0 && operation - DW_OP_breg0 < PPW_REGISTERS) {
            *++top = unwinder->registers[operation - DW_OP_breg0] + ppw_take_signed(&at);
#ifdef __aarch64__
        } else if (operation == DW_OP_bregx && ppw_take_unsigned(&at) == REGISTER_VECTOR_WORDS) {
            *++top = vector_words() + ppw_take_signed(&at);
#endif
        } else if (operation == DW_OP_constu) {
            *++top = ppw_take_unsigned(&at);
        } else if (operation == DW_OP_consts) {
            *++top = ppw_take_signed(&at);
        } else if (operation == DW_OP_const1u) {
            *++top = *at++;
        } else if (operation == DW_OP_plus_uconst) {
            *top += ppw_take_unsigned(&at);
        } else if (operation == DW_OP_deref) {
            if (!load(unwinder, *top, top))
                return false;
        } else if (top > stack && combine(operation, top - 1, *top)) {
            top--;
        } else {
            return false;
        }
    }
    *value = *top;
    return true;
}

/* `value` comes in as the frame's address. An expression gives a register's place in memory, but
 * the frame's address itself. */
static bool apply(struct ppw_unwinder *unwinder, uintptr_t function, struct ppw_rule rule,
                  bool is_register, uintptr_t *value)
{
    switch (rule.kind) {
    case PPW_RULE_SAVED:
        return load(unwinder, *value + rule.offset, value);
    case PPW_RULE_REGISTER:
        if (rule.number < PPW_REGISTERS)
            *value = unwinder->registers[rule.number] + rule.offset;
        return rule.number < PPW_REGISTERS;
    case PPW_RULE_EXPRESSION:
        return evaluate(unwinder, (const uint8_t *)(function + rule.offset), value) &&
               (!is_register || load(unwinder, *value, value));
    default:
        return false;
    }
}

#ifdef __aarch64__
/* The kernel has put the signal's information on the stack, and then its context. */
static void step_over_trampoline(struct ppw_unwinder *unwinder, struct ppw_stack_frame *frame)
{
    uintptr_t saved = frame->begin + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);

    for (int i = 0; i < PPW_REGISTERS; i++) /* which `sp` and `pc` follow, in DWARF's order */
        if (!load(unwinder, saved + i * sizeof saved, &unwinder->registers[i]))
            return;
    frame->end = unwinder->registers[PPW_REGISTER_STACK];
    frame->return_address = unwinder->address = unwinder->registers[PPW_REGISTERS - 1];
}
#endif

bool ppw_unwind_step(struct ppw_unwinder *unwinder, struct ppw_stack_frame *frame)
{
    static const uint8_t followed[] = PPW_FOLLOWED_REGISTERS;
    uintptr_t address = unwinder->address, pointer = unwinder->registers[PPW_REGISTER_STACK];
    uintptr_t end = 0, values[PPW_FOLLOWED];

    if (!address)
        return false;

    const struct ppw_frame_rules *rules = ppw_unwind_rules(unwinder->cache, address);

    unwinder->address = 0;
    *frame = (struct ppw_stack_frame){
        .function = function_of(rules, address),
        .address = address,
        .begin = pointer,
        .end = pointer,
        .is_first = rules->followed[0].kind == PPW_RULE_UNDEFINED,
        .is_signal = rules->is_signal,
    };
#ifdef __aarch64__
    if (rules->is_signal && !rules->function) {
        step_over_trampoline(unwinder, frame);
        return true;
    }
#endif
    if (frame->is_first || !apply(unwinder, rules->function, rules->frame, false, &end) ||
        (end < pointer && !rules->is_signal))
        return true;
    for (int i = 0; i < PPW_FOLLOWED; i++) {
        struct ppw_rule rule = rules->followed[i];

        values[i] = end;
        /* Rules go on naming a register's place after an epilogue has popped it. */
        if (rule.kind == PPW_RULE_SAME ||
            (rule.kind == PPW_RULE_SAVED && end + rule.offset < pointer))
            values[i] = unwinder->registers[followed[i]];
        else if (!apply(unwinder, rules->function, rule, true, &values[i]))
            values[i] = 0;
    }
    values[0] = ppw_without_signature(values[0]);
    for (int i = 0; i < PPW_FOLLOWED; i++)
        unwinder->registers[followed[i]] = values[i];
    unwinder->registers[PPW_REGISTER_STACK] = end;
    frame->end = end;
    frame->return_address = values[0];
    if (rules->followed[0].kind == PPW_RULE_SAVED)
        frame->return_slot = end + rules->followed[0].offset;
    if (values[0] && (end != pointer || values[0] - 1 != address))
        unwinder->address = values[0] - !rules->is_signal;
    return true;
}
