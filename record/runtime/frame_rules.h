/* Reads .eh_frame: which function holds an address, and how to find its caller from there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* DWARF's register numbers. Beside the stack pointer, unwinding follows only the registers that
 * compilers address a frame by. */
#ifdef __x86_64__
#define PPW_REGISTERS 17
#define PPW_REGISTER_STACK 7
#define PPW_FOLLOWED_REGISTERS \
    {                          \
        16, 6, 3               \
    }
#else
#define PPW_REGISTERS 33
#define PPW_REGISTER_STACK 31
#define PPW_FOLLOWED_REGISTERS \
    {                          \
        30, 29, 19             \
    }
#endif
#define PPW_FOLLOWED 3 /* the first holds the return address */

struct ppw_rule {
    enum {
        PPW_RULE_SAME,
        PPW_RULE_UNDEFINED,
        PPW_RULE_SAVED,      /* in memory at the frame's address + offset */
        PPW_RULE_REGISTER,   /* register + offset */
        PPW_RULE_EXPRESSION, /* `offset` bytes from the function: its length, then its operations */
    } kind : 8;
    uint8_t number;
    int32_t offset;
};

struct ppw_frame_rules {
    uintptr_t function; /* its first byte; 0 when the address has no unwinding data */
    struct ppw_rule frame, followed[PPW_FOLLOWED];
    bool is_signal; /* the caller was interrupted: its address is no return address */
};

/* `index` is the .eh_frame_hdr of the module that holds `address`, or NULL. */
void ppw_frame_rules_find(const uint8_t *index, uintptr_t address, struct ppw_frame_rules *rules);

uint64_t ppw_take_unsigned(const uint8_t **at);
int64_t ppw_take_signed(const uint8_t **at);
