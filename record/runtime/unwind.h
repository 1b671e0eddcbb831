/* Walks the calling thread's stack. It opens no descriptor, takes no lock but the process's, and
 * checks each address before it reads, so any context is safe. Call aside (see lane.h). */
#pragma once

#include "record/runtime/frame_rules.h"
#include "record/runtime/map.h"

#include <ucontext.h>

#define PPW_RULE_CACHE_ENTRIES 2048

struct ppw_rule_entry {
    uintptr_t address;
    struct ppw_frame_rules rules;
    uint32_t code; /* what kind a probe has found the code at `classified` to be */
    uintptr_t classified;
};

struct ppw_rule_cache {
    struct ppw_rule_entry entries[PPW_RULE_CACHE_ENTRIES];
};

static inline struct ppw_rule_entry *ppw_rule_cache_entry(struct ppw_rule_cache *cache,
                                                          uintptr_t address)
{
    return &cache->entries[ppw_hash(address, 0) % PPW_RULE_CACHE_ENTRIES];
}

/* Where a thread stood: at present, or earlier and with a copy of the top of its stack. */
struct ppw_unwind_start {
    uintptr_t registers[PPW_REGISTERS]; /* the last is the instruction's address */
    const uint8_t *copy;
    size_t copy_bytes;
};

struct ppw_unwinder {
    struct ppw_rule_cache *cache;
    uintptr_t registers[PPW_REGISTERS];
    uintptr_t address; /* inside the instruction that the next frame is at; 0 after the last */
    uintptr_t readable_begin, readable_end;
    const uint8_t *copy; /* of that range, or NULL */
    bool has_run_out;    /* of the copy */
};

struct ppw_stack_frame {
    uintptr_t function; /* its first byte, or without unwinding data, `address` */
    uintptr_t address;
    uintptr_t begin, end;     /* its part of the stack; empty when that is unknown */
    uintptr_t return_address; /* 0 when unknown */
    uintptr_t return_slot;    /* where that lies; 0 when in a register */
    bool is_first;            /* of its thread or fiber */
    bool is_signal;           /* the trampoline that a handler returns to */
};

/* As much as unwinding needs. It holds while the function that this is inlined into runs. */
static inline __attribute__((always_inline)) void ppw_context_capture(mcontext_t *context)
{
#ifdef __x86_64__
    __asm__ volatile(
        "lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3"
        : "=m"(context->gregs[REG_RIP]), "=m"(context->gregs[REG_RSP]),
          "=m"(context->gregs[REG_RBP]), "=m"(context->gregs[REG_RBX])
        :
        : "rax");
#else
    __asm__ volatile("adr x9, .; str x9, %0; mov x9, sp; str x9, %1; str x29, %2; str x19, %3"
                     : "=m"(context->pc), "=m"(context->sp), "=m"(context->regs[29]),
                       "=m"(context->regs[19])
                     :
                     : "x9");
#endif
}

struct ppw_unwind_start ppw_unwind_start_of(const mcontext_t *context);

/* The stack between its pointer and `stack_end` is taken to be readable if the pointer lies above
 * `stack_begin`. */
void ppw_unwind_from(struct ppw_unwinder *unwinder, struct ppw_rule_cache *cache,
                     const struct ppw_unwind_start *start, uintptr_t stack_begin,
                     uintptr_t stack_end);
bool ppw_unwind_step(struct ppw_unwinder *unwinder, struct ppw_stack_frame *frame);

const struct ppw_frame_rules *ppw_unwind_rules(struct ppw_rule_cache *cache, uintptr_t address);

/* The first byte of the function that holds `address`, or that address if it is unknown. */
uintptr_t ppw_unwind_function(struct ppw_rule_cache *cache, uintptr_t address);
