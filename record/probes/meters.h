/* The counter probe. Inside the recorder a counter is a "meter", since a thread's keyed sums are
 * called counters already. */
#pragma once

#include "record/counters/counting.h"
#include "record/runtime/meter.h"

/* A frame whose entry was read. */
struct ppw_read_frame {
    uint32_t depth;
    uint64_t ticks;
    uint64_t totals[]; /* by counter, at that time */
};

/* What a thread has seen of one function's calls. */
struct ppw_pace {
    uint64_t ticks;
    uint32_t calls;
    bool is_unread;
};

struct ppw_meter {
    struct ppw_meter *next;
    struct ppw_lane *lane;
    bool is_busy, is_reading, is_held;
    uint32_t open, by_time; /* a bit for each counter that counts; and for those with no samples */
    uint64_t reads, rotated_ticks;
    uint32_t ring_count;
    struct ppw_counting_part *rings[PPW_MAX_COUNTING_PARTS];

    void *frames; /* struct ppw_read_frame, each of ppw_meters.frame_bytes */
    uint32_t frame_count, frame_capacity;
    struct ppw_pace *paces; /* by tally */
    uint32_t pace_capacity;

    uint64_t seen[PPW_MAX_COUNTERS];    /* the highest raw value so far */
    uint64_t dropped[PPW_MAX_COUNTERS]; /* the part of that which was the recorder's */
    uint64_t pending[PPW_MAX_COUNTERS]; /* read, and not yet charged */
    uint64_t totals[PPW_MAX_COUNTERS];  /* charged; or the latest level */
    struct ppw_counter_reading readings[PPW_MAX_COUNTERS];
    struct ppw_counting counting;
};

struct ppw_meters {
    const struct ppw_counter_plan *plan; /* NULL in a run without counters */
    uint32_t ids[PPW_MAX_COUNTERS];      /* in the spool */
    uint32_t virtuals;                   /* a bit for each */
    size_t frame_bytes;
};

extern __attribute__((visibility("hidden"))) struct ppw_meters ppw_meters;

#define PPW_EACH_BIT(bit, mask) \
    for (uint32_t rest = (mask), bit; rest && ((bit) = __builtin_ctz(rest), true); rest &= rest - 1)

void ppw_meters_start(void);
void ppw_meters_thread_begin(struct ppw_lane *lane);
void ppw_meters_thread_end(struct ppw_lane *lane);

/* meter_virtual.c: the counters that the process has once, and whichever thread runs reads. */
void ppw_virtuals_open(void);
void ppw_virtuals_settle(struct ppw_lane *lane, uint64_t now, bool is_last);

/* meter_samples.c */
const struct perf_event_attr *ppw_meter_sampling(void);
/* Aside. */
void ppw_meter_drain(struct ppw_lane *lane, void *unused);

/* meter_notes.c: what goes into the spool. */
struct ppw_meter_note {
    uint32_t id;     /* in the spool */
    uint32_t node;   /* that it belongs to */
    uint64_t amount; /* a rise, or a level */
    bool is_level;
    uint64_t since_ticks; /* of the previous reading, to spread the rise over intervals; or 0 */
    /* For the trace. */
    uint64_t total, enabled_ns, running_ns;
    uint32_t frames_out, site_count;
    const uint64_t *sites;
};

void ppw_meter_note(struct ppw_lane *lane, const struct ppw_meter_note *note, uint64_t now);
void ppw_meter_note_state(struct ppw_lane *lane, uint32_t id,
                          const struct ppw_counter_reading *reading);
/* The keyed sums, made if need be; NULL if there is no room. They last until the next are made. */
struct ppw_amounts *ppw_meter_amounts(struct ppw_lane *lane, enum ppw_counter_kind kind,
                                      uint32_t node, uint64_t key, uint64_t subkey);

static inline struct ppw_read_frame *ppw_meter_frame(const struct ppw_meter *meter, uint32_t index)
{
    return (struct ppw_read_frame *)((char *)meter->frames + index * ppw_meters.frame_bytes);
}

/* The depth of the innermost frame whose entry was read. What happens now is charged to it. */
static inline uint32_t ppw_meter_depth(const struct ppw_lane *lane)
{
    const struct ppw_meter *meter = lane->meter;
    uint32_t depth = meter->frame_count ? ppw_meter_frame(meter, meter->frame_count - 1)->depth : 0;

    return depth < lane->thread.depth ? depth : lane->thread.depth;
}

/* The user's API, as record/module/link.h describes it. */
void ppw_user_counter(const char *name, size_t length, int64_t amount, int is_level,
                      const uintptr_t *slot);
