/* Triggers, as docs/agent.md spells them: ACTION:FUNCTION, or ACTION:COUNTER>VALUE or <VALUE. */
#pragma once

#include "record/agent/system.h"

#define PPW_MAX_TRIGGERS 64

enum ppw_switch {
    PPW_SWITCH_TRACING,
    PPW_SWITCH_READINGS,
};

struct ppw_trigger {
    char *text;
    enum ppw_switch what;
    bool turns_on;
    char *name; /* of the function or counter */
    bool is_threshold, is_above;
    bool is_of_time; /* a threshold on the nanoseconds since the start, and not on a counter */
    double threshold;

    bool is_read, held; /* in this round; and its condition, in the last one that read it */
    int64_t highest;
    /* Each stream's latest value, since a round may read only a thread that ends. It lapses once
     * another stream has been read twice since. */
    GHashTable *latest;
    uint64_t round, oldest_round;
};

/* An array of struct ppw_trigger. */
GArray *ppw_triggers_parse(const char *const *texts, GError **error);

/* Whether there is one for `what`, and whether one waits to turn it on. */
bool ppw_triggers_steer(const GArray *triggers, enum ppw_switch what);
bool ppw_triggers_begin_off(const GArray *triggers, enum ppw_switch what);

/* A round is the readings that are taken together. */
void ppw_trigger_observe(struct ppw_trigger *trigger, uint32_t stream, int64_t value);
/* Ends the round. True if the condition holds, and did not before. */
bool ppw_trigger_fires(struct ppw_trigger *trigger);
