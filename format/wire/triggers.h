/* Triggers, which start and stop tracing, as ppwrun hands them on in PPW_ENV_TRIGGERS.
 *
 * Each is a line: '+' to start or '-' to stop, its kind, a decimal number, a space and a name. */
#pragma once

#include "format/wire/spool.h"

#define PPW_MAX_TRIGGERS 16

enum ppw_trigger_kind {
    PPW_TRIGGER_CALL = '@',  /* on that call of the function, counted from 1; 0 for every call */
    PPW_TRIGGER_ABOVE = '>', /* as the counter passes the number */
    PPW_TRIGGER_BELOW = '<',
    PPW_TRIGGER_TIME = 't', /* milliseconds after the launch, which ppwrun watches */
};

struct ppw_trigger {
    bool starts;
    enum ppw_trigger_kind kind;
    uint64_t number;
    const char *name; /* in the text, so it has no NUL of its own */
    size_t length;
};

/* Returns how many it has read. `text` may be NULL. */
static inline unsigned ppw_triggers_parse(const char *text,
                                          struct ppw_trigger triggers[PPW_MAX_TRIGGERS])
{
    unsigned count = 0;

    while (text && text[0] && text[1] && count < PPW_MAX_TRIGGERS) {
        struct ppw_trigger trigger = { .starts = text[0] == '+', .kind = text[1] };

        for (text += 2; *text >= '0' && *text <= '9'; text++)
            trigger.number = trigger.number * 10 + (uint64_t)(*text - '0');
        for (trigger.name = text += *text == ' '; *text && *text++ != '\n';)
            trigger.length++;
        triggers[count++] = trigger;
    }
    return count;
}

/* The latest order from outside, which this file in the spool folder keeps for later processes. */
#define PPW_FILE_STEERING "steering"

struct ppw_steering {
    struct ppw_clock_mark given;
    uint64_t is_on;
};

/* Of two orders the later holds, whichever arrives first. */
static inline void ppw_spool_switch_tracing(struct ppw_spool_head *head, uint64_t ticks, bool is_on)
{
    uint64_t wanted = ticks << 1 | is_on, seen = __atomic_load_n(&head->tracing, __ATOMIC_SEQ_CST);

    while (seen >> 1 <= ticks && !__atomic_compare_exchange_n(&head->tracing, &seen, wanted, true,
                                                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        continue;
}

static inline void ppw_spool_obey(struct ppw_spool_head *head, const struct ppw_steering *order)
{
    ppw_spool_switch_tracing(
        head, head->ticks_are_ns ? (uint64_t)order->given.ns : order->given.ticks, order->is_on);
}
