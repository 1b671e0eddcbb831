/* Walks the calling thread's stack. It opens no descriptor, takes no lock but the process's, and
 * checks each address before it reads, so any context is safe. Call aside (see lane.h). */
#pragma once

#include "record/runtime/frame_rules.h"

#include <ucontext.h>

#define PPW_RULE_CACHE_ENTRIES 2048

struct ppw_rule_cache {
    struct {
        uintptr_t address;
        struct ppw_frame_rules rules;
    } entries[PPW_RULE_CACHE_ENTRIES];
};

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
