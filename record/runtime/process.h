/* The recorder's state for the whole process. */
#pragma once

#include "format/wire/spool.h"
#include "record/runtime/system.h"

struct ppw_settings {
    const char *spool_folder;
    bool trace, trace_off;
    uint32_t column_bytes; /* a power of two */
    uint64_t trace_budget, ring_ns;
    uint64_t throttle_count;                   /* 0 when throttling is off */
    uint64_t throttle_ns, crowded_throttle_ns; /* the second while events come thick and fast */
    uint32_t sample_period_ns;
    bool sample_by_timer, use_system_clock;
    bool has_counters;
    uint64_t interval_ns;
    const char *selection; /* the selective file, or NULL */
    const char *triggers;  /* or NULL */
};

struct ppw_pause {
    bool is_paused;
    uint64_t paused_ticks, resumed_ticks; /* the latest of each */
    uint64_t total_ticks;                 /* of the pauses that have ended */
};

/* The hot hooks read the processor's counter before they know that they need it. */
enum ppw_recording {
    PPW_RECORDING_HOT = 1,
    PPW_RECORDING_WITHOUT_HOT_HOOKS,
};

struct ppw_process {
    /* Points at 0 until recording starts, and in a child that was forked behind the C library's
     * back, which must leave its parent's mappings alone. */
    volatile uint8_t *is_recording;
    bool ticks_are_ns;
    uint64_t long_ticks; /* about a millisecond */
    struct ppw_settings settings;
    struct ppw_spool_head *head;

    /* Guards definitions, modules, code patches and the fields below. */
    struct ppw_mutex lock;
    struct ppw_lane *lanes;
    struct ppw_pause pause;
};

extern __attribute__((visibility("hidden"))) struct ppw_process ppw_process;

static inline uint64_t ppw_ticks(void)
{
    return PPW_UNLIKELY(ppw_process.ticks_are_ns) ? (uint64_t)ppw_clock_ns(CLOCK_MONOTONIC)
                                                  : ppw_counter_ticks();
}

/* At the clock's rate as measured since the process started. */
uint64_t ppw_ticks_from_ns(uint64_t ns);

static inline void ppw_trouble(enum ppw_spool_trouble trouble)
{
    __atomic_add_fetch(&ppw_process.head->troubles[trouble], 1, __ATOMIC_RELAXED);
}

/* Starts recording if ppwrun asked for it. Any call but the first only says whether it did. */
bool ppw_process_start(void);
/* Notes an orderly end. Recording goes on, for the destructors that are still to run. */
void ppw_process_end(void);
/* Notes that exec is about to replace the process. */
void ppw_process_replace(void);
/* Takes back either of those, when the call that was to end the process has returned. */
void ppw_process_carry_on(void);
/* Aside: notes the two clocks' latest reading in the spool. */
void ppw_process_mark_clock(void);
/* False in a vfork child, which shares our memory. */
bool ppw_process_is_ours(void);

void ppw_settings_read(struct ppw_settings *settings);
/* The rank and the job's size that a launcher gave this process, or -1 and 0. */
void ppw_settings_read_rank(struct ppw_spool_head *head);
